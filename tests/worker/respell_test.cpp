// What NVRTC lacks or reads otherwise. Each value is the one that nvcc 13.0 gives.

#include "harness/cases.hpp"

#include <cstdarg>
#include <ctime>

using namespace cukiln;

namespace {

struct Meaning : test::Cases {
  [[nodiscard]] double of(const std::string& before, const std::string& expression,
                          const CompileOptions& with = {}) const {
    return test::stored_constant(
        compile_text(before + "\n__global__ void k(double* o) { *o = " + expression + "; }", with));
  }
  /// Of a function with that body.
  [[nodiscard]] double returned(const std::string& before, const std::string& body) const {
    return of(before + "\n__device__ double f() { " + body + " }", "f()");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Meaning, "a designator leaves the rest of the file in its own standard") {
  const std::string size = "struct Size { int n; }; constexpr Size one{.n = 1};\n";
  CHECK(of(size + "struct H { int v; constexpr operator int() const { return v; }"
                  "constexpr bool operator==(int) const { return false; } };",
           "(3 == H{3}) + 10 * sizeof(u8\"a\"[0] + 0L)") == 81);
  CHECK(of(size + "struct B { B() = default; int a; char b; }; struct D : B { char c; };",
           "sizeof(D)") == 12);
}

TEST_CASE_FIXTURE(Meaning, "designators are matched to their members") {
  const std::string types =
      "struct B { int z; }; struct P : B { int a = 7; float b; int c[2]; int d = 9; };"
      "struct Q { int b, a; }; struct R { int a, b; }; union U { float f; int i; };"
      "__device__ int pick(Q q) { return q.b; } __device__ int pick(int) { return -1; }";
  CHECK(returned(types, "P p{.c = {1, 2}}; return p.a * 100 + p.c[1] * 10 + p.d + p.b;") == 729);
  CHECK(returned(types, "Q q = {.a = 3}; R r = R{.a{4}}; return q.a * 10 + r.a + q.b + r.b;") ==
        34);
  CHECK(returned(types, "U u = {.i = 0x40000000}; return u.f + U{.f = 1}.f;") == 3);
  CHECK(returned(types, "float4 v = {.y = 2, .w = 3}; return v.x + v.y * v.w;") == 6);
  CHECK(returned(types, "return pick({.b = 5, .a = 6});") == 5);
  CHECK(returned("struct I { int width, pad, height; };",
                 "cudaExtent e{.width = 1, .height = 4}; return e.height;") == 4);
  CHECK(of("struct Size { int w, h; }; struct Stride { int pad, w; };"
           "template <class Size> __device__ int f() { Size o{.w = 5}; return o.w; }",
           "f<Stride>()") == 5);
  CHECK(of("union U { float f; unsigned u; }; __device__ const U v = {.u = 5};", "v.u") == 5);
}

TEST_CASE_FIXTURE(Meaning, "what only C++20 has is taken where nothing else can change by that") {
  const std::string types =
      "struct E {}; struct S { int a = 1, b = a, c; }; struct N { [[no_unique_address]] E e; int "
      "a; };";
  const std::string unstable = "struct B { B() = default; int a; };";
  CHECK(returned(types, "return S{.a = 2, .c = 3}.b * 10 + sizeof(N);") == 24);
  CHECK(returned("", "return []<class T>(T x) { return x; }(3);") == 3);
  CHECK_ERROR(CompileError, returned(types + unstable, "return S{.a = 2, .c = 3}.b;"), "text.cu(2)",
              "-std=c++20");
  CHECK_ERROR(CompileError, of(types + unstable, "sizeof(N)", {.flags = {"-w"}}),
              "no_unique_address", "-std=c++20");
}

TEST_CASE_FIXTURE(Meaning, "statement expressions") {
  CHECK(
      returned("#define TWICE(x) ({ int x_ = (x); if (x_ < 0) { x_ = -x_; } x_ + x_; })",
               "int n = 0; ({ for (int i = 0; i < 3; ++i) ++n; }); return TWICE(-n++) * 10 + n;") ==
      64);
  CHECK(returned("#define MAX(a, b) ({ __typeof__(a) a_ = (a); __typeof__(b) b_ = (b); a_ > b_ ? "
                 "a_ : b_; })",
                 "return MAX(1, MAX(4.5, 2));") == 4.5);
  CHECK(
      returned(
          "", "({ int unused = 2; }); return ({ auto f = [](int x) { return x + 1; }; f(2); });") ==
      3);
  CHECK_ERROR(CompileError, returned("", "int n = ({ if (true) return 1; 2; }); return n + 1;"),
              "return");
}

TEST_CASE_FIXTURE(Meaning, "layouts that NVRTC has otherwise") {
  CHECK(of("#pragma pack(push, 8)\nstruct G { unsigned a : 20, b : 20, c : 20; char last; "
           "};\n#pragma pack(pop)",
           "offsetof(G, last) * 100 + sizeof(G)") == 812);
  CHECK(of("#pragma pack(4)\nstruct G { char c; alignas(4) short s; };", "sizeof(G)") == 8);
  CHECK_ERROR(CompileError,
              of("#pragma pack(2)\nstruct G { char c; alignas(8) short s; };", "sizeof(G)"),
              "otherwise for the host");
  CHECK(of("struct alignas(16) T { __align__(16) short a __align__(4); } __attribute__((packed, "
           "aligned(32)));",
           "sizeof(T)") == 32);
  CHECK(of("#include <atomic>\nstruct F { std::atomic<bool> done; char code; std::atomic_flag "
           "flag; double t; };",
           "offsetof(F, code) * 100 + sizeof(F)") == 116);
  CHECK(of("#include <cstdarg>\nstruct V { std::va_list l; int x; };", "sizeof(V)") ==
        sizeof(std::va_list) + 8);
  CHECK(of("#define ALIGN(n) __align__(n)\nstruct ALIGN(4) S { char a; double b; };"
           "struct R { char a; ALIGN(2) float4 b; };",
           "sizeof(S) * 100 + sizeof(R)") == 1632);
  CHECK(returned("struct P { short kind; double samples[]; }; struct Q { char c; char data[0]; };",
                 "P p; Q q; return (char*)&p.samples[1] - (char*)&p + 100 * (q.data - &q.c) + 1000 "
                 "* sizeof p;") == 8116);
}

TEST_CASE_FIXTURE(Meaning, "a trailing array is an array, or an error") {
  CHECK(returned("#include <array>\nstruct M { char n; float data[]; __device__ float* at(int i) { "
                 "return &data[i]; } };",
                 "M m; return (char*)m.at(1) - (char*)&m.data + 10 * __alignof__(m.data);") == 44);
  CHECK_ERROR(CompileError,
              returned("struct M { int n; char data[0]; };", "M m; return sizeof m.data;"),
              "text.cu(2)");
  CHECK_ERROR(CompileError, of("struct N { char n; int& r; char tail[]; };", "1"), "text.cu(1)");
}

TEST_CASE_FIXTURE(Meaning, "a parameter may be an array of size 0") {
  CHECK(returned("constexpr int first[] = {4}; template <class T> struct Row { __device__ static T "
                 "at(const T all[0], int rows[0][2], int more = first[0]) { return all[1] + sizeof "
                 "*rows + more; } };",
                 "int all[] = {1, 30}; return Row<int>::at(all, nullptr);") == 42);
}

TEST_CASE_FIXTURE(Meaning, "a static member is a constant through this") {
  CHECK(of(R"(template <class T> struct Base { static constexpr bool wide = sizeof(T) > 2; };
template <class T> struct S : Base<T> {
  char pad[3];
  __device__ int f() const { if constexpr (not this->wide && sizeof this->pad == 3) return 1; else return 2; }
};)",
           "S<int>().f() * 10 + S<char>().f()") == 21);
}

TEST_CASE_FIXTURE(Meaning, "the traits of pointers and allocators give their types") {
  CHECK(of(R"(#include <memory>
#include <type_traits>
template <class T> struct Handle { using difference_type = short; };
template <class T, int> struct Pool {
  using value_type = T;
  using pointer = Handle<T>;
  template <class U> struct rebind { using other = Pool<U, 0>; };
};
using Own = std::allocator_traits<Pool<int, 1>>;
using Usual = std::allocator_traits<std::allocator<int>>;
static_assert(std::is_same_v<Own::const_pointer, Handle<const int>>);
static_assert(std::is_same_v<Own::rebind_traits<char>::allocator_type, Pool<char, 0>>);
static_assert(std::is_same_v<Usual::rebind_alloc<char>, std::allocator<char>>);
static_assert(std::is_same_v<std::pointer_traits<Handle<long>>::element_type, long>);)",
           "sizeof(Own::size_type) * 10 + sizeof(Usual::size_type)") == 28);
}

TEST_CASE_FIXTURE(Meaning, "a host operator counts where it is not evaluated") {
  CHECK(of("struct A {}; struct W { W(A) {} }; W operator+(W a, W) { return a; }\n"
           "template <class T, class = void> struct Adds { static constexpr int n = 1; };\n"
           "template <class T> struct Adds<T, decltype(void(T{} + T{}))> { static constexpr int n "
           "= 2; };",
           "Adds<A>::n", {.skip_host_code = true}) == 2);
}

TEST_CASE_FIXTURE(Meaning, "the standard library is the host's") {
  CHECK(of("#include <atomic>\n#include <utility>\nusing std::pair;",
           "std::is_copy_assignable_v<pair<const int, int>> + 2 * "
           "std::is_nothrow_move_assignable_v<pair<int, int>> +"
           "4 * ((pair(1, 2.) <=> pair(1, 3.)) < 0) + sizeof(std::atomic_uint64_t)",
           {.standard = 20}) == 14);
  CHECK(of("#include <ctime>", "sizeof(tm) * 100 + offsetof(std::tm, tm_zone)") ==
        sizeof(std::tm) * 100 + offsetof(std::tm, tm_zone));
  CHECK(of("#include <limits>", "std::numeric_limits<long double>::digits") ==
        std::numeric_limits<long double>::digits);
  CHECK(of("#include <type_traits>",
           "1 + std::is_integral<__int128>::value + std::is_signed_v<__int128>") == 1);
  const std::string kinds =
      "#include <optional>\n#include <utility>\n#include <cuda/std/optional>\n#include "
      "<cuda/std/utility>\n"
      "template <class T> struct Kind { enum { v = 1 }; };\n";
  CHECK(of(kinds +
               "template <class A, class B> struct Kind<cuda::std::pair<A, B>> { enum { v = 2 }; };"
               "using P = std::pair<int, int>;",
           "Kind<P>::v + 10 * std::is_trivially_copyable_v<P>") == 1);
  CHECK_ERROR(
      CompileError,
      of(kinds + "template <class A> struct Kind<cuda::std::optional<A>> { enum { v = 2 }; };",
         "Kind<std::optional<int>>::v"),
      "one type here, and two under nvcc");
  CHECK(of("#include <vector>\nusing namespace std;", "get<1>(tuple<int, int>(1, 2))") == 2);
  CHECK(of("struct V { int a; float b; auto operator<=>(const V&) const = default; };",
           "(V{1, 2} < V{1, 3}) + 2 * std::is_gt(2 <=> 1)", {.standard = 20}) == 3);
  CHECK(of("template <class T> __device__ T pow(T, int) { return 7; }",
           "pow(2.f, 3) + pow(2., 3)") == 14);
  CHECK(of("struct D {}; __device__ D pow(D, int);", "sizeof(pow(2.f, 3))") == 8);
}

TEST_CASE_FIXTURE(Meaning, "macros of the host") {
  const std::string macros = "#define STR(x) #x\n#define TEXT(x) STR(x)\n#define CAT(a, b) a##b\n";
  CHECK(of(macros, "sizeof(STR(__GNUC__))") == 9);
  CHECK_ERROR(CompileError, of(macros, "sizeof(TEXT(CAT(__GN, UC__)))"), "write it out");
  const std::string is_os = "#define IS(os) __##os##__\n";
  CHECK_ERROR(CompileError, of(is_os + "#if IS(linux)\n#endif", "1"), "write its name out");
  CHECK(of(is_os + "#if 0\n#if IS(linux)\n#endif\n#endif", "1") == 1);
  CHECK(of("#define CALL(f, ...) f(2 __VA_OPT__(,) __VA_ARGS__)", "CALL(int) + CALL(max, 5)") == 7);
  CHECK(of("#if __has_include(<ext/numeric_traits.h>) && !__has_include(<ext/none>)\n#define V "
           "2\n#endif",
           "V") == 2);
}

TEST_CASE_FIXTURE(Meaning, "an edited source keeps its literals, pragmas and lines") {
  const CompileOptions edited{.skip_host_code = true};
  CHECK(of("constexpr char text[] = R\"x(a\\\n\"b)x\";\nconstexpr int line = __LINE__;",
           "sizeof text * 1000 + text[2] * 10 + line", edited) == 6103);
  CHECK(
      of("#undef NULL\nconstexpr int NULL = 4;\n_Pragma(\"pack(1)\") struct S { char a; int b; };",
         "NULL * sizeof(S)", edited) == 20);
  CHECK_ERROR(
      CompileError,
      of("#define LONG_NAME(x) (x + x)\n\n__device__ int f() { return LONG_NAME(1) + typo; }", "1",
         edited),
      "text.cu(3): error",
      "  __device__ int f() { return LONG_NAME(1) + typo; }\n"
      "                                             ^");
}

TEST_CASE_FIXTURE(Meaning, "headers are found through CPATH") {
  write("site/site_limits.h", "#define CELLS 77");
  write("other/site_limits.h", "#define CELLS 78");
  const auto file =
      write("k.cu", "#include <site_limits.h>\n__global__ void k(int* o) { *o = CELLS; }");
  for (const auto& [folder, value] : {std::pair("site", 77), std::pair("other", 78)}) {
    const test::Environment path("CPATH", (root() / folder).c_str());
    CHECK(test::stored_constant(Loader(options()).compile(file, {.arch = "compute_90"})) == value);
  }
  CHECK_ERROR(CompileError, compile(file), "site_limits.h");
}

TEST_CASE_FIXTURE(Meaning, "the headers of PyTorch are refused at once") {
  write("include/torch/extension.h", "#pragma once\n#include <nothing>");
  CHECK_ERROR(CompileError,
              of("#include <torch/extension.h>", "1",
                 {.include_paths = {root() / "include"}, .skip_host_code = true}),
              "plain pointers");
}
