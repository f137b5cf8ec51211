#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <vector_types.h>

#include <algorithm>
#include <random>

using namespace cukiln;

// The host's side of each struct.
// clang-format off
// NOLINTNEXTLINE(bugprone-reserved-identifier)
struct __half { std::uint16_t bits; };
namespace stale {
struct Cuda { float4* pos; __half* weights; float3 at; int n; float2 pair; float* plain; };
struct Dims { long count; int sizes[5]; };
struct Pasted { float* d_x; float* d_y; int n_0; int n_1; };
struct P { float gain; int n; };
struct Outer { int id; P one; P many[2]; };
struct Links { const P* to; Links* next; View<P> view; std::array<P, 2> array; float* data; };
struct Numbers { int count; float scale; double* wide; };
struct Loose { float at[3]; char pad[4]; std::uint64_t address; std::uint8_t rgba[4]; std::uint16_t half; bool on; void* any; };
struct Guarded { Guarded() = default; explicit Guarded(int value) : n(value) {} float gain = 0; int n = 0; };
struct Mixed { int a; char b; double c; short d; float e; long f; };
template <class T> struct Of { T first; int second; };
}  // namespace stale
// clang-format on

namespace {

constexpr const char* right_p = "struct P { float gain; int n; };";
constexpr const char* swapped_p = "struct P { int n; float gain; };";
constexpr const char* moved = "gain is at byte 0 on the host, but at byte 4 on the device";

struct Structs : test::Project {
  fake::State& driver = fake::reset();

  static std::string text(const std::string& types, const std::string& rest) {
    return "#include <cukiln/device/view.hpp>\nusing cukiln::View;\nnamespace stale {\n" + types +
           "\n}\nusing namespace stale;\n" + rest;
  }
  [[nodiscard]] Module module(const std::string& types, const std::string& rest,
                              CompileOptions with = {}) const {
    with.arch = "compute_90";
    return load(text(types, rest), with);
  }
  [[nodiscard]] Kernel taking(const std::string& types, const std::string& param) const {
    return module(types, "__global__ void k(" + param + " p) {}").kernel("k");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Structs, "a member that has moved is refused however the struct is passed") {
  using stale::P;
  const std::string kernels = R"(
__global__ void value(P p) {}
__global__ void pointer(const P*) {}
__global__ void reference(P&) {}
__global__ void view(const View<P>&) {}
__global__ void rows(View<P*>) {}
__global__ void table(P**) {}
__global__ void untyped(void*) {}
__device__ P one, many[3], *far;)";
  for (const bool is_right : {true, false}) {
    const Module code = module(is_right ? right_p : swapped_p, kernels);
    const auto expect = [&](const std::function<void()>& action) {
      is_right ? action() : test::check_throws<ArgumentError>(action, {moved, "rebuilding"});
    };
    Buffer<P> buffer(1);
    expect([&] { code.kernel("value").launch({}, P{}); });
    expect([&] { code.kernel("value").launch({}, P{}); });
    expect([&] { code.kernel("value").launch({}, baked(P{})); });
    expect([&] { code.kernel("pointer").launch({}, buffer.data()); });
    expect([&] { code.kernel("pointer").launch({}, Vector<P>(1)); });
    expect([&] { code.kernel("reference").launch({}, buffer); });
    expect([&] { code.kernel("view").launch({}, Vector<P>(1)); });
    expect([&] { code.kernel("rows").launch({}, Vector<Vector<P>>{{P{}}}); });
    expect([&] { code.kernel("table").launch({}, Buffer<P*>(1)); });
    expect([&] { (void)code.kernel<void(P)>("value"); });
    expect([&] { (void)code.kernel<void(View<P*>)>("rows"); });
    expect([&] { (void)code.variable<P>("one"); });
    expect([&] { (void)code.variable<P>("many"); });
    expect([&] { (void)code.variable<P*>("far"); });
    code.kernel("untyped").launch({}, buffer);
    code.kernel("pointer").launch({}, nullptr);
  }
  CHECK_ERROR(ArgumentError, taking(swapped_p, "P").launch({}, P{}),
              "cannot launch k(stale::P):\n  argument 1 (p): stale::P has other members",
              "n is at byte 4 on the host, but at byte 0 on the device");
}

TEST_CASE_FIXTURE(Structs, "structs within structs, arrays and behind members are compared") {
  const std::string outer = "struct Outer { int id; P one; P many[2]; };";
  taking(right_p + outer, "Outer").launch({}, stale::Outer{});
  CHECK_ERROR(ArgumentError, taking(swapped_p + outer, "Outer").launch({}, stale::Outer{}),
              "one.gain is at byte 0");

  const auto links = [&](const std::string& to, const std::string& view, const std::string& array,
                         const std::string& data) {
    const std::string types = std::string(right_p) +
                              "struct Q { int n; float gain; }; struct R { float gain; int n, m; };"
                              "struct Links { const " +
                              to + "* to; Links* next; View<" + view + "> view; std::array<" +
                              array + ", 2> array; " + data + "* data; };";
    load("#include <array>\n" + text(types, "__global__ void k(Links) {}"), {.arch = "compute_90"})
        .kernel("k")
        .launch({}, stale::Links{});
  };
  links("P", "P", "P", "float");
  CHECK_ERROR(ArgumentError, links("Q", "P", "P", "float"), "to->gain is at byte 0");
  CHECK_ERROR(ArgumentError, links("P", "Q", "P", "float"), "view->gain is at byte 0");
  CHECK_ERROR(ArgumentError, links("P", "P", "Q", "float"), "array[].gain is at byte 0");
  CHECK_ERROR(ArgumentError, links("R", "P", "P", "double"),
              "to[] is a struct of 8 bytes on the host, but a struct of 12 bytes",
              "data[] is a floating value of 4 bytes on the host, but a floating value of 8");
}

TEST_CASE_FIXTURE(Structs, "a member that is another kind or size of number is refused") {
  const auto launch = [&](const std::string& members) {
    taking("struct Half { short bits; }; enum E {}; struct Numbers { " + members + " };", "Numbers")
        .launch({}, stale::Numbers{});
  };
  CHECK_ERROR(ArgumentError, launch("float count; float scale; double* wide;"),
              "count is an integer of 4 bytes on the host, but a floating value of 4 bytes");
  CHECK_ERROR(ArgumentError, launch("short count; float scale; double* wide;"), "integer of 2");
  CHECK_ERROR(ArgumentError, launch("int count; Half scale; double* wide;"), "scale",
              "struct of 2");
  CHECK_ERROR(ArgumentError, launch("int count; E scale; double wide;"), "scale is", "a pointer");
  launch("unsigned count; volatile float scale; const double* __restrict__ wide;");
  launch("E count; const float scale; char* wide;");
}

TEST_CASE_FIXTURE(Structs, "members of CUDA's types are compared by their numbers") {
  const std::string right =
      "float4* pos; __half* weights; float3 at; int n; float2 pair; float* plain;";
  const auto launch = [&](const std::string& from, const std::string& to) {
    const std::string members = std::string(right).replace(right.find(from), from.size(), to);
    load("#include <cuda_bf16.h>\nnamespace stale { struct Cuda { " + members +
             " }; }\n__global__ void k(stale::Cuda) {}",
         {.arch = "compute_90"})
        .kernel("k")
        .launch({}, stale::Cuda{});
  };
  CHECK_ERROR(ArgumentError, launch("float4", "double2"), "pos->x is a floating value of 4");
  CHECK_ERROR(ArgumentError, launch("float4", "float3"), "pos[] is a struct of 16");
  CHECK_ERROR(ArgumentError, launch("__half", "__nv_bfloat16"), "a __half on the host");
  CHECK_ERROR(ArgumentError, launch("float3", "int3"), "at.x");
  CHECK_ERROR(ArgumentError, launch("float2", "double"), "pair is a floating value of 4");
  CHECK_ERROR(ArgumentError, launch("float* plain", "double2* plain"), "plain[]");
  launch("float4* pos; __half*", "float* pos; __half2*");
  launch("__half* weights; float3 at", "unsigned short* weights; float at[3]");
}

TEST_CASE_FIXTURE(Structs, "an array may not grow into the host's padding") {
  CHECK_ERROR(
      ArgumentError,
      taking("struct Dims { long count; int sizes[6]; };", "Dims").launch({}, stale::Dims{}),
      "sizes is an array of 20 bytes on the host, but of 24");
  taking("struct Dims { long count; int sizes[4], last; };", "Dims").launch({}, stale::Dims{});
}

TEST_CASE_FIXTURE(Structs, "members that are pasted or included are found") {
  const std::string macros =
      "#define AT(f) float* d_##f;\n#define COUNT(f) int f##_0; int f##_1;\n";
  taking(macros + "struct Pasted { AT(x) AT(y) COUNT(n) };", "Pasted").launch({}, stale::Pasted{});
  CHECK_ERROR(ArgumentError,
              taking(macros + "struct Pasted { COUNT(n) AT(y) AT(x) };", "Pasted")
                  .launch({}, stale::Pasted{}),
              "d_x is at byte 0", "n_1 is at byte 20");
  const Source source{.text = text("struct P {\n#include \"p.def\"\n};", "__global__ void k(P) {}"),
                      .headers = {{"p.def", "int n;\nfloat gain;\n"}}};
  CHECK_ERROR(ArgumentError, loader.load(source).kernel("k").launch({}, stale::P{}), moved);
}

TEST_CASE_FIXTURE(
    Structs, "managed variables are checked, and so are the typed kernels that a call chooses") {
  const Module code = module(swapped_p, R"(#define MANAGED __managed__
    __managed__ P plain; MANAGED P hidden[2]; __device__ __managed__ float number;
    __global__ void longer(P, int = 4) { number = plain.gain + hidden[1].gain; })");
  CHECK_ERROR(ArgumentError, code.variable<stale::P>("plain"), moved);
  CHECK_ERROR(ArgumentError, code.variable<stale::P>("hidden"), moved);
  CHECK_ERROR(ArgumentError, code.variable<int>("number"), "holds float");
  CHECK_ERROR(ArgumentError, code.kernel<void(stale::P)>("longer"), moved);
  const Module late = module("template <class T> struct Of { int second; T first; };",
                             "template <class T> __global__ void k(Of<T>*) {}");
  CHECK_ERROR(ArgumentError, late.kernel<void(stale::Of<float>*)>("k"), "first is at byte 0");
}

TEST_CASE_FIXTURE(Structs, "a struct may be spelled otherwise on the device") {
  for (const char* members : {
           "float3 at; int pad; float* address; unsigned rgba; struct { short x; } half; char on; "
           "int* any;",
           "float x, y, z, w; const void* address; uchar4 rgba; short half; bool on; long any;",
           "float at[4]; union { long address; double d; }; int rgba : 8; int : 0; private: int h; "
           "long z;",
       })
    taking(std::string("struct alignas(8) Loose {") + members + "};", "Loose*")
        .launch({}, Vector<stale::Loose>(1));
  for (const char* type : {
           "struct P { float a; int b; };",
           "struct P { float gain; private: int n; };",
           "struct B { float gain; }; struct P : B { int n; static int m; };",
           "union P { float gain; int both[2]; };",
           "struct P { float g; int m; __device__ int n() { return m; } typedef int gain; };",
           "struct Q { int n; float gain; }; struct P { float g; int m; static Q q; };",
       })
    taking(type, "P").launch({}, stale::P{});
  CHECK(driver.work.size() >= 9);
}

TEST_CASE_FIXTURE(Structs, "the device's members are found however the source declares them") {
  const std::string kernel = "__global__ void k(P p) {}";
  for (const auto& [types, rest] : std::initializer_list<std::pair<std::string, std::string>>{
           {"typedef struct { int n; float gain; } P;", kernel},
           {"struct P final { int n; float gain; };", kernel},
           {"#define NAME P\nstruct NAME { int n; float gain; };", kernel},
           {"class P { public: __device__ P() : n(0), gain{1} {} int n; float gain = 0; };",
            kernel},
           {"struct B { int n; }; struct P : B { union { float gain; int bits; }; };", kernel},
           {"#define FIELDS(X) X(int, n) X(float, gain)\n#define ONE(t, m) t m;\n"
            "struct P { FIELDS(ONE) };",
            kernel},
           {"#define DECLARE(name, body) struct name { body };\nDECLARE(P, int n; float gain;)",
            kernel},
           {"struct P { int n; float gain __attribute__((aligned(4))); };", kernel},
           {swapped_p, "using A = P; typedef A B; extern \"C\" __global__ void k(B p) {}"},
           {swapped_p, "#define MAKE(name) __global__ void name(P) {}\nMAKE(k)"},
           {swapped_p, kernel + "\n#if 0\n__global__ void absent(P) {}\n#endif"},
           {swapped_p, kernel + "\n#define n 1 +"},
           {swapped_p +
                std::string("template <class T> struct Never { static_assert(!sizeof(T), \"\"); };"
                            "struct W { Never<int>* to; struct { int u; } unnamed; private: struct "
                            "H { int u; }; public: H h; };"),
            kernel + "__global__ void other(W) {}"},
       }) {
    const std::string source = text(types, rest);
    INFO(source);
    CHECK_ERROR(ArgumentError,
                load(source, {.arch = "compute_90"}).kernel("k").launch({}, stale::P{}), moved);
  }
  for (const int standard : {11, 20}) {
    CHECK_ERROR(
        ArgumentError,
        module(swapped_p, kernel, {.standard = standard}).kernel("k").launch({}, stale::P{}),
        moved);
  }
  CHECK_ERROR(
      ArgumentError,
      module(swapped_p, kernel + "int main() { k<<<1, 1>>>(P()); }", {.skip_host_code = true})
          .kernel("k")
          .launch({}, stale::P{}),
      moved);
  const Module late = module("template <class T> struct Of { int second; T first; };",
                             "template <class T> __global__ void k(T) {}");
  CHECK_ERROR(ArgumentError, late.kernel("k<Of<float>>").launch({}, stale::Of<float>{}),
              "first is");
}

TEST_CASE_FIXTURE(Structs,
                  "a member that the compiler cannot look into costs only the comparison") {
  const Compiled compiled = compile_text(R"(
template <char N, class> struct Never { static_assert(N == 0, ""); };
struct P { Never<1, int>* to; __attribute__((deprecated)) int n; };
__global__ void k(P p, float) {})");
  CHECK(test::signatures(compiled) == std::vector<std::string>{"k(P, float)"});
  CHECK(compiled.log.empty());
}

TEST_CASE_FIXTURE(Structs, "of the orders of a struct's members, only the host's passes") {
  std::vector<std::string> members{"int a;",   "char b;",  "double c;",
                                   "short d;", "float e;", "long f;"};
  const std::vector<std::string> hosts = members;
  std::mt19937 random(15);
  for (int round = 0; round < 12; ++round, std::ranges::shuffle(members, random)) {
    std::string type = "struct Mixed {";
    for (const std::string& member : members) type += member;
    INFO(type);
    const Kernel kernel = taking(type + "};", "Mixed");
    if (members == hosts) {
      kernel.launch({}, stale::Mixed{});
    } else {
      CHECK_THROWS_AS(kernel.launch({}, stale::Mixed{}), ArgumentError);
    }
  }
}

TEST_CASE_FIXTURE(Structs, "a struct is compared however many come before it") {
  std::string types;
  std::string kernels;
  for (int i = 0; i < 140; ++i) {
    const std::string name = "A" + std::to_string(i);
    types += "struct " + name + " { int n; };";
    kernels.append("__global__ void a" + name).append("(" + name + ") {}");
  }
  const Module many = module(types + swapped_p, kernels + "__global__ void k(P*) {}");
  CHECK_ERROR(ArgumentError, many.kernel<void(stale::P*)>("k"), moved);
}

TEST_CASE_FIXTURE(Structs, "linked files and bundles carry the members") {
  write("main.cu", "__global__ void first() {}");
  write("k.cu", text(swapped_p, "__global__ void k(P) {}"));
  const Module linked = loader.load("main.cu", {.link = {"k.cu"}});
  CHECK_ERROR(ArgumentError, linked.kernel("k").launch({}, stale::P{}), moved);

  const test::Run packed = test::run(*this, "cukiln bundle k.cu --arch sm_90 -o k.bundle");
  REQUIRE_MESSAGE(packed.status == 0, packed.err);
  const Loader deployed({.search_paths = {root() / "nowhere"},
                         .cache_dir = root() / "other",
                         .cuda_home = root() / "no toolkit",
                         .bundles = {root() / "k.bundle"}});
  CHECK_ERROR(ArgumentError, deployed.load("k").kernel("k").launch({}, stale::P{}), moved);
}

TEST_CASE_FIXTURE(Structs, "a reload cannot move members under a host that has used them") {
  const auto edit = [&](const std::string& p, const std::string& guarded = "float gain; int n;") {
    write("k.cu", text(p + "struct Guarded {" + guarded + "};",
                       "__global__ void k(P) {} __global__ void g(Guarded*) {} __device__ P v;"));
  };
  edit(right_p);
  const Module code = loader.load("k", {.arch = "compute_90"});
  const Kernel kernel = code.kernel("k");

  SUBCASE("after a launch the old code stays") {
    kernel.launch({}, stale::P{});
    edit(swapped_p);
    CHECK_ERROR(ArgumentError, code.refresh(), "k.cu has changed a struct", "k(stale::P)", moved);
    kernel.launch({}, stale::P{});
    edit("struct P { float level; int n; };");
    CHECK(code.refresh());
    kernel.launch({}, stale::P{});
  }
  SUBCASE("a first launch is checked against the new code, and a mended file is taken") {
    edit(swapped_p);
    CHECK(code.refresh());
    CHECK_ERROR(ArgumentError, kernel.launch({}, stale::P{}), moved);
    edit(right_p);
    CHECK(code.refresh());
    kernel.launch({}, stale::P{});
  }
  SUBCASE("a variable counts as a use") {
    const Variable<stale::P> variable = code.variable<stale::P>("v");
    edit(swapped_p);
    CHECK_ERROR(ArgumentError, code.refresh(), "the variable v", moved);
  }
  SUBCASE("where the host's members cannot be seen, the old code stands for them") {
    code.kernel("g").launch({}, Vector<stale::Guarded>(1));
    edit(right_p, "int n; float gain;");
    CHECK_ERROR(ArgumentError, code.refresh(),
                "gain is at byte 0 in the old code, but at byte 4 in the new");
  }
  SUBCASE("a Watch reports it") {
    kernel.launch({}, stale::P{});
    std::atomic<bool> refused = false;
    const Watch watch(code, [&](const Error* failure) {
      if (failure && test::has(failure->what(), moved)) refused = true;
    });
    edit(swapped_p);
    CHECK(test::eventually([&] { return refused.load(); }));
    kernel.launch({}, stale::P{});
  }
}
