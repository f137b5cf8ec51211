#include <cukiln/cukiln.h>
#include <cukiln/eigen.hpp>

#include "bench.hpp"
#include "driver/memory.hpp"
#include "support/library.hpp"

#include <cstdlib>

namespace {
thread_local std::size_t allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace bench {

using namespace cukiln::detail;

namespace {

/// Nanoseconds for each call of the actions, in short rounds that take turns, so that they share
/// whatever drifts and never fill the queue.
std::vector<double> interleaved(auto... actions) {
  constexpr int calls = 200;
  std::vector<std::vector<double>> times(sizeof...(actions));
  for (int round = 0; round < 500; ++round) {
    std::size_t next = 0;
    const auto run = [&](auto& action) {
      cukiln::StreamView().synchronize();
      times[next++].push_back(timed([&] {
                                for (int i = 0; i < calls; ++i) action();
                              }) *
                              1e6 / calls);
    };
    (run(actions), ...);
  }
  std::vector<double> medians;
  std::ranges::transform(times, std::back_inserter(medians), median);
  return medians;
}

auto bare_launch(const cukiln::Kernel& saxpy, cukiln::Buffer<float>& x, cukiln::Buffer<float>& y) {
  return [function = saxpy.native(), n = 32, a = 2.0F, px = x.data(), py = y.data()]() mutable {
    void* params[] = {&n, &a, &px, &py};
    driver().launch(function, 1, 1, 1, 32, 1, 1, 0, nullptr, params, nullptr);
  };
}

}  // namespace

std::vector<double> measure_launches(const fs::path& folder) {
  const cukiln::Loader loader({.cache_dir = folder / "cache"});
  const cukiln::Kernel saxpy = loader.load(folder / "saxpy.cu").kernel("saxpy");
  cukiln::Buffer<float> x(32);
  cukiln::Buffer<float> y(32);
  cukiln::Vector<float> vx(32);
  cukiln::Vector<float> vy(32);
  const auto raw = bare_launch(saxpy, x, y);
  // The count and the factor are both converted.
  const auto checked = [&] { saxpy.launch({.block = 32}, x.size(), 2.0, x, y); };
  const auto with_vectors = [&] { saxpy.launch({.block = 32}, x.size(), 2.0, vx, vy); };
  // So short a kernel earns no variant by itself. A handle that was never exposed has no attributes
  // to copy.
  const cukiln::Kernel other =
      cukiln::Loader({.cache_dir = folder / "cache"}).load(folder / "saxpy.cu").kernel("saxpy");
  const auto specialised = [&] { other.launch({.block = 32}, cukiln::baked(x.size()), 2.0, x, y); };
  specialised();
  const cukiln::Kernel open =
      loader
          .load(cukiln::Source{.text = "template <class T> __global__ void saxpy(int n, T a, "
                                       "const T* x, T* y) { if (threadIdx.x < n) y[threadIdx.x] += "
                                       "a * x[threadIdx.x]; }"})
          .kernel("saxpy");
  const auto deduced = [&] { open.launch({.block = 32}, x.size(), 2.0F, x, y); };
  std::vector<double> numbers = interleaved(raw, checked, with_vectors, specialised, deduced);

  const std::size_t before = allocations;
  checked();
  with_vectors();
  specialised();
  deduced();
  numbers.push_back(static_cast<double>(allocations - before));

  static unsigned long long context = 0;
  driver().context_id(nullptr, &context);
  const Driver real = driver();
  driver().launch = [](auto...) { return 0; };
  driver().context_id = [](CUctx_st*, unsigned long long* id) { return *id = context, 0; };
  const std::vector<double> own = interleaved(raw, checked, with_vectors, specialised, deduced);
  driver() = real;
  numbers.insert(numbers.end(), own.begin(), own.end());
  return numbers;
}

/// Nanoseconds for a bare launch and for one from C, and the allocations in that.
std::vector<double> measure_c_launch(const fs::path& folder) {
  const auto require = [](cukiln_status status) {
    if (status != CUKILN_OK) throw cukiln::Error(cukiln_last_error());
  };
  cukiln_loader* loader = nullptr;
  cukiln_module* module = nullptr;
  cukiln_kernel* kernel = nullptr;
  require(cukiln_create_loader(nullptr, (folder / "cache").c_str(), &loader));
  require(cukiln_load(loader, (folder / "saxpy.cu").c_str(), nullptr, &module));
  require(cukiln_find_kernel(module, "saxpy", &kernel));
  const cukiln::Kernel saxpy =
      cukiln::Loader({.cache_dir = folder / "cache"}).load(folder / "saxpy.cu").kernel("saxpy");
  cukiln::Buffer<float> x(32);
  cukiln::Buffer<float> y(32);
  cukiln_config config{};
  config.grid[0] = 1;
  config.block[0] = 32;
  const auto from_c = [&] {
    const std::array args{cukiln_int(32), cukiln_double(2), cukiln_pointer(x.data(), "const float"),
                          cukiln_pointer(y.data(), "float")};
    require(cukiln_launch(kernel, &config, args.data(), args.size()));
  };
  std::vector<double> numbers = interleaved(bare_launch(saxpy, x, y), from_c);
  const std::size_t before = allocations;
  from_c();
  numbers.push_back(static_cast<double>(allocations - before));
  cukiln_destroy_kernel(kernel);
  cukiln_destroy_module(module);
  cukiln_destroy_loader(loader);
  return numbers;
}

/// GB/s of a device-to-device copy, and of an expression that reads three matrices and writes one.
std::vector<double> measure_fusion(const fs::path& folder) {
  const cukiln::Loader loader({.cache_dir = folder / "cache"});
  constexpr int side = 8192;
  constexpr double bytes = sizeof(float) * double{side} * side;
  const Eigen::MatrixXf ones = Eigen::MatrixXf::Ones(side, side);
  cukiln::DeviceMatrix<float> a(loader, ones), b(loader, ones), c(loader, ones), d(loader, ones);
  auto* const copy = Library("libcuda.so.1", "no driver")
                         .get<int(DeviceAddress, DeviceAddress, std::size_t, CUstream_st*)>(
                             "cuMemcpyDtoDAsync_v2");
  const auto rate = [&](double matrices, auto action) {
    constexpr int repeats = 50;
    cukiln::Event start;
    cukiln::Event end;
    action();
    start.record();
    for (int i = 0; i < repeats; ++i) action();
    end.record();
    return repeats * matrices * bytes / end.since(start).count() / 1e9;
  };
  return {rate(2,
               [&] {
                 check(copy(address_of(c.data()), address_of(a.data()),
                            static_cast<std::size_t>(bytes), nullptr),
                       "copying");
               }),
          rate(4, [&] { c = a.cwiseProduct(b) + 2 * d; })};
}

}  // namespace bench
