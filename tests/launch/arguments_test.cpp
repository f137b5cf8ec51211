#include "fake_driver/fake_driver.hpp"
#include "harness/cases.hpp"

#include <complex>
#include <limits>
#include <random>

using namespace cukiln;
using fake::param;

// As the kernels below declare them.
struct Pair {
  int a, b;
};
struct Other {
  int a, b;
};
struct Opaque;
enum class Mode : short { fast = 3 };
enum Tile { tile = 256 };
template <class T>
struct Box {
  T value;
};
struct [[gnu::packed]] Rec {
  char c;
  int n;
};
// Not as tests/cases declares it.
struct Span {
  int first, last, step;
};

namespace {

template <class T>
T sample() {
  if constexpr (
      requires { T(std::size_t{1}).read(); } || requires { T().download(); }) {
    return T(std::size_t{1});
  } else if constexpr (std::is_pointer_v<T>) {
    static const Buffer<double> memory(4);
    return static_cast<T>(const_cast<void*>(static_cast<const void*>(memory.data())));
  } else {
    return T();
  }
}

template <class K, class Arg>
concept Launchable = requires(const K& kernel, Arg& arg) {
  kernel.launch({}, arg);
};

/// Holds the run-time check and the compile-time one to the same answer.
template <class Param>
struct Table : test::Project {
  explicit Table(const std::string& spelling)
      : kernel(load("#include <cukiln/device/view.hpp>\nusing cukiln::View;\n"
                    "struct Pair { int a, b; }; struct Opaque; enum class Mode : short {};\n"
                    "template <class T> struct Box { T value; };\n"
                    "extern \"C\" __global__ void k(" +
                    spelling + ") {}")
                   .template kernel<void(Param)>("k")) {}

  template <bool Accepted, class... Args>
  void expect() const {
    static_assert(((Launchable<TypedKernel<void(Param)>, Args> == Accepted) && ...));
    const auto attempt = [&]<class Arg>(std::type_identity<Arg>) {
      Arg arg = sample<std::remove_const_t<Arg>>();
      INFO(std::string(typeid(Arg).name()), " for ", test::signature(kernel.info()));
      if (Accepted) {
        CHECK_NOTHROW(kernel.Kernel::launch({}, arg));
      } else {
        CHECK_THROWS_AS(kernel.Kernel::launch({}, arg), ArgumentError);
      }
    };
    (attempt(std::type_identity<Args>()), ...);
  }

  TypedKernel<void(Param)> kernel;
};

template <class Param, class... Accepted, class... Refused>
void row(const std::string& spelling, void (*)(Accepted...), void (*)(Refused...)) {
  const Table<Param> table(spelling);
  table.template expect<true, std::remove_reference_t<Accepted>...>();
  table.template expect<false, std::remove_reference_t<Refused>...>();
}
template <class... T>
constexpr void (*types)(T&...) = nullptr;

}  // namespace

TEST_CASE("the table of numbers and values") {
  using Null = std::nullptr_t;
  row<int>("int", types<int, char, std::size_t, long long, bool, Tile>,
           types<float, double, Mode, int*, Null, Vector<int>>);
  row<bool>("bool", types<bool>, types<int, char, float*, Tile>);
  row<float>("float", types<float, double, long double, int, std::size_t, Tile>,
             types<bool, Mode, float*, Pair>);
  row<Pair>("Pair", types<Pair, const Pair>, types<Other, long, Pair*>);
  row<Mode>("Mode", types<Mode>, types<short, int>);
  row<Box<long>>("Box<long long>", types<Box<long>, Box<long long>>,
                 types<Box<double>, Box<unsigned long>>);
}

TEST_CASE("the table of pointers") {
  using Null = std::nullptr_t;
  row<float*>("float*", types<float*, Buffer<float>, Vector<float>, Null>,
              types<const float*, const Buffer<float>, const Vector<float>, int*, void*,
                    Vector<double>, CUdeviceptr, long, Vector<Vector<float>>>);
  row<const float*>("const float*",
                    types<float*, const float*, const Buffer<float>, const Vector<float>>,
                    types<double*, float>);
  row<void*>("void*", types<void*, Pair*, Buffer<int>, Vector<char>, Null>,
             types<const int*, std::size_t>);
  row<const void*>("const void*", types<const Pair*, const Vector<int>>, types<int>);
  row<Opaque*>("Opaque*", types<Opaque*>, types<Pair*, void*>);
  row<long*>("long long*", types<long*, Vector<long>, Buffer<long long>>,
             types<Vector<unsigned long>, Vector<int>>);
  row<const Pair&>("const Pair&", types<Pair*, Buffer<Pair>, const Vector<Pair>>,
                   types<Pair, Null>);
}

TEST_CASE("the table of views and rows") {
  using Rows = Vector<Vector<int>>;
  row<View<int>>("View<int>", types<Vector<int>, Buffer<int>, View<int>>,
                 types<int*, const Vector<int>, View<const int>, Rows, std::nullptr_t>);
  row<View<View<int>>>("View<View<int>>", types<Rows>,
                       types<Vector<int>, const Rows, Vector<Vector<short>>>);
  row<const View<int>&>("const View<int>&", types<Vector<int>>,
                        types<const Vector<int>, Buffer<int>, Rows>);
  row<View<View<const int>>&>("View<View<const int>>&", types<Rows, const Rows>,
                              types<Vector<int>>);
  row<int**>("int**", types<Rows, Vector<int*>, int**>, types<Vector<int>, const Rows>);
  row<const int* const*>("const int* const*", types<Rows, const Rows>, types<int*>);
}

TEST_CASE_FIXTURE(test::Cases,
                  "case arg-types: values are converted, and refusals name every wrong argument") {
  auto& driver = fake::reset();
  const Kernel kernel = load_case("arg-types").kernel("k");
  Buffer<float> out(4);
  driver.kernel = [&](void** params) {
    CHECK(param<float*>(params, 0) == out.data());
    CHECK(param<float>(params, 1) == 2.5F);
    CHECK(param<long long>(params, 2) == -4);
    CHECK(param<int>(params, 3) == 1);
  };
  kernel.launch({}, out, 2.5, -4, 1UL);
  kernel.launch({}, device_ptr<float>(reinterpret_cast<CUdeviceptr>(out.data())), 2.5L,
                static_cast<signed char>(-4), true);

  Buffer<int> wrong(4);
  CHECK_ERROR(ArgumentError, kernel.launch({}, wrong.data(), 1, 1, 1.0F),
              "k(float*, float, long long, int)",
              "argument 1 (o) is int*, but the kernel takes float*",
              "argument 4 (flag) is float, but the kernel takes int");
  CHECK_ERROR(ArgumentError, kernel.launch({}, out, 1, 1), "takes 4 arguments, and got 3",
              "argument 4 (flag) is missing");
  CHECK_ERROR(ArgumentError, kernel.launch({}, out, 1, 1, 1, 1), "takes 4 arguments, and got 5");
  CHECK_ERROR(ArgumentError, kernel.launch({}, out, 1, ~0ULL, 1LL << 31),
              "argument 3 (n) is 18446744073709551615",
              "argument 4 (flag) is 2147483648, which does not fit the kernel's int");
  CHECK(driver.count("k") == 2);
  fake::reset();
}

TEST_CASE_FIXTURE(test::Cases, "case arg-struct-layout: one name with two layouts") {
  const Module module = load_case("arg-struct-layout");
  CHECK_ERROR(ArgumentError, module.kernel("k").launch({}, nullptr, Span{}),
              "12 bytes on the host, 16 on the device");
  CHECK_ERROR(ArgumentError, module.kernel<void(float*, Span)>("k"), "12 bytes", "but 16");
  const Module others = load(
      "struct alignas(8) Pair { int a, b; }; struct Span { int a; };"
      "__global__ void value(Pair) {} __global__ void pointer(Span*) {}");
  CHECK_ERROR(ArgumentError, others.kernel("value").launch({}, Pair{}),
              "aligned to 4 on the host, 8 on the device");
  CHECK_ERROR(ArgumentError, others.kernel("pointer").launch({}, Vector<Span>(1)),
              "12 bytes on the host, 4 on the device");
}

TEST_CASE_TEMPLATE("an integer passes exactly when it fits", To, std::int8_t, std::uint16_t, int,
                   unsigned, std::int64_t, std::uint64_t) {
  auto& driver = fake::reset();
  const test::Project project;
  const std::string width = sizeof(To) == 1   ? "char"
                            : sizeof(To) == 2 ? "short"
                            : sizeof(To) == 4 ? "int"
                                              : "long";
  const auto kernel = project
                          .load(std::string("__global__ void k(") +
                                (std::is_signed_v<To> ? "signed " : "unsigned ") + width + ") {}")
                          .template kernel<void(To)>("k");
  To received = 0;
  driver.kernel = [&](void** params) { received = param<To>(params, 0); };
  const auto attempt = [&](auto value) {
    if (std::in_range<To>(value)) {
      kernel.launch({}, value);
      CHECK(std::cmp_equal(received, value));
    } else {
      CHECK_THROWS_AS(kernel.launch({}, value), ArgumentError);
    }
  };
  for (int bit = 0; bit < 64; ++bit) {
    for (const std::uint64_t edge :
         {(1ULL << bit) - 1, 1ULL << bit, ~(1ULL << bit), ~(1ULL << bit) + 1}) {
      attempt(edge);
      attempt(static_cast<std::int64_t>(edge));
      attempt(static_cast<std::int16_t>(edge));
      attempt(static_cast<unsigned>(edge));
    }
  }
  fake::reset();
}

TEST_CASE_FIXTURE(test::Project, "a host pointer is refused at any launch") {
  const Source source{.text = "__global__ void k(float* out) {}"};
  std::vector<float> host(4);
  Buffer<float> device(4);
  const Kernel kernel = loader.load(source).kernel("k");
  CHECK_ERROR(ArgumentError, kernel.launch({}, host.data()), "argument 1 (out)", "cannot reach");
  CHECK_THROWS_AS(kernel.launch({}, host.data()), ArgumentError);
  kernel.launch({}, device.data() + 4);
  CHECK_ERROR(ArgumentError, kernel.launch({}, host.data()), "cannot reach");

  const test::Environment debug("CUKILN_DEBUG", "1");
  const Kernel checked = Loader(options()).load(source).kernel("k");
  checked.launch({}, device.data());
  CHECK_THROWS_AS(checked.launch({}, host.data()), ArgumentError);
  fake::reset().fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  CHECK_NOTHROW(kernel.launch({}, device));
  CHECK_ERROR(DriverError, checked.launch({}, device), "the kernel k failed");
  fake::reset();
}

TEST_CASE_FIXTURE(test::Cases,
                  "cases where the device's idea of a type may differ from the host's") {
  CHECK_NOTHROW(load_case("platform-macros").kernel("k").launch({}, nullptr, Rec{}));
  CHECK_NOTHROW(load_case("gnu-extensions").kernel("k").launch({}, nullptr, Rec{}));
  CHECK_NOTHROW(load_case("cuda-h").kernel("k").launch({}, nullptr, CUtensorMap{}));

  const Module module = load(
      "#include <cuda/std/cstdint>\n#include <array>\n#include <complex>\n"
      "__global__ void k(cuda::std::int64_t*, std::array<std::int64_t, 2>, std::complex<float>*) "
      "{}");
  CHECK_NOTHROW(module.kernel("k").launch(
      {}, Vector<std::int64_t>(1), std::array<std::int64_t, 2>{}, Vector<std::complex<float>>(1)));
}
