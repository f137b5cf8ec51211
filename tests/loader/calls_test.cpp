// Launches whose arguments choose the kernel, with the real compiler.

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <cstring>

using namespace cukiln;

struct Gain {
  float factor;
  short shift;
};

enum HostsOwn : std::uint8_t { hosts_own = 200 };
enum Shared { shared_one = 1 };
namespace host_only {
enum Size { size = 7 };
}

namespace {

struct Calling : test::Project {
  fake::State& driver = fake::reset();
  Buffer<float> floats{8};
  Vector<double> doubles{std::vector<double>(8)};

  /// The symbol that ran last.
  [[nodiscard]] std::string ran() const { return driver.work.back().name; }
  /// A parameter of the launch that `action` makes.
  template <class T>
  T parameter(std::size_t index, const std::function<void()>& action) {
    T value{};
    driver.kernel = [&](void** params) { std::memcpy(&value, params[index], sizeof value); };
    action();
    driver.kernel = nullptr;
    return value;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Calling, "nullptr can be deduced") {
  const Kernel k = load("template <class T> __global__ void k(T) {}").kernel("k");
  CHECK(parameter<void*>(0, [&] { k.launch({}, nullptr); }) == nullptr);
}

TEST_CASE_FIXTURE(Calling, "arguments choose a template's instance, once") {
  const std::string text = R"(#define KERNEL __global__ __launch_bounds__(256)
    template <class T> KERNEL void scale(T* x, T by, int n) { x[n] *= by; }
    template <int N, class T> __global__ void add(const T* in, T* out) { *out = *in + N; })";
  const auto launch = [&](const Module& module) {
    module.kernel("scale").launch({}, floats, 2.0F, floats.size());
    CHECK(ran() == "_Z5scaleIfEvPT_S0_i");
    module.kernel("scale").launch({}, doubles, 2.0, 1);
    CHECK(ran() == "_Z5scaleIdEvPT_S0_i");
    module.kernel("add<5>").launch({}, floats, floats.data());
    CHECK(ran() == "_Z3addILi5EfEvPKT0_PS0_");
    module.kernel<void(const double*, double*)>("add<6>").launch({}, doubles, doubles);
    CHECK(ran() == "_Z3addILi6EdEvPKT0_PS0_");
  };
  launch(load(text));
  const test::LogCapture log(LogLevel::info);
  launch(Loader(options()).load(Source{.text = text}));
  CHECK(log.count("compiling") == 0);

  const Kernel scale = load(text).kernel("scale");
  CHECK_ERROR(ArgumentError, scale.launch({}, floats, 2.0, 1),
              "cannot call scale(float*, double, int)", "no instance");
  CHECK_ERROR(ArgumentError, scale.launch({}, floats, 2.0F, 1.5), "argument 3 (n)");
  CHECK_ERROR(NotFoundError, scale.info(), "is a template");
  CHECK_ERROR(NotFoundError, load(text).kernel("scael"), "scale<...>");
  scale.launch({}, floats, baked(2.0F), 1);
  CHECK(scale.variants().size() == 1);
}

TEST_CASE_FIXTURE(Calling, "overloads are ranked as the compiler ranks them") {
  const Module module = load(R"(namespace n {
    __global__ void k(float*, int) {}
    static __global__ void k(float*, double) {}
    __global__ void k(const float*, long) {}
    }
    __global__ void g(float*) {}
    template <class T> __global__ void g(T*) {}
    template <class T> __global__ void g(T*, int) {})");
  const Kernel k = module.kernel("n::k");
  k.launch({}, floats, short{1});
  CHECK(ran().ends_with("EPfi"));
  k.launch({}, floats, 1.0F);
  CHECK(ran().ends_with("EPfd"));
  k.launch({}, std::as_const(floats), 1);
  CHECK(ran().ends_with("EPKfl"));
  CHECK_ERROR(ArgumentError, k.launch({}, floats, 1U), "more than one", "n::k(float *, int)",
              "n::k(float *, double)");

  const Kernel g = module.kernel("g");
  g.launch({}, floats);
  CHECK(ran() == "_Z1gPf");
  g.launch({}, doubles);
  CHECK(ran() == "_Z1gIdEvPT_");
  g.launch({}, floats, 1);
  CHECK(ran() == "_Z1gIfEvPT_i");
  CHECK(g.info().symbol == "_Z1gPf");
  CHECK(module.kernel("g<char>(char*, int)").info().symbol == "_Z1gIcEvPT_i");
}

TEST_CASE_FIXTURE(Calling, "a container stands for a View or a reference too") {
  const Module module = load(R"(#include <cukiln/device/view.hpp>
    template <class T, class U> __global__ void k(cukiln::View<const T> in, U* out, const T& first) { *out = in[0] + first; })");
  module.kernel("k").launch({}, floats, doubles, floats);
  CHECK(ran().starts_with("_Z1kIfdE"));
}

TEST_CASE_FIXTURE(Calling, "default arguments are supplied, and follow an edit") {
  const auto write_kernel = [&](const std::string& n) {
    write("k.cu", R"(struct Gain { float factor = 1.5f; short shift = -2; };
      extern "C" __global__ void k(float* p, int n = )" +
                      n + R"(, const float* bias = nullptr, Gain g = {}, bool = true);
      extern "C" __global__ void k(float* p, int n, const float* bias, Gain g, bool) {}
      template <class T> __global__ void t(T* p, T by = T(1) / 3) {}
      __device__ int changing;
      __global__ void late(int n = changing) {})");
  };
  write_kernel("-7");
  const Module module = loader.load("k");
  const Kernel k = module.kernel("k");
  CHECK(parameter<int>(1, [&] { k.launch({}, floats); }) == -7);
  CHECK(parameter<void*>(2, [&] { k.launch({}, floats, 3L); }) == nullptr);
  const auto gain =
      parameter<Gain>(3, [&] { module.kernel<void(float*)>("k").launch({}, floats); });
  CHECK(gain.factor == 1.5F);
  CHECK(gain.shift == -2);
  CHECK(parameter<double>(1, [&] { module.kernel("t").launch({}, doubles); }) == 1.0 / 3);
  CHECK_ERROR(ArgumentError, k.launch({}), "argument 1 (p) is missing");
  CHECK_ERROR(ArgumentError, module.kernel("late").launch({}), "no constant");

  write_kernel("sizeof(Gain)");
  REQUIRE(module.refresh());
  CHECK(parameter<int>(1, [&] { k.launch({}, floats); }) == 8);
}

TEST_CASE_FIXTURE(Calling, "a default has the value that nvcc's pass for the host gives it") {
  const std::string text = R"(#define count_param int n
    #if __CUDA_ARCH__ >= 800
    constexpr int width = 256;
    #else
    constexpr int width = 128;
    #endif
    __global__ void k(count_param = 5, int w = width, void (*f)(int) = nullptr) {})";
  for (const CompileOptions& with : {CompileOptions(), CompileOptions{.flags = {"-G"}}}) {
    const Kernel k = load(text, with).kernel("k");
    CHECK(parameter<int>(0, [&] { k.launch({}); }) == 5);
    CHECK(parameter<int>(1, [&] { k.launch({}); }) == 128);
  }
}

TEST_CASE_FIXTURE(Calling, "a refresh that would leave a call without its kernel is refused") {
  write("k.cu", "__global__ void k(int n = 1) {}");
  const Module module = loader.load("k");
  module.kernel("k").launch({});
  write("k.cu", "__global__ void k(int n) {}");
  CHECK_ERROR(ArgumentError, module.refresh(), "can no longer be called");
  CHECK(parameter<int>(0, [&] { module.kernel("k").launch({}); }) == 1);
}

TEST_CASE_FIXTURE(Calling, "a whole program's templates are deduced") {
  const Module module = load(R"(#include <vector>
    namespace { template <class T, int N = 2> __global__ void k(T* p, int
    #ifdef WIDE
      long
    #endif
      n) { p[n] = N; } }
    int main() { std::vector<int> v; k<<<1, 1>>>(v.data(), 1); })",
                             {.standard = 11, .skip_host_code = true});
  module.kernel("k").launch({}, floats, 1);
  CHECK(test::has(ran(), "1kIfLi2E"));
}

TEST_CASE_FIXTURE(Calling, "a bundle carries calls") {
  write("k.cu", "template <int N, class T> __global__ void add(T* p, int by = N) { *p += by; }");
  const test::Run packed =
      test::run(*this, "cukiln bundle k.cu --arch sm_90 --kernel 'add<5>(float *)' -o k.bundle");
  REQUIRE_MESSAGE(packed.status == 0, packed.err);
  const Loader shipped({.search_paths = {root() / "none"},
                        .cache_dir = root() / "empty",
                        .cuda_home = root(),
                        .bundles = {root() / "k.bundle"}});
  const Kernel add = shipped.load("k").kernel("add<5>");
  CHECK(parameter<int>(1, [&] { add.launch({}, floats); }) == 5);
  CHECK_ERROR(NotFoundError, add.launch({}, doubles), "--kernel 'add<5>(double*)'");
}

TEST_CASE_FIXTURE(Calling, "templates are deduced however they are written") {
  for (const auto& [name, text] : std::initializer_list<std::pair<const char*, const char*>>{
           {"k", "__global__ void k(auto* p) {}"},
           {"k", "template <class T> __global__ void k(T*, unsigned a = 1u << 31, long b = -1) {}"},
           {"k",
            "template <class T> struct V { using type = void; };\n"
            "template <class T> __global__ typename V<T>::type k(T*) {}"},
           {"k<>",
            "#define MAKE(n) template <class T> __global__ void n(T*, int b = 3) {}\nMAKE(k)"},
           {"a::k<2>",
            "namespace a { inline namespace v { template <int, class T> __global__ void k(T*) {} } "
            "}"},
       }) {
    const std::string source = text;
    INFO(source);
    load(source, {.standard = 20}).kernel(name).launch({}, floats);
    CHECK(test::has(ran(), "1kI"));
  }
  const Kernel k =
      load("template <class T> __global__ void k(T*) { static_assert(sizeof(T) == 8, \"wide\"); }")
          .kernel("k");
  CHECK_ERROR(CompileError, k.launch({}, floats), "source.cu(1)", "wide");
}

TEST_CASE_FIXTURE(Calling, "an enum that the file does not know counts as its integer") {
  enum { nameless = 256 };
  const Module module = load(R"(enum Shared { shared_one = 1 };
    template <class T> __global__ void k(T*, int) {}
    __global__ void o(Shared) {} __global__ void o(int) {} __global__ void o(unsigned) {})");
  const Kernel k = module.kernel("k");
  CHECK(parameter<int>(1, [&] { k.launch({}, floats, nameless); }) == 256);
  CHECK(parameter<int>(1, [&] { k.launch({}, floats, hosts_own); }) == 200);
  CHECK(parameter<int>(1, [&] { k.launch({}, floats, host_only::size); }) == 7);
  module.kernel("o").launch({}, shared_one);
  CHECK(ran() == "_Z1o6Shared");
  module.kernel("o").launch({}, nameless);
  CHECK(ran() == "_Z1oi");
}

TEST_CASE_FIXTURE(Calling, "a nested Vector chooses the instance for a View of Views") {
  load(
      "#include <cukiln/device/view.hpp>\ntemplate <class T> __global__ void "
      "k(cukiln::View<cukiln::View<T>>) {}")
      .kernel("k")
      .launch({}, Vector<Vector<int>>{{1}});
  CHECK(ran().starts_with("_Z1kIiE"));
}
