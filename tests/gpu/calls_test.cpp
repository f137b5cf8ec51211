#include <cukiln/eigen.hpp>

#include "driver/context.hpp"
#include "harness/bound.hpp"
#include "harness/support.hpp"
#include "support/library.hpp"
#include "toolchain/toolchain.hpp"

#include <vector_types.h>

#include <thread>

using namespace cukiln;

struct Bits {
  unsigned low : 3, high : 21;
};

TEST_CASE_FIXTURE(test::Project,
                  "rows, bit fields, vector types and bound types reach a kernel and come back") {
  const Module module = load(R"(#include <cukiln/device/view.hpp>
    using cukiln::View;
    struct Bits { unsigned low : 3, high : 21; }; struct Kelvin { float degrees; };
    __global__ void fill(View<View<Bits>>& rows, const View<const uint4>& big, short4 small) {
      const size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
      if (i < rows.size()) for (Bits& bits : rows[i]) bits.high = i + big[0].w + small.z;
    }
    __global__ void deep(View<View<int>*> cubes, Kelvin** readings) { cubes[1][1][0] = readings[1][0].degrees++; })");
  Vector<Vector<Bits>> rows;
  for (std::size_t i = 0; i < 100'000; ++i) rows.push_back(std::vector<Bits>(i % 3, Bits{5, 0}));
  module.kernel("fill").launch(cover(rows.size()), rows, Vector<uint4>{{1, 2, 3, 4}},
                               short4{0, 0, 10, 0});
  CHECK(unsigned{rows[99'998][1].high} == 100'012);
  CHECK(unsigned{rows[99'998][1].low} == 5);

  using Rows = std::vector<std::vector<int>>;
  Vector<Vector<Vector<int>>> cubes{Rows{{1}}, Rows{{2, 3}, {4}}};
  Vector<Vector<Reading>> readings{{}, {Reading{"hall", 20}}};
  module.kernel("deep").launch({}, cubes, readings);
  CHECK(cubes[1] == Rows{{2, 3}, {293}});
  CHECK(readings[1][0].celsius == 21);
}

TEST_CASE_FIXTURE(test::Project, "cooperative, cluster and programmatic launches") {
  const Module module = load(R"(#include <cooperative_groups.h>
    namespace cg = cooperative_groups;
    __global__ void count(unsigned* n) { atomicAdd(n, 1); cg::this_grid().sync(); if (n[0] != gridDim.x * blockDim.x) n[1] = 1; }
    #if __CUDA_ARCH__ >= 900
    __global__ void width(unsigned* n) { *n = cg::this_cluster().num_blocks(); }
    __global__ void __cluster_dims__(2) fixed(unsigned* n) { *n = gridDim.x; }
    __global__ void first(unsigned* n) { cudaTriggerProgrammaticLaunchCompletion(); __nanosleep(500000); *n = 7; }
    __global__ void second(unsigned* n) { cudaGridDependencySynchronize(); *n *= 2; }
    #endif
  )");
  Vector<unsigned> n(2);
  const Kernel count = module.kernel("count");
  const unsigned most = count.resident_blocks(128);
  count.launch({.grid = most, .block = 128, .cooperative = true}, n);
  CHECK(n[0] == most * 128);
  CHECK(n[1] == 0);
  if (module.constant<int>("__CUDA_ARCH__") < 900) return;

  module.kernel("width").launch({.grid = {4, 4}, .cluster = {2, 2}}, n);
  CHECK(n[0] == 4);
  module.kernel("fixed").launch(cover(3, {.block = 1}), n);
  CHECK(n[0] == 4);
  const Stream stream;
  Buffer<unsigned> value(1);
  module.kernel("first").launch({.stream = stream}, value);
  module.kernel("second").launch({.stream = stream, .programmatic = true}, value);
  CHECK(value.download(stream)[0] == 14);
}

TEST_CASE_FIXTURE(test::Scratch, "a graph replays its launches, after their loader has gone") {
  Buffer<int> x(std::vector{1});
  const Graph graph([&](StreamView stream) {
    const Kernel step =
        Loader(options())
            .load(Source{.text = "__global__ void step(int* x, int a) { *x = *x * 2 + a; }"})
            .kernel("step");
    step.launch({.stream = stream}, x, 1);
    step.launch({.stream = stream}, x, 0L);
    CHECK_ERROR(ArgumentError, step.launch({.stream = stream}, Vector<int>(1), 0), "graph");
  });
  CHECK(x.download()[0] == 1);
  graph.launch();
  graph.launch(Stream());
  CHECK(x.download()[0] == 26);
}

TEST_CASE_FIXTURE(test::Project, "the CUDA runtime's pointers and streams, from several threads") {
  const test::fs::path nvrtc = detail::ToolchainFinder({}).get().nvrtc;
  const std::string name = "libcudart.so" + nvrtc.extension().native();
  const auto beside = nvrtc.parent_path() / name;
  const detail::Library runtime(
      test::fs::exists(beside) ? beside : nvrtc.parent_path() / "../../cuda_runtime/lib" / name,
      "no CUDA runtime");
  const Kernel add = load("__global__ void add(int* x, int n) { atomicAdd(x, n); }").kernel("add");
  int* total = nullptr;
  REQUIRE(runtime.get<int(int**, std::size_t)>("cudaMalloc")(&total, sizeof(int)) == 0);
  REQUIRE(runtime.get<int(void*, int, std::size_t)>("cudaMemset")(total, 0, sizeof(int)) == 0);
  std::array<CUstream_st*, 4> streams{};
  {
    std::vector<std::jthread> threads;
    for (auto& stream : streams) {
      REQUIRE(runtime.get<int(CUstream_st**)>("cudaStreamCreate")(&stream) == 0);
      threads.emplace_back([&] {
        for (int i = 0; i < 100; ++i) add.launch({.stream = stream}, total, 1);
      });
    }
  }
  int host = 0;
  constexpr int device_to_host = 2;
  REQUIRE(runtime.get<int(void*, const void*, std::size_t, int)>("cudaMemcpy")(
              &host, total, sizeof host, device_to_host) == 0);
  CHECK(host == 400);
  for (auto* stream : streams) runtime.get<int(CUstream_st*)>("cudaStreamDestroy")(stream);
  runtime.get<int(void*)>("cudaFree")(total);
}

TEST_CASE_FIXTURE(test::Project, "DeviceMatrix expressions give what Eigen gives") {
  const Eigen::MatrixXd host_a = Eigen::MatrixXd::Random(37, 11);
  const Eigen::MatrixXd host_b = Eigen::MatrixXd::Random(37, 11).array() + 2;
  const DeviceMatrix<double> a(loader, host_a);
  const DeviceMatrix<double> b(loader, host_b);
  DeviceMatrix<double> c(loader);
  const auto same = [&](auto expression) {
    c = expression(a, b);
    const Eigen::MatrixXd expected = expression(host_a, host_b);
    CHECK(c.download().isApprox(expected, 1e-13));
  };
  same([](auto& x, auto& y) {
    return (x - y / 3).cwiseAbs().cwiseMin(y).cwiseMax(0.5) + (-x).cwiseQuotient(y).cwiseAbs2();
  });
  same([](auto& x, auto& y) {
    return x.array().sin() + x.array().cos() * x.array().tan() -
           x.array().asin() * x.array().acos() + y.array().atan();
  });
  same([](auto& x, auto& y) {
    return x.array().sinh() + x.array().cosh() * x.array().tanh() -
           x.array().exp() * x.array().expm1() + y.array().log10();
  });
  same([](auto& x, auto& y) {
    return y.array().sqrt() + y.array().rsqrt() * y.array().log() -
           y.array().log1p() * y.array().inverse() + y.array().pow(x.array());
  });
  same([](auto& x, auto& y) {
    return (5 * x).array().floor() + y.array().ceil() * (3 * x).array().round() -
           x.array().square() * y.array().cube();
  });
  same([](auto& x, auto&) { return (9 * x).template cast<int>().template cast<double>(); });
  c = a;
  c += b;
  c *= 2;
  CHECK(c.download() == (host_a + host_b) * 2);
}

TEST_CASE_FIXTURE(test::Project,
                  "deduced instances get their defaults, and the module's variables") {
  const Module module = load(R"(__device__ int calls;
    template <class T> struct Twice { T by = 2; __device__ T operator()(T x) const { return by * x; } };
    template <int N, class T, class Op = Twice<T>>
    __global__ void __launch_bounds__(32) apply(T* x, T add = T(1) / 4, Op op = {}, const T* more = nullptr) {
      *x = op(*x) + add + N + (more ? *more : 0), ++calls;
    })");
  Vector<double> x{1.0};
  Vector<int> n{1};
  module.kernel("apply<10>").launch({}, x);
  module.kernel("apply<20>").launch({}, n, 3);
  CHECK(x[0] == 12.25);
  CHECK(n[0] == 25);
  CHECK(module.variable<int>("calls").get() == 2);
}
