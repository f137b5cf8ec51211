#include "driver/context.hpp"
#include "harness/cases.hpp"

#include <numeric>

using namespace cukiln;

struct Particle {
  double mass;
  char tag;
  float position[3];
};

TEST_CASE_FIXTURE(test::Project, "an edit to a nested header changes the result") {
  write("k.cu",
        "#include \"top.h\"\n__global__ void k(int n, int* out) {\n"
        "  int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) out[i] = i * RATE; }");
  write("top.h", "#include \"deep/rate.h\"");
  Vector<int> out(100'001);
  for (const int rate : {2, 3, 2}) {
    write("deep/rate.h", "#define RATE " + std::to_string(rate));
    loader.load("k").kernel("k").launch(cover(out.size()), out.size(), out);
    CHECK(out[100'000] == 100'000 * rate);
  }
}

TEST_CASE_FIXTURE(test::Project, "every kind of value arrives as it was meant") {
  const auto kernel = load(R"(
    struct Particle { double mass; char tag; float position[3]; };
    extern "C" __global__ void k(double* out, signed char c, unsigned short s, long long n, bool b,
                                 float f, double d, Particle p, const Particle& r, const void* none) {
      double all[] = {double(c), double(s), double(n), double(b), f, d, p.mass + p.position[2], double(r.tag), double(!none)};
      for (double value : all) *out++ = value;
    })")
                          .kernel("k");
  Buffer<double> out(9);
  const Particle particle{1.5, 'x', {0, 0, 2}};
  kernel.launch({}, out, -5, 65535L, -7, true, 0.25, 3, particle, Vector<Particle>{particle},
                nullptr);
  CHECK(out.download() == std::vector<double>{-5, 65535, -7, 1, 0.25, 3, 3.5, 'x', 1});

  std::vector<double> host(9);
  if (detail::device_attribute(detail::cu::device_pageable_access, detail::current_device()) == 0) {
    CHECK_ERROR(ArgumentError,
                load("__global__ void k(double*) {}").kernel("k").launch({}, host.data()),
                "cannot reach");
  }
}

TEST_CASE_FIXTURE(test::Project, "kernels of one file share its variables") {
  write("k.cu",
        "__device__ int total; namespace cfg { __constant__ int weights[3]; } static __device__ "
        "int hidden = 4;\n"
        "__global__ void add() { atomicAdd(&total, cfg::weights[threadIdx.x]); }\n"
        "__global__ void twice() { total *= 2; ++hidden; }");
  loader.load("k").variable<int>("cfg::weights").upload(std::vector{1, 2, 3});
  loader.load("k").kernel("add").launch({.block = 3});
  loader.load("k").kernel("twice").launch({});
  CHECK(loader.load("k").variable<int>("total").get() == 12);
  CHECK(loader.load("k").variable<int>("hidden").get() == 5);
  CHECK(loader.load("k").variable<int>("cfg::weights").size() == 3);
}

TEST_CASE_FIXTURE(test::Project,
                  "a Vector is right across streams that do not wait for each other") {
  const Kernel slow = load(R"(__global__ void k(int* x, int add) {
    for (long long start = clock64(); clock64() - start < 20000000;) {}
    *x = *x * 10 + add; })")
                          .kernel("k");
  std::array<CUstream_st*, 2> streams{};
  for (auto& stream : streams)
    REQUIRE(detail::driver().stream_create(&stream, 1) == 0);  // non-blocking
  Vector<int> x{0};
  Event start;
  Event end;
  start.record(streams[0]);
  slow.launch({.stream = streams[0]}, x, 1);
  slow.launch({.stream = streams[1]}, x, 2);
  slow.launch({}, x, 3);
  slow.launch({.stream = streams[0]}, x, 4);
  end.record(streams[0]);
  for (auto* stream : streams) detail::driver().stream_destroy(stream);
  CHECK(x[0] == 1234);
  CHECK(end.since(start).count() > 0);

  slow.launch({.stream = Stream()}, Vector<int>{0}, 1);  // both are destroyed in mid-flight
  CHECK_NOTHROW(StreamView().synchronize());
}

TEST_CASE_FIXTURE(test::Cases, "case smem-48k-edge, and the kernel's own limits") {
  const Kernel kernel = load_case("smem-48k-edge").kernel("k");
  CHECK(kernel.attributes().static_shared_bytes == 64);
  CHECK(kernel.attributes().registers > 0);
  for (const std::size_t kibibytes : {48U, 63U, 100U, 50U}) {
    Vector<float> out{1, 2};
    kernel.launch({.block = 32, .shared_bytes = kibibytes * 1024}, out);
    CHECK(out[0] == 3);
  }
  CHECK_ERROR(ArgumentError, kernel.launch({.shared_bytes = 1 << 20}, nullptr), "1048576",
              "limit of");
  const Kernel bounded = load("__global__ void __launch_bounds__(64) k() {}").kernel("k");
  CHECK_ERROR(ArgumentError, bounded.launch({.block = 65}), "65 threads", "64");
  bounded.launch(cover(1000));
  CHECK_NOTHROW(StreamView().synchronize());
}

TEST_CASE_FIXTURE(test::Cases, "case names, and ready-made images") {
  const Module module = load_case("names");
  Vector<float> out{0};
  float expected = 0;
  for (const char* name : {"plain", "phys::drift", "hidden", "twin(float*)"}) {
    module.kernel(name).launch({}, out);
    CHECK(out[0] == ++expected);
  }
  module.kernel("scale<float, 4>").launch({}, out);
  CHECK(out[0] == 16);

  write("k.cubin", loader.compile(folder("names") / "kernel").image);
  write("k.ptx", compile_case("names", "compute_80").image);

  for (const char* name : {"k.cubin", "k.ptx"}) {
    Vector<int> number{0};
    loader.load(name).kernel("twin(int*)").launch({}, number);
    CHECK(number[0] == 5);
  }
}

TEST_CASE_FIXTURE(test::Project, "a refresh lets work in flight finish, and variables start anew") {
  write(
      "k.cu",
      "#include \"n.h\"\n__device__ int calls = 100;\n__global__ void k(int* out) {\n"
      "  for (long long start = clock64(); clock64() - start < WAIT;) {}\n  *out = N + ++calls; }");
  write("n.h", "#define N 1000\n#define WAIT 1000000000");
  const Module module = loader.load("k");
  const Kernel kernel = module.kernel("k");
  Vector<int> before{0};
  Vector<int> after{0};
  kernel.launch({}, before);
  write("n.h", "#define N 2000\n#define WAIT 0");
  REQUIRE(module.refresh());
  kernel.launch({}, after);
  CHECK(before[0] == 1101);
  CHECK(after[0] == 2101);
  CHECK(module.variable<int>("calls").get() == 101);
}

TEST_CASE_FIXTURE(test::Project, "variables work in an image that has lost its unused constants") {
  const Module module = load(
      "#include <cuda/std/limits>\n__device__ int idle = 3; __device__ int target = 4; __device__ "
      "int* via = &target;\n"
      "__constant__ int scale = 10; __managed__ int managed = 200;\n"
      "__global__ void k(int* o) { const bool* volatile b = &cuda::std::true_type::value; *o = "
      "*via * scale + *b + managed; }");
  Vector<int> out{0};
  module.kernel("k").launch({}, out);
  CHECK(out[0] == 241);
  CHECK(module.variable<int>("idle").get() == 3);
}
