// Where reading a file as nvcc does meets files that were written for NVRTC. tests/oracle compares
// with nvcc itself.

#include "harness/cases.hpp"
#include "support/text.hpp"
#include "toolchain/toolchain.hpp"

using namespace cukiln;

namespace {

struct Dialects : test::Project {
  /// The value of `expression`, in a file that draws no message.
  double value(const std::string& before, const std::string& expression,
               const CompileOptions& with = {}) const {
    const Compiled compiled =
        compile_text(before + "\n__global__ void k(int* o) { *o = " + expression + "; }", with);
    CHECK_MESSAGE(compiled.log.empty(), compiled.log);
    return test::stored_constant(compiled);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Dialects, "atomics on uint64_t compile, and the user's own overload wins") {
  test::check_has(compile_text("__global__ void k(uint64_t* p, int64_t* q) { atomicAdd(p, 1); "
                               "atomicMin(q, -1); atomicCAS(p + 1, 0, 2); }")
                      .image,
                  {".add.u64", ".min.s64", ".cas.b64"});
  test::check_has(
      compile_text("__device__ uint64_t atomicAdd(uint64_t* p, uint64_t n) {\n"
                   "  return atomicAdd((unsigned long long*)p, (unsigned long long)n);\n"
                   "}\n__global__ void k(uint64_t* p) { atomicAdd(p, uint64_t(1)); }")
          .image,
      {".add.u64"});
}

TEST_CASE_FIXTURE(Dialects, "a file that only NVRTC accepts is refused, and the mode is named") {
  for (const std::string text : {
           "#include <cstdint>\n__device__ void f(unsigned long long*) {}\n"
           "__global__ void k(uint64_t* p) { f(p); }",
           "#ifdef __GNUC__\n#include <only_on_the_host.h>\n#endif",
       }) {
    INFO(text);
    CHECK_ERROR(CompileError, compile_text(text), "plain NVRTC", "--no-nvcc-defaults");
    CHECK(compile_text(text, {.nvcc_defaults = false}).log.empty());
  }
  CHECK(value("typedef unsigned long long uint64_t; typedef long long int64_t;",
              "sizeof(uint64_t) + sizeof(int64_t)") == 16);
  try {
    compile_text("__global__ void k() { typo; }");
    FAIL("it compiles");
  } catch (const CompileError& error) {
    CHECK(!test::has(error.what(), "NVRTC"));
  }
}

TEST_CASE_FIXTURE(Dialects, "an error is never mended by taking another branch or type") {
  const auto in_branch = [](const std::string& test, const std::string& line) {
    return "#if " + test + "\n" + line + "\n#endif\n__global__ void k() {}";
  };
  CHECK_ERROR(CompileError, compile_text(in_branch("defined __NVCC__", "int n = gian;")), "gian");
  CHECK_ERROR(CompileError, compile_text(in_branch("__GNUC__", "#error too old")), "too old");
  CHECK_ERROR(CompileError, compile_text(in_branch("defined M_PI", "float x = M_PI 3;")),
              "expected");
  CHECK_ERROR(
      CompileError,
      compile_text("#define WIDE (INT_MAX > 1)\n" + in_branch("WIDE", "int n = 1 INT_MAX;")),
      "expected");
  CHECK_ERROR(CompileError,
              compile_text("#include <type_traits>\n"
                           "static_assert(std::is_same_v<int64_t, long long>, \"int64_t\");"),
              "assertion failed");
  CHECK_ERROR(CompileError, compile_text("__device__ void f(int64_t n) { long long& same = n; }"),
              "int64_t");
}

TEST_CASE_FIXTURE(Dialects, "a tuple has the host's layout for plain NVRTC too") {
  const std::tuple<int, float> host;
  const auto offset =
      reinterpret_cast<const char*>(&std::get<0>(host)) - reinterpret_cast<const char*>(&host);
  CHECK(value("#include <tuple>",
              "[] { std::tuple<int, float> t; return (char*)&std::get<0>(t) - (char*)&t; }()",
              {.nvcc_defaults = false}) == offset);
}

TEST_CASE_FIXTURE(Dialects, "linked files that take int64_t for long long need the mode") {
  write("other.cu", "__device__ int f(long long n) { return n; }");
  const std::string text =
      "#include <cstdint>\n__device__ int f(int64_t);\n__global__ void k(int* o) { *o = f(*o); }";
  CHECK_ERROR(CompileError, compile_text(text, {.arch = "sm_90", .link = {"other"}}),
              "long and long long", "--no-nvcc-defaults");
  CHECK(compile_text(text, {.arch = "sm_90", .link = {"other"}, .nvcc_defaults = false}).log == "");
}

TEST_CASE_FIXTURE(Dialects, "long and long long name each other's kernels, unless both exist") {
  const Module module = load(
      "__global__ void one(int64_t*) {}\n"
      "__global__ void two(int64_t) {}\n__global__ void two(long long) {}");
  CHECK(module.kernel("one(long long*)").info().symbol == "_Z3onePl");
  CHECK(module.kernel<void(long long*)>("one").info().symbol == "_Z3onePl");
  CHECK(module.kernel<void(long)>("two").info().symbol == "_Z3twol");
  CHECK(module.kernel<void(long long)>("two").info().symbol == "_Z3twox");
}

TEST_CASE_FIXTURE(Dialects, "the C headers agree with libcu++ on their types") {
  CHECK(value("#include <time.h>\n#include <stdlib.h>\n#include <unistd.h>\n#include "
              "<cuda/std/chrono>\n#include <cuda/std/cstdlib>",
              "cuda::std::is_same<time_t, long>::value") == 1);
}

TEST_CASE_FIXTURE(Dialects, "line ends and names are read as by g++") {
  CHECK(value("// one\r#define N 2 \\ \n + 3\r", "N") == 5);
  CHECK(value("#define größe 3", "[] { int π = 4; return größe + π; }()") == 7);
}

TEST_CASE_FIXTURE(Dialects, "the types that have the host's layout behave as the host's") {
  const std::string headers = "#include <array>\n#include <complex>\n#include <tuple>\n";
  CHECK(value(headers,
              "[] { auto [a, b, c] = std::tuple_cat(std::make_tuple(1, 2.0), "
              "std::tuple<char>(3)); return a * 100 + int(b) * 10 + c; }()") == 123);
  CHECK(value(headers,
              "[] { int a = 0, b = 0; std::tie(a, std::ignore, b) = std::tuple(1, 2, 3); "
              "return std::apply([](int x, int y) { return x * 10 + y; }, "
              "std::tuple(a, b)) + (std::tuple(1, 2) < std::tuple(1, 3)); }()") == 14);
  CHECK(value(headers,
              "[] { std::array a{1, 2, 3}; auto b = a; b.fill(2); auto [x, y, z] = a; "
              "return (a < b) + z * 10 + b.back() * 100; }()") == 231);
  CHECK(value(headers, "std::norm(std::conj(std::complex<float>(3, 4)) * 2.0f + 1.0f) == 113") ==
        1);
}

TEST_CASE_FIXTURE(Dialects, "a user's own pow or isnan is the one that is called") {
  CHECK(value("", "sizeof(pow(1.0f, 2)) * 10 + sizeof(isnan(1.0f))") == 81);
  CHECK(value("struct N { int n; };\n__device__ int pow(N a, int b) { return a.n + b; }",
              "pow(N{3}, 4)") == 7);
  CHECK(value("struct N { __device__ int isnan() const { return 5; } };", "N().isnan()") == 5);
}

TEST_CASE_FIXTURE(Dialects, "a define that the C library would replace draws a warning") {
  test::check_has(
      compile_text("__global__ void k(float* o) { *o = M_PI; }", {.defines = {{"M_PI", "3"}}}).log,
      {"M_PI", "under nvcc"});
}

TEST_CASE_FIXTURE(Dialects, "Thrust's complex, the multiarch folder, and C++23") {
  // The Thrust of 12.6 includes its host code there.
  if (detail::nvrtc_version(detail::ToolchainFinder({}).get()) != "12.6") {
    CHECK(
        value("#include <thrust/complex.h>",
              "thrust::norm(thrust::complex<float>(1, 2) + thrust::complex<double>(3, 4)) == 52") ==
        1);
  }
  CHECK(value("#include <asm/bitsperlong.h>", "__BITS_PER_LONG") == 64);
  const std::string newest = "constexpr int f() { if consteval { return 1; } return 2; }";
  try {
    CHECK(value(newest + "constexpr int n = f();", "n", {.flags = {"-std=c++23"}}) == 1);
  } catch (const Error& error) {
    CHECK(detail::nvrtc_version(detail::ToolchainFinder({}).get()) < "13.5");
    test::check_has(error.what(), {"c++23"});
  }
}

TEST_CASE_FIXTURE(Dialects, "a lambda may be marked as device code") {
  CHECK(value("",
              "[] __device__ (int x) { return x + 1; }(1) + [] __host__ __device__ { return 3; }()",
              {.flags = {"--extended-lambda"}}) == 5);
}

TEST_CASE_FIXTURE(Dialects, "the built-ins that are supplied do not upset libcu++") {
  CHECK(value("#include <cuda/std/bit>", "__builtin_popcount(7) + cuda::std::popcount(3u)") == 5);
}

TEST_CASE_FIXTURE(Dialects, "traits and limits are the host's") {
  const std::string headers = "#include <cuda_fp16.h>\n#include <limits>\n#include <type_traits>\n";
  CHECK(value(headers,
              "alignof(std::aligned_storage_t<3>) + sizeof(std::aligned_storage_t<3, 2>)") == 20);
  CHECK(value(headers,
              "std::numeric_limits<__half>::is_specialized + std::numeric_limits<__half>::digits + "
              "std::numeric_limits<int>::traps") == 1);
  CHECK(value(headers + "struct V {};\nnamespace std { template <> struct is_floating_point<V> : "
                        "true_type {}; }",
              "std::is_floating_point_v<V> + std::is_scalar<V>::value + std::is_signed_v<int>") ==
        3);
}

TEST_CASE_FIXTURE(Dialects, "an #if that asks about the host") {
  const auto asking = [](const std::string& header, const std::string& then) {
    return "#if __has_include(<" + header + ">)\n" + then + "\n__global__ void k() {}\n#endif";
  };
  CHECK(compile_text(asking("cxxabi.h", "")).kernels.size() == 1);
  CHECK(compile_text(asking("intrin.h", ""), {.skip_host_code = true}).kernels.empty());
  CHECK_ERROR(CompileError, compile_text(asking("cxxabi.h", "#include <cxxabi.h>")), "cxxabi.h",
              "skip_host_code");
}

TEST_CASE_FIXTURE(Dialects, "a static member template may overload one that is not") {
  CHECK(value(R"(#include <type_traits>
    template <int n> struct Size {
      int given;
      template <int N = n> __device__ static std::enable_if_t<(N > 0), int> get() { return N; }
      template <int N = n, bool = (N > 1)> __device__ int other() const;
      template <int N = n>
      __device__ std::enable_if_t<(N < 0), int> get() const { return given; }
    };)",
              "Size<4>::get() * 10 + Size<-1>{2}.get()") == 42);
}
