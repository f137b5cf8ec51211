// What a C++ call accepts, a launch accepts.

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"
#include "launch/plan.hpp"
#include "model/type_name.hpp"

#include <chrono>
#include <cmath>
#include <span>

using namespace cukiln;
using fake::param;

TEST_CASE_FIXTURE(test::Project, "the constant of an unscoped enum is a number") {
  enum { block = 256 };
  enum Step : signed char { back = -2 };
  enum Wide : unsigned long long { wide = ~0ULL };
  auto& driver = fake::reset();
  const Module module = load(
      "static_assert(BLOCK == 256 && BACK == -2, \"\"); __global__ void k(long, float, short) {}",
      {.defines = {{"BLOCK", block}, {"BACK", back}}});
  const auto kernel = module.kernel<void(long, float, short)>("k");
  driver.kernel = [](void** params) {
    CHECK(param<long>(params, 0) == -2);
    CHECK(param<float>(params, 1) == -2);
    CHECK(param<short>(params, 2) == 256);
  };
  kernel.launch({}, back, back, block);
  CHECK_ERROR(ArgumentError, kernel.launch({}, wide, 0, 0), "18446744073709551615", "not fit");
  CHECK(driver.count("_Z1klfs") == 1);
  fake::reset();
}

TEST_CASE_FIXTURE(test::Project, "NULL is a null pointer, and no other integer is a pointer") {
  auto& driver = fake::reset();
  const Module module =
      load("__global__ void k(float* out, long n) {} __global__ void r(float&) {}");
  const auto kernel = module.kernel<void(float*, long)>("k");
  driver.kernel = [](void** params) {
    CHECK(param<float*>(params, 0) == nullptr);
    CHECK(param<long>(params, 1) == 7);
  };
  kernel.launch({}, NULL, 7L);
  CHECK_ERROR(ArgumentError, kernel.launch({}, 1L << 40, 7L),
              "argument 1 (out) is long, but the kernel takes float*");
  CHECK_THROWS_AS(module.kernel("r").launch({}, NULL), ArgumentError);
  CHECK(driver.work.size() == 1);
  fake::reset();
}

TEST_CASE_FIXTURE(test::Project, "spans, durations and points in time are the host's") {
  using namespace std::chrono;
  using Instant = time_point<system_clock, seconds>;
  using Fraction = duration<float, std::milli>;
  const Module module = load(R"(
#include <chrono>
#include <span>
using namespace std::chrono;
__global__ void k(std::span<const float>, std::span<int, 4>, nanoseconds, hours*,
                  duration<float, std::milli>, time_point<system_clock, seconds>) {}
__global__ void clocks(system_clock::time_point, steady_clock::time_point* at) {
  *at = steady_clock::now();
})",
                             {.standard = 20});
  const auto kernel = module.kernel<void(std::span<const float>, std::span<int, 4>, nanoseconds,
                                         hours*, Fraction, Instant)>("k");
  std::array<int, 4> four{};
  const std::array<float, 3> three{};
  // libcu++ has the pointer and then the size.
  fake::reset().kernel = [&](void** params) {
    CHECK(param<View<const float>>(params, 0).data() == three.data());
    CHECK(param<View<const float>>(params, 0).size() == 3);
    CHECK(param<long>(params, 2) == 5);
  };
  const auto launch = [&](auto time) {
    kernel.Kernel::launch({}, std::span<const float>(three), std::span(four), time,
                          Vector<hours>(1), Fraction(), Instant());
  };
  launch(5ns);
  CHECK_ERROR(ArgumentError, launch(5ms), "argument 3");
  fake::reset();
  module.kernel("clocks").launch({}, system_clock::now(), Vector<steady_clock::time_point>(1));
}

TEST_CASE("floating values of two bytes keep their value") {
  using namespace detail;
  // This compiler may have neither type.
  struct Named : std::type_info {
    explicit Named(const char* name) : std::type_info(name) {}
  };
  const auto converted = [](const char* mangled, std::uint16_t bits) {
    const Named name(mangled);
    const HostType type{Form::floating, false, 0, 2, 2, &name};
    const HostType* const types[] = {&type, nullptr};
    const KernelRecord kernel{.params = {{classify_type("double")}}};
    Slot slot{&bits, 0};
    void* params[2];
    convert(kernel, make_plan(kernel, types), &slot, params);
    return param<double>(params, 0);
  };
  CHECK(converted("PDF16_", 0x3e00) == 1.5);
  CHECK(converted("PDF16_", 0xfbff) == -65504);
  CHECK(converted("PDF16_", 0x0003) == std::ldexp(3, -24));
  CHECK(converted("PDF16_", 0x7c00) == HUGE_VAL);
  CHECK(std::isnan(converted("PDF16_", 0x7e00)));
  CHECK(converted("PDF16b", 0xc020) == -2.5);
}

TEST_CASE_FIXTURE(test::Project, "a mangled name of over 1,024 bytes is read as a short one is") {
  std::string list = "1";
  for (int i = 2; i <= 250; ++i) list += ", " + std::to_string(i);
  const Compiled compiled = compile_text(
      "template <int...> struct P { int n; }; template <int... I> __global__ void k(P<I...>) {}",
      {.kernels = {"k<" + list + '>'}});
  CHECK(test::signature(compiled.kernels.at(0)) == "k<" + list + ">(P<" + list + ">)");
}

TEST_CASE_FIXTURE(test::Project, "a launch takes what converts to its grid or its configuration") {
  struct Extents {
    operator Dim3() const { return {3, 4}; }
  };
  struct Counter {
    operator LaunchConfig() { return {.grid = ++count}; }
    int count = 4;
  } counter;
  const fake::State& driver = fake::reset();
  const Kernel k = load("__global__ void k() {}").kernel("k");
  k.launch({.grid = Extents()});
  CHECK(driver.work.back().grid[1] == 4);
  k.launch(counter);
  CHECK(driver.work.back().grid[0] == 5);
  static_assert(!std::is_constructible_v<Dim3, decltype(cover(1000))>);
}
