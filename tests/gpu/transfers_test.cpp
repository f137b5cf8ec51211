#include "harness/real_driver.hpp"

#include <algorithm>
#include <numeric>

using namespace cukiln;

namespace {

struct Queueing : test::Project {
  Module module = load(R"(
    __global__ void hold(volatile int* open) {
      for (long start = clock64(); !*open && clock64() - start < 10000000000;) {}
    }
    __global__ void add(int* p, int n) { p[threadIdx.x] += n; }
    __global__ void mark(int* out, int w, int h, int d) {
      const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
                z = blockIdx.z * blockDim.z + threadIdx.z;
      if (x < w && y < h && z < d) atomicAdd(out + (z * h + y) * w + x, 1);
    })");
  Kernel add = module.kernel("add");
  Stream stream;
  PinnedBuffer<int> open{1};
  PinnedBuffer<int> host{32};

  /// Keeps `held` busy until `open[0]` is set, or for some seconds. The event is its end.
  Event hold(StreamView held) {
    open[0] = 0;
    module.kernel("hold").launch({.stream = held}, open.data());
    Event end;
    end.record(held);
    return end;
  }
  /// The driver may wait for the GPU when it first loads a kernel, its own included.
  void warm_up() {
    Buffer<int> first(32, stream), second(32, stream);
    fill_async(first, 1, stream);
    add.launch({.stream = stream}, first, 0);
    copy_async(second, first, stream);
    copy_async(host, second, stream);
    copy_async(second, host, stream);
    stream.synchronize();
  }
  [[nodiscard]] bool all_are(int value) const { return std::ranges::count(host, value) == 32; }
};

}  // namespace

TEST_CASE_FIXTURE(Queueing, "copies, fills and allocations return while their stream is busy") {
  const Buffer<int> keeps_the_pool_filled(32, stream);
  warm_up();
  const Event held = hold(stream);
  {
    Buffer<int> first(32, stream), second(32, stream);
    fill_async(first, 1000, stream);
    copy_async(host, first, stream);
    copy_async(second, host, stream);
    add.launch({.block = 32, .stream = stream}, second, 1);
    copy_async(first, second, stream);
    copy_async(host, first, stream);
  }
  CHECK(!held.done());
  open[0] = 1;
  stream.synchronize();
  CHECK(all_are(1001));
}

TEST_CASE_FIXTURE(Queueing, "a Buffer in a stream's order does not wait for another stream") {
  warm_up();
  const Stream other;
  std::optional<Buffer<int>> buffer(std::in_place, 32, stream);
  const Event held = hold(other);
  add.launch({.block = 32, .stream = stream}, *buffer, 1);
  buffer.reset();
  CHECK(!held.done());
  open[0] = 1;
  other.synchronize();

  buffer.emplace(32, Stream());
  buffer.reset();
  CHECK_NOTHROW(StreamView().synchronize());
}

TEST_CASE_FIXTURE(Queueing, "each replay of a Graph copies and fills anew") {
  Buffer<double> filled(1001);
  const Graph graph([&](StreamView recorded) {
    Buffer<int> scratch(32, recorded);
    copy_async(scratch, host, recorded);
    add.launch({.block = 32, .stream = recorded}, scratch, 5);
    copy_async(host, scratch, recorded);
    fill_async(filled, 0.1, recorded);
  });
  for (const int start : {1, 20}) {
    std::ranges::fill(host, start);
    fill_async(filled, 0, stream);
    graph.launch(stream);
    CHECK(filled.download(stream) == std::vector(1001, 0.1));
    CHECK(all_are(start + 5));
  }
}

TEST_CASE_FIXTURE(Queueing, "a capture survives the end of an earlier Buffer on its stream") {
  std::optional<Buffer<int>> buffer(std::in_place, 32, stream);
  fill_async(*buffer, 7, stream);
  copy_async(host, *buffer, stream);
  CUDA_CALL(cuStreamBeginCapture, stream.native(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  buffer.reset();
  CHECK(PinnedBuffer<int>(4).size() == 4);
  CUgraph graph = nullptr;
  CUDA_CALL(cuStreamEndCapture, stream.native(), &graph);
  CUDA_CALL(cuGraphDestroy, graph);
  stream.synchronize();
  CHECK(all_are(7));
}

TEST_CASE("fills of elements that no memset has") {
  using Colour = std::array<unsigned char, 3>;
  Buffer<Colour> colours(100'001);
  fill_async(colours, {9, 9, 9});
  fill_async(View(colours.data() + 1, 99'999), {1, 2, 3});
  std::vector expected(100'001, Colour{1, 2, 3});
  expected.front() = expected.back() = {9, 9, 9};
  CHECK((colours.download() == expected));
  Buffer<short> shorts(33);
  fill_async(shorts, 0x1234);
  CHECK(shorts.download() == std::vector<short>(33, 0x1234));
}

TEST_CASE_FIXTURE(Queueing, "cover reaches each point of a plane or a volume once") {
  for (const Dim3& size : {Dim3(1000, 77), Dim3(3, 5, 700), Dim3(65, 33, 17), Dim3(5000, 2)}) {
    Vector<int> marks(std::size_t{size.x} * size.y * size.z);
    module.kernel("mark").launch(cover(size), marks, size.x, size.y, size.z);
    const auto seen = marks.read();
    CHECK(std::size_t(std::ranges::count(seen, 1)) == marks.size());
  }
}

TEST_CASE_FIXTURE(test::Project, "the device's own target, and its limits") {
  set_device(0);
  const DeviceInfo info = device_info();
  MESSAGE(info.name, ", ", info.arch, ", ", info.memory_bytes, " bytes, L2 ", info.l2_bytes);
  const Kernel kernel = load("__global__ void k() {}", {.arch = "native_a"}).kernel("k");
  kernel.launch({.block = info.max_block_threads, .shared_bytes = info.max_shared_bytes});
  CHECK_ERROR(ArgumentError, kernel.launch({.shared_bytes = info.max_shared_bytes + 1}), "limit");
  if (info.arch == "sm_90") {
    load(R"(__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); })",
         {.arch = "native_a"})
        .kernel("k")
        .launch({.block = 128});
  }
  CHECK_NOTHROW(StreamView().synchronize());
}
