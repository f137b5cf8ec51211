// cukiln beside the application's own use of the GPU. tests/gpu has the same on a real one.

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <sys/mman.h>

#include <thread>

using namespace cukiln;

namespace {

struct Beside : test::Project {
  fake::State& driver = fake::reset();
  const std::string text = "__global__ void add(int* p) { ++*p; } __global__ void other() {}";
  Kernel add = load(text).kernel("add");
};

}  // namespace

TEST_CASE_FIXTURE(Beside, "nothing that cukiln waits for or frees ruins a capture") {
  const Stream stream;
  Vector<int> v{1};
  add.launch({.stream = stream}, v);
  cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL);
  {
    Buffer<int> buffer(std::vector{1});
    Loader(options()).load(Source{.text = text}).kernel("add").launch({.stream = stream}, buffer);
    CHECK(v[0] == 1);
    Vector<int> fresh{1};
    add.launch({.stream = stream}, fresh);
  }
  CHECK(driver.modules_unloaded == 1);
  CHECK(driver.captures_ruined == 0);
  cuStreamSynchronize(stream.native());
  CHECK(driver.captures_ruined == 1);
  CUgraph graph = nullptr;
  cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph);
  cuGraphDestroy(graph);
}

TEST_CASE_FIXTURE(Beside, "an address that neither the driver nor the host knows is not refused") {
  void* reserved = ::mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  add.launch({}, static_cast<int*>(reserved));
  CHECK(driver.work.size() == 1);
  ::munmap(reserved, 4096);
}

TEST_CASE_FIXTURE(Beside, "a Buffer is copied in its own context") {
  std::optional<Buffer<int>> buffer;
  CUcontext own = nullptr;
  {
    const fake::Context context(1);
    own = context.get();
    buffer.emplace(1);
  }
  const fake::Context other;
  buffer->upload(std::vector{5});
  std::thread([&] { CHECK(buffer->download() == std::vector{5}); }).join();
  CHECK(driver.work.at(0).context == own);
  CHECK(driver.work.at(1).context == own);
  cuCtxDestroy(own);
  CHECK_ERROR(ArgumentError, buffer->download(), "lost with its context");
}

TEST_CASE_FIXTURE(Beside, "a Vector goes to and from green contexts, and outlives them") {
  Vector<int> v{1};
  driver.kernel = [](void** params) { ++*fake::param<int*>(params, 0); };
  std::optional<Stream> stream;
  CUcontext ended = nullptr;
  {
    const fake::Context green(0, 16);
    ended = green.get();
    stream.emplace();
    add.launch({}, v);
    CHECK(add.resident_blocks(1024) == 2 * 16);
  }
  add.launch({.stream = *stream}, v);
  add.launch({}, v);
  CHECK(driver.work.at(2).after.contains(driver.work.at(1).number));
  CHECK(driver.work.at(3).after.contains(driver.work.at(2).number));
  stream.reset();
  cuCtxDestroy(ended);
  CHECK(v[0] == 4);
  fake::reset();
}

TEST_CASE_FIXTURE(Beside, "a fault names the kernels launched last, and no other error does") {
  Buffer<int> buffer(1);
  add.launch({}, buffer);
  Loader(options()).load(Source{.text = text}).kernel("other").launch({});
  driver.fault = CUDA_ERROR_MISALIGNED_ADDRESS;
  CHECK_ERROR(DriverError, buffer.download(), "the newest first: other; add", "CUKILN_DEBUG");
  driver.fault = CUDA_ERROR_INVALID_VALUE;
  CHECK_THROWS_WITH(StreamView().synchronize(),
                    "waiting for a stream failed (FAKE_ERROR, a fake error)");
  fake::reset();
}

TEST_CASE_FIXTURE(Beside, "a list of types at the address of an unloaded one is checked anew") {
  Buffer<int> buffer(1);
  detail::Slot slots[] = {{buffer.data(), 0}};
  void* params[1];
  std::optional<detail::TypeList> list;
  list.emplace().types = detail::host_types<int*>;
  detail::Access::launch(add, LaunchConfig(), *list, slots, params);
  list.emplace().types = detail::host_types<float*>;
  CHECK_ERROR(ArgumentError, detail::Access::launch(add, LaunchConfig(), *list, slots, params),
              "is float*");
}

TEST_CASE_FIXTURE(Beside, "a kernel's own block and cluster sizes shape its launches") {
  using Sizes = std::array<unsigned, 3>;
  driver.required_cluster = 16;
  const Kernel fixed = load("__global__ void __cluster_dims__(16) k() {}").kernel("k");
  CHECK(fixed.resident_blocks(1024) == 240);
  CHECK(driver.large_clusters);
  CHECK_ERROR(ArgumentError, fixed.launch({.grid = 24}), "does not divide");
  CHECK_ERROR(ArgumentError, fixed.launch({.grid = 16, .cluster = 8}), "not the 16 x 1 x 1");

  driver.required_cluster = 0;
  Buffer<int> buffer(1);
  CHECK(add.resident_blocks(1024, 0, 8) == 240);
  CHECK_ERROR(ArgumentError,
              add.launch({.grid = 264, .block = 1024, .cluster = 8, .cooperative = true}, buffer),
              "the 240 that");

  if (load("").constant<int>("__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__") < 1300) return;
  driver.required_cluster = 4;
  for (const char* arch : {"sm_90", "compute_90"}) {
    const Kernel sized =
        load("__block_size__((64, 2, 1), (4, 1, 1)) __global__ void k() {}", {.arch = arch})
            .kernel("k");
    sized.launch(cover(1000));
    CHECK(driver.work.back().grid == Sizes{4, 1, 1});
    CHECK(driver.work.back().block == Sizes{64, 2, 1});
    sized.launch({.grid = 3});
    CHECK(driver.work.back().grid == Sizes{3, 1, 1});
    CHECK_ERROR(ArgumentError, sized.launch({.block = 128}), "64 x 2 x 1 of its __block_size__");
  }
}
