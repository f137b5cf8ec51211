// cukiln beside the application's own use of the GPU.

#include "driver/context.hpp"
#include "harness/real_driver.hpp"

#include <thread>

using namespace cukiln;

namespace {

struct Sharing : test::Project {
  const Source source{.text = R"(
    __global__ void add(int* p) { atomicAdd(p, 1); }
    __global__ void make(int** out) { *out = new int(0); }
    __device__ int own;
    __global__ void slow(int* p) { for (long t = clock64(); clock64() - t < 50000000;) {} *p = ++own; })"};
  Module module = loader.load(source);
  Kernel add = module.kernel("add");
  Buffer<int> count{std::vector{0}};

  static CUstream new_stream() {
    CUstream stream = nullptr;
    CUDA_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    return stream;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Sharing, "a module that is dropped lets its queued kernels finish") {
  const StreamView stream = new_stream();
  {
    const Kernel slow = Loader(options()).load(source).kernel("slow");
    for (int i = 0; i < 3; ++i) slow.launch({.stream = stream}, count);
  }
  CHECK(count.download(stream) == std::vector{3});
}

TEST_CASE_FIXTURE(Sharing, "a global capture survives all that cukiln does beside it") {
  CUstream captured = nullptr;
  CUstream_flags flags = CU_STREAM_NON_BLOCKING;
  SUBCASE("of a stream that does not block") {}
  SUBCASE("of one that does") { flags = CU_STREAM_DEFAULT; }
  CUDA_CALL(cuStreamCreate, &captured, flags);
  CUstream other = new_stream();
  const auto busy = [&] {
    Vector<int> v{0};
    Buffer<int> b(1);
    Loader(options()).load(source).kernel("add").launch({.stream = other}, v);
    b.upload(std::vector{1}, other);
    CHECK(v[0] == 1);
  };
  CUDA_CALL(cuStreamBeginCapture, captured, CU_STREAM_CAPTURE_MODE_GLOBAL);
  add.launch({.stream = captured}, count);
  busy();
  std::thread(busy).join();
  CUgraph graph = nullptr;
  CUDA_CALL(cuStreamEndCapture, captured, &graph);
}

TEST_CASE_FIXTURE(
    Sharing, "the capture of a blocking stream survives the end of a default stream's Buffer") {
  const Stream blocking;
  {
    const Buffer<float> ordered(64, StreamView());
    CUDA_CALL(cuStreamBeginCapture, blocking.native(), CU_STREAM_CAPTURE_MODE_RELAXED);
  }
  CUgraph graph = nullptr;
  CUDA_CALL(cuStreamEndCapture, blocking.native(), &graph);
}

TEST_CASE_FIXTURE(Sharing, "memory from a kernel's heap or a graph is accepted") {
  Buffer<int*> made(1);
  module.kernel("make").launch({}, made);
  CHECK_NOTHROW(add.launch({}, made.download().at(0)));
  const Graph graph([&](StreamView stream) {
    CUdeviceptr address = 0;
    CUDA_CALL(cuMemAllocAsync, &address, 4, stream.native());
    module.kernel("slow").launch({.stream = stream}, device_ptr<int>(address));
    CUDA_CALL(cuMemFreeAsync, address, stream.native());
  });
  graph.launch();
  CHECK(module.variable<int>("own").get() == 1);
}

TEST_CASE_FIXTURE(Sharing, "a green context shares Vectors, and has fewer resident blocks") {
  REQUIRE((detail::driver().context_resource != nullptr));
  const unsigned everywhere = add.resident_blocks(256);
  CUdevResource all{};
  CUdevResource part{};
  unsigned groups = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  CUDA_CALL(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
  CUDA_CALL(cuDevSmResourceSplitByCount, &part, &groups, &all, nullptr, 0, 8);
  CUDA_CALL(cuDevResourceGenerateDesc, &description, &part, 1);
  CUDA_CALL(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  CUDA_CALL(cuCtxFromGreenCtx, &context, green);

  Vector<int> v{0};
  CUstream stream = nullptr;
  {
    const detail::ContextScope scope(context);
    stream = new_stream();
    module.kernel("slow").launch({}, v);
    const unsigned most = add.resident_blocks(256);
    CHECK(most == everywhere / all.sm.smCount * part.sm.smCount);
    add.launch({.grid = most, .block = 256, .cooperative = true}, count);
    CHECK(count.download().at(0) == int(most) * 256);
  }
  add.launch({}, v);
  add.launch({.stream = stream}, v);
  CHECK(v[0] == 3);
}

TEST_CASE_FIXTURE(Sharing, "launches keep to a kernel's own block and cluster sizes") {
  if (module.constant<int>("__CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13") == 0) {
    MESSAGE("skipped: this needs sm_90 and CUDA 13");
    return;
  }
  for (const char* head : {"__block_size__((128, 1, 1))", "__block_size__((128, 1, 1), (4, 1, 1))",
                           "__cluster_dims__(16) __launch_bounds__(128)"}) {
    INFO(std::string(head));
    const Kernel k =
        load(std::string(head) + " __global__ void k(int* p) { atomicAdd(p, 1); }").kernel("k");
    Vector<int> v{0};
    k.launch(cover(65536), v);
    CHECK(v[0] == 65536);
    k.launch({.grid = k.resident_blocks(128), .block = 128, .cooperative = true}, v);
    CHECK(v[0] > 65536);
  }
  const unsigned most = add.resident_blocks(1024, 0, 8);
  add.launch({.grid = most, .block = 1024, .cluster = 8, .cooperative = true}, count);
  CHECK(count.download().at(0) == int(most) * 1024);
}
