// skip_host_code, with the real compiler.

#include "harness/cases.hpp"

#include <map>

using namespace cukiln;

namespace {

struct Skipping : test::Cases {
  Compiled skip(const std::string& text, CompileOptions with = {}) const {
    with.skip_host_code = true;
    return compile_text(text, with);
  }
  [[nodiscard]] double value(const std::string& before, const std::string& expression) const {
    return test::stored_constant(skip(before + "\n__global__ void k(double* o) { *o = " +
                                      expression + "; }\nint main() { k<<<1, 1>>>(nullptr); }"));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Skipping, "each probe gives nvcc's constant, or is refused as by nvcc") {
  int count = 0;
  for (const auto& file : test::fs::directory_iterator(folder("host-code-probes"))) {
    const std::string name = file.path().stem();
    const std::string text = test::read(file);
    INFO(name);
    ++count;
    if (text.starts_with("// nvcc refuses")) {
      CHECK_ERROR(CompileError, skip(text), "text.cu(");
    } else {
      const double expected = std::stod(text.substr(text.find("s ") + 2));
      CHECK(test::stored_constant(skip(text)) == doctest::Approx(expected));
    }
  }
  CHECK(count == 33);
}

TEST_CASE_FIXTURE(Skipping, "an error in host code names the option, and no other does") {
  for (const char* name : {"host-explicit", "host-launcher"}) {
    CHECK_ERROR(CompileError, compile_case(name), "skip_host_code");
    CHECK(compile(folder(name) / "kernel.cu", {.skip_host_code = true}).kernels.at(0).name == "k");
  }
  write("util.h", "#include <sys/mman.h>\n");
  CHECK_ERROR(CompileError, compile_text("#include \"util.h\""), "skip_host_code");
  CHECK_ERROR(CompileError, load("int main() { throw 1; }"), "skip_host_code");
  try {
    compile_text("__global__ void k() { typo; }\nint main() {}");
    FAIL("it compiled");
  } catch (const CompileError& error) {
    CHECK(!test::has(error.what(), "skip_host_code"));
  }
}

TEST_CASE_FIXTURE(Skipping, "diagnostics keep their lines, and are about device code only") {
  write("host.h",
        "\xEF\xBB\xBF#include <iostream>\r\nvoid show() {\r\n  std::cout << 1;\r\n}\r\n"
        "__device__ int f() { int unused; return WORD; }\r\n");
  const std::string text =
      "#include \"host.h\"\nstatic void k(int) { show(); }\n"
      "__global__ void k(int* o) { *o = f(); }";
  const Compiled compiled = skip(text, {.defines = {{"WORD", 1}}});
  REQUIRE(compiled.diagnostics.size() == 1);
  CHECK(compiled.diagnostics[0].line == 5);
  CHECK(test::signatures(compiled) == std::vector<std::string>{"k(int*)"});
  CHECK_ERROR(CompileError, skip(text), "host.h(5): error: identifier \"WORD\"");
}

TEST_CASE_FIXTURE(Skipping, "the cache goes by the files as they are written") {
  write("host.h", "void f() { throw 1; }");
  const std::string text = "#include \"host.h\"\n__global__ void k() {}";
  CHECK(!skip(text).cached);
  CHECK(skip(text).cached);
  CHECK_THROWS_AS(compile_text(text), CompileError);
  write("host.h", "void f() { throw 2; }");
  CHECK(skip(text).reason == "host.h changed");
}

TEST_CASE_FIXTURE(Skipping, "an edit to host code or a comment compiles no device code") {
  const std::string kernel = "__global__ void k(int* o) {\n  int unused;\n  *o = 1;\n}\n";
  const test::LogCapture log(LogLevel::debug);
  const Compiled first = skip("void f() { throw 1; }\n" + kernel);
  const Compiled second =
      skip("// A comment.\nstruct H {};\nvoid f() {\n  throw H();\n}\n" + kernel);
  CHECK(log.count("is as before") == 1);
  CHECK(second.image == first.image);
  CHECK(first.diagnostics.at(0).line == 3);
  CHECK(second.diagnostics.at(0).line == 7);
  CHECK(test::stored_constant(skip("__global__ void k(int* o) {\n  int unused;\n  *o = 2;\n}\n")) ==
        2);
  // Lines are part of these.
  const std::string line =
      "#if __CUDACC_VER_MAJOR__ < 13\n#define __builtin_LINE() __LINE__\n#endif\n"
      "__global__ void k(int* o) { *o = __builtin_LINE(); }";
  CHECK(test::stored_constant(skip(line)) + 1 == test::stored_constant(skip("\n" + line)));
  CHECK(skip(kernel, {.flags = {"-lineinfo"}}).image !=
        skip("\n" + kernel, {.flags = {"-lineinfo"}}).image);
  CHECK(log.count("is as before") == 1);
}

TEST_CASE_FIXTURE(Skipping,
                  "templates that only host code instantiates are listed, and can be had") {
  write("t.cu", R"(struct Tag { int a[3]; };
constexpr int tile = 16; const int rows = 2 * tile;
template <class T> __global__ void fill(T* x) {}
int main() { fill<Tag><<<1, 1>>>(nullptr); })");
  CHECK(compile("t", {.skip_host_code = true}).templates == std::vector<std::string>{"fill"});
  const Module module = loader.load("t", {.skip_host_code = true});
  Buffer<short> shorts(1);
  CHECK_NOTHROW(module.kernel("fill").launch({}, shorts));
  CHECK(module.kernel("fill<Tag>").info().params.at(0).type == "Tag*");
  CHECK(module.constant<int>("rows") == 32);
  test::check_has(test::run(*this, "cukiln compile t.cu --arch sm_90 --skip-host-code").out,
                  {"--kernel 'fill<...>'"});
}

TEST_CASE_FIXTURE(Skipping, "the command writes out the text as compiled, also after an error") {
  write("src/k.cu", "#include \"../h.h\"\n__global__ void k() { typo; }\nint main() {}\n");
  write("h.h", "void f();\n");
  const std::string command =
      "cukiln compile src/k.cu --arch sm_90 --skip-host-code --as-compiled ";
  CHECK(test::run(*this, command + "out").status == 1);
  CHECK(test::read(root() / "out/src/k.cu").ends_with("{ typo; }\n"));
  CHECK(test::read(root() / "out/h.h") == "\n");
  CHECK(test::run(*this, command + ".").status == 2);
  CHECK(test::read(root() / "h.h") == "void f();\n");
}

TEST_CASE_FIXTURE(Skipping, "what the compiler refuses in host code goes too") {
  CHECK(value("struct S { int a; void save(Unknown&); };", "sizeof(S)") == 4);
  CHECK(value("using namespace std::literals;\nstatic_assert(sizeof(Unknown) > 0);", "1") == 1);
  CHECK(value("int f(); const int n = f(); __device__ int g(int n) { return n; }", "g(2)") == 2);
  CHECK(value("struct _Z {}; int n; __device__ int g(int n) { return n; }", "g(2)") == 2);
  CHECK(value("const float a = 4; const float b = 1 / a, c = 2 * b;", "c") == 0.5);
  CHECK(value("__device__ void f(cudaGraphConditionalHandle h) { cudaGraphSetConditional(h, 1); }",
              "1") == 1);
  CHECK(value("#define NAME(x) x\nvoid NAME(f)() { throw 1; }", "3") == 3);
  CHECK(value("#ifndef __linux__\n#error\n#endif\nextern \"C\" {\n#include <stdio.h>\n}", "4") ==
        4);
}

TEST_CASE_FIXTURE(Skipping, "declarations that are easily misread") {
  write("colours.def", "green, blue, red");
  CHECK(value("const int red = 5; namespace a { enum Colour {\n#include \"colours.def\"\n}; const "
              "int n = red; }",
              "a::n") == 2);
  CHECK(value("template <bool> struct E { using T = int; }; template <int N> char f(long);"
              "template <int N, typename E<N >= 4>::T = 0, class U = int> long f(int);",
              "sizeof(f<4>(0))") == 8);
  CHECK(value("const int n = 1; namespace a { const int m = 1 < 2, (n) = 2; const int v = n; }",
              "a::v") == 2);
  CHECK(value("namespace c { float t[4]; }", "sizeof(c::t)") == 16);
  CHECK(value("namespace c { double x; }\n#define SIZE sizeof c::x", "SIZE + __alignof__(c::x)") ==
        16);
  CHECK(value("const int *p = nullptr, n = 16;", "n") == 16);
  CHECK(value("int n; template <class> constexpr int f() { return 1; } template <int&> constexpr "
              "int f() { return 2; }",
              "f<n>()") == 2);
  CHECK(value("using R = float; template <class, class, int> constexpr int f() { return 0; } "
              "namespace a { int t = f<int, R, 3>(); constexpr int v = R(9); }",
              "a::v") == 9);
  CHECK(value("typedef const int cint; cint n = 4;", "n") == 4);
  CHECK(value("struct bitostream {}; long operator<<(bitostream, int);",
              "sizeof(bitostream() << 1)") == 8);
  CHECK(value("#include <type_traits>\nstruct S {}; void swap(S&, S&) = delete;",
              "std::is_swappable<S>::value + 1") == 1);
  CHECK(value("struct V { float x; V() {} }; __constant__ V c;", "sizeof c") == 4);
  CHECK(value("struct P { int n; P() { n = 1; } } params;", "sizeof(P)") == 4);
  CHECK(value("struct B { __device__ virtual int f() { return 3; } virtual void g() { "
              "printf(\"x\"); } };",
              "B().f()") == 3);
  CHECK(value("template <class T> void run(T) { throw 1; }\n#define FOR(T) template void "
              "run<T>(T);\nFOR(int)",
              "1") == 1);
  CHECK(value("#if A\nvoid f() {\n#endif\n#if !A\nvoid f() {\n#endif\nthrow 1; }", "1") == 1);
  CHECK(value("namespace a { const int n = 2; } using namespace std::literals; using namespace a;",
              "n") == 2);
  CHECK(skip("__attribute__((global)) void k() {}").kernels.size() == 1);
}

TEST_CASE_FIXTURE(Skipping, "a method may be defined outside its class, and never be called") {
  CHECK(value(R"(namespace n {
struct S {
  __device__ int used() const;
  __device__ int idle();
  struct Inner { __device__ static void idle_too(); };
};
}
__device__ int n::S::used() const { return 7; }
__device__ int n::S::idle() { return 1; }
using n::S;
__device__ void S::Inner::idle_too() {})",
              "S().used()") == 7);
}

TEST_CASE_FIXTURE(Skipping, "a class that is left out takes its methods with it") {
  CHECK(value(R"(#include <fstream>
template <class T> struct S { std::ofstream log; __device__ static void set(T*, S*); };
template <class T> __device__ void S<T>::set(T* p, S*) { *p = 1; })",
              "3") == 3);
}

TEST_CASE_FIXTURE(Skipping, "a file included within a declaration shares its fate") {
  write("values.inc", "1, n");
  write("body.inc", "int local = 1; throw local;");
  CHECK(value("const int n = 5; constexpr int a[] = {\n#include \"values.inc\"\n}; constexpr int b "
              "= a[1];\n"
              "void host() {\n#include \"body.inc\"\n}",
              "b") == 5);
}

TEST_CASE_FIXTURE(Skipping, "library headers that need a host compiler") {
  CHECK(value("#include <cuda_runtime.h>\n#include <curand.h>\n#include <thrust/device_vector.h>\n"
              "#include <cuda_fp16.h>\n#include <fcntl.h>\nthrust::device_vector<int> v;",
              "sizeof(__half) + sizeof(curandStatus_t)") == 6);
  CHECK(value("#include <Eigen/Core>", "sizeof(Eigen::Vector3f)") == 12);
}

TEST_CASE_FIXTURE(Skipping, "where the result is in doubt, the file and line are given") {
  // If an NVRTC ever has this macro, skipping a use of it will change the later values.
  CHECK_ERROR(CompileError, value("int f() { return __COUNTER__; }", "__COUNTER__"), "text.cu(2)",
              "__COUNTER__");
  CHECK_ERROR(CompileError, value("\nstatic int g = 5;", "g"), "text.cu(3): error",
              "text.cu(2): note: g is a host variable");
  CHECK_ERROR(CompileError,
              value("float t[16]; template <class T> __device__ int n(T&) { return 1; }", "n(t)"),
              "host variable");
  CHECK_ERROR(CompileError, value("\nint f() { return 1; }", "f()"), "text.cu(2)", "__device__");
  CHECK_ERROR(CompileError, value("struct S { virtual void f(Unknown); };", "sizeof(S)"),
              "text.cu(1)");
  CHECK_ERROR(CompileError, value("static_assert(sizeof(int) == 2);", "1"), "assertion failed");
  CHECK_ERROR(CompileError, value("#include \"config.h\"", "1"), "text.cu(1)", "config.h",
              "include_paths", "#ifndef __CUDACC_RTC__");
}

TEST_CASE_FIXTURE(Skipping, "a host library that comes with a project loses only what fails") {
  write("text.h", R"(#include <string_view>
    #define TEXT_BEGIN namespace text { inline namespace v2 {
    #define TEXT_END } }
    TEXT_BEGIN
    constexpr int width = 80;
    struct Line { std::string_view chars; };
    constexpr bool operator==(Line a, Line b) { return a.chars == b.chars; }
    namespace literals { constexpr Line operator""_l(const char* s, size_t n) { return {{s, n}}; } }
    TEXT_END
    #define NON_NULL(...) __attribute__((nonnull(__VA_ARGS__)))
    NON_NULL(1) inline text::Line operator""_t(const char* s, size_t n) { return {{s, n}}; }
    template <> struct std::hash<text::Line> { size_t operator()(text::Line) const; };)");
  const std::string before = "#include \"text.h\"\nconstexpr int size = 3;\n";
  CHECK(value(before + "using namespace text::literals; using Line = text::Line;\n"
                       "struct S { int n[size]; void show(const Line&); };",
              "sizeof(S)") == 12);
  CHECK(value(before, "text::width") == 80);
  CHECK_ERROR(CompileError, value(before, "sizeof(text::Line)"), "text.h(6): error",
              "so Line is left out");
  // Without its name, the outer one would be found.
  CHECK_ERROR(CompileError,
              value(before + "struct Line {}; namespace text { constexpr int n = sizeof(Line); }",
                    "text::n"),
              "text.h(6)");
}

TEST_CASE_FIXTURE(Skipping, "host code that has nothing left to run") {
  CHECK(value("static int seed() { return rand(); }\n"
              "struct S { int n = 2; static int pick() { return seed(); } int m = seed(); };",
              "sizeof(S)") == 8);
  const std::string traits =
      "#include <cuda_fp16.h>\nstruct T { static inline const __half one = 1.0;\nstatic const int "
      "n "
      "= 4; };";
  CHECK(value(traits, "T::n") == 4);
  CHECK_ERROR(CompileError, value(traits, "float(T::one)"), "host variable");
}

TEST_CASE_FIXTURE(Skipping, "instantiations by nested macros, and a body for each branch") {
  CHECK(value(R"(template <class T> void run(T n) { throw n; }
    #define ONE(T) template void run(T);
    #define BOTH ONE(char) ONE(short)
    #define EACH(F) F(int) F(float)
    BOTH
    EACH(ONE)
    struct S {
      int n;
      int f()
    #ifndef QUIET
      { throw 1; }
    #else
      { throw 2; }
    #endif
      int m;
    };)",
              "sizeof(S)") == 8);
}

TEST_CASE_FIXTURE(Skipping, "a constexpr function that fails goes alone, if nothing names it") {
  const std::string before = R"(#include <cstdio>
    namespace util {
    constexpr bool is_loud(Unknown s) { return s == "debug"; }
    constexpr bool is_quiet() { return !is_loud(""); }
    constexpr int block = 256;
    })";
  CHECK(value(before, "util::block") == 256);
  CHECK_ERROR(CompileError, value(before, "util::is_quiet()"), "text.cu(3)");
}

TEST_CASE_FIXTURE(Skipping, "a class of the host lends its types and constants, but not its size") {
  const std::string before = R"(#include <fstream>
    #include <thrust/device_vector.h>
    template <class T> struct Grid { std::ofstream file; enum { rank = sizeof(T) }; };
    class Solver {
      std::ofstream log, errors;
      thrust::device_vector<float> values;
    public:
      Solver(const Solver&);
      struct Params { int n[3]; };
      static constexpr int lanes = 4;
      __device__ static int twice(int n) { return 2 * n; }
      __device__ static int size() { return sizeof(Solver); }
      __device__ static int part() { return sizeof values; }
      using Self = Solver;
      int last;
    };
    void run(Solver& solver) {})";
  CHECK(value(before,
              "Solver::twice(Solver::lanes) + sizeof(Solver::Params) + Grid<short>::rank") == 22);
  for (const char* use :
       {"sizeof(Solver)", "Solver::size()", "Solver::part()", "sizeof(Solver::Self)",
        "sizeof(Grid<int>)", "sizeof(Grid<int>::file)", "sizeof(struct Solver)"}) {
    INFO(use);
    CHECK_ERROR(CompileError, value(before, use), "text.cu(");
  }
}

TEST_CASE_FIXTURE(Skipping, "what device code may use does not go with a class that fails") {
  write("util.h", R"(#include <cstdio>
    namespace util {
    struct Line { Unknown chars; };
    constexpr bool operator==(Line, Line) { return true; }
    template <class T> constexpr bool is_small = sizeof(T) <= 4;
    template <class T> struct Format;
    using Index = int;
    using Text = Line;
    constexpr int lanes(int) { return 32; }
    })");
  const std::string before =
      "#include \"util.h\"\n#include <type_traits>\n"
      "template <class T, class = void> struct Tile { static constexpr int n = 1; };\n";
  const std::string four = " { static constexpr int n = 4; };";
  for (const char* head : {"template <class T> struct Tile<T, std::enable_if_t<util::is_small<T>>>",
                           "template <> struct Tile<util::Index>"}) {
    CHECK(value(std::string(before).append(head).append(four), "Tile<int>::n") == 4);
  }
  for (const char* head :
       {"template <class T> struct Tile<T, std::enable_if_t<!std::is_same_v<T, util::Line>>>",
        "template <> struct Tile<int> : util::Line"}) {
    INFO(head);
    CHECK_ERROR(CompileError, value(std::string(before).append(head).append(four), "Tile<int>::n"),
                "text.cu(4)", "so Line is left out");
  }
  for (const char* other : {"constexpr int f(int, util::Line = {}) { return 2; }",
                            "constexpr int f(const util::Line&) { return 2; }",
                            "util::Line f(int);", "long f(pid_type);"}) {
    INFO(other);
    CHECK_ERROR(CompileError,
                value(before + other + "\nconstexpr char f(long) { return 1; }", "sizeof(f(0))"),
                "text.cu(4)");
  }
  CHECK(value(before + "template <> struct Tile<::util::Text>" + four +
                  "template <class T> struct util::Format<Tile<T>> {};"
                  "constexpr int g(const util::Line&, int) { return 2; }"
                  "constexpr int f(long) { return 1; }",
              "Tile<int>::n + f(0)") == 2);
  for (const char* namesake : {"namespace gpu { namespace util { struct Line {}; } }",
                               "namespace gpu::util { struct Line {}; }"}) {
    CHECK(value(std::string(before)
                    .append(namesake)
                    .append("template <> struct Tile<gpu::util::Line>")
                    .append(four),
                "Tile<gpu::util::Line>::n") == 4);
  }
  CHECK(value(before + "constexpr int lanes(long) { return 1; }\nnamespace u = util; namespace v = "
                       "u; using namespace v;",
              "lanes(0)") == 32);
}

TEST_CASE_FIXTURE(Skipping, "a hash for the host's containers, and macros that make host code") {
  CHECK(
      value(
          "#include <unordered_set>\nstruct Cell { int x; };\n"
          "template <> struct std::hash<Cell> { size_t operator()(Cell c) const { return c.x; } };",
          "sizeof(Cell)") == 4);
  const std::string macros = R"(int enlist(void (*)());
    #define FLAG(n) int flag_##n = 1; static int seen_##n = enlist([] {})
    #define TEST(n) static void n(); static int test_##n = enlist(n); static void n()
    #define CASE(n) void case_##n()
    #define SIZE(n) const int n = 2; static int size_##n = enlist([] {})
    __global__ void k(double*);
  )";
  CHECK(value(macros + "FLAG(runs);\nTEST(one) { k<<<1, 1>>>(0); }\nCASE(two) { throw 1; }", "3") ==
        3);
  CHECK(value(macros + "const int n = 1;\nnamespace a { SIZE(n); const int m = n; }", "a::m") == 2);
}
