// baked(), with the real compiler. The fake driver keeps PTX, so what was folded can be read.

#include <cukiln/cukiln.h>

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"
#include "image/ptx.hpp"

using namespace cukiln;

struct Padded {
  char tag;
  int count;
};

namespace {

struct Baking : test::Project {
  fake::State& driver = fake::reset();
  Buffer<int> out{8};
  const CompileOptions ptx{.arch = "compute_90"};
  const std::string plain = "__global__ void k(int* out, int a, int b) { *out = a * 1000 + b; }";

  /// The code of the kernel that ran last.
  [[nodiscard]] std::string ran() const {
    const fake::Work& work = driver.work.back();
    const detail::Ptx code(work.image);
    return std::string(std::ranges::find(code.items(), work.name, &detail::PtxItem::name)->text);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Baking, "a baked value is a constant, and each has one variant") {
  const auto k = load(plain, ptx).kernel<void(int*, int, int)>("k");
  for (const long a : {5, 6, 5}) k.launch({.block = 64}, out, baked(a), baked(7));
  CHECK(test::has(ran(), ", 5007;"));
  k.launch({.block = 64}, out, baked(5), 7);
  CHECK(test::has(ran(), "_param_2]"));
  k.launch({.block = 64}, out, 5, 7);
  CHECK(test::has(ran(), "_param_1]"));
  k.launch({.block = 32}, out.data() + 1, baked(5), baked(7));

  const auto variants = k.variants();
  REQUIRE(variants.size() == 4);
  CHECK(variants[0].folded == std::vector<std::string>{"block = 64 x 1 x 1",
                                                       "out is a multiple of 16", "a = 5",
                                                       "b = 7"});
  CHECK(variants[0].launches == 2);
  CHECK(variants[3].folded == std::vector<std::string>{"block = 32 x 1 x 1", "a = 5", "b = 7"});
  CHECK_ERROR(ArgumentError, k.launch({}, out, baked(1LL << 40), 1), "does not fit");
  static_assert(!PassableAs<decltype(baked(1.5)), int>);
}

TEST_CASE_FIXTURE(Baking, "kernels are found however they are written") {
  write("kernel.h", "#define KERNEL static __global__\n#define BODY { *out = a * 1000 + b; }\n");
  for (const std::string_view head : {
           "extern \"C\" __global__ void __launch_bounds__(64) k(int* __restrict__ out, const int "
           "a, int b = int{2})",
           "namespace { __global__ void k(int out[], const __grid_constant__ int a,\r\n /* , */ "
           "int b)",
           "KERNEL void k(int* out, int a, int b)",
           "__global__ auto k(int* out, int a, int b) -> void",
           "struct a { using type = int; };\n__global__ void k(int* out, a::type a, int b)",
           "__global__ void k(int*, int, int); __device__ void k(int, int, int) {}\n__global__ "
           "void k(int* out, int a, int b)",
           "template <class A, class B> struct P { using T = B; };\n__global__ void k(int* out, "
           "P<char, int>::T a, int b)",
           "#define MAKE(name) __global__ void name(int* out, int a, int b) { *out = a * 1000 + b; "
           "}\nMAKE(j) MAKE(k)\nvoid f(int* out, int a, int b)",
       }) {
    INFO(head);
    const std::string tail = head.starts_with("namespace") ? "}" : "";
    const Kernel k = load(std::string("#include \"kernel.h\"\n")
                              .append(head)
                              .append("{ *out = a * 1000 + b; }")
                              .append(tail),
                          {.include_paths = {root()}, .arch = "compute_90"})
                         .kernel("k");
    k.launch({}, out, baked(-5), baked(7));
    CHECK(k.variants().at(0).failure == "");
    CHECK(test::has(ran(), ", -4993;"));
    CHECK(test::has(ran(), ".maxntid 64") == test::has(head, "bounds"));
  }
}

TEST_CASE_FIXTURE(Baking, "a kernel of a whole program is baked") {
  const Kernel k = load(plain + "\nint n; int main() { k<<<1, 1>>>(nullptr, n, n); }",
                        {.arch = "compute_90", .standard = 11, .skip_host_code = true})
                       .kernel("k");
  k.launch({}, out, baked(5), baked(7));
  CHECK(test::has(ran(), ", 5007;"));
}

TEST_CASE_FIXTURE(Baking, "instances, packs, structs and floating values are baked") {
  const Module module = load(R"(struct Padded { char tag; int count; };
    template <class... A> __global__ void sum(int* out, A... a) { *out = (a + ...); }
    __global__ void k(int* out, const Padded p, float x) { *out = x > 2 ? p.tag * 1000 + p.count : 0; }
    __global__ void k(int* out, double, char&) {})",
                             {.arch = "compute_90", .kernels = {"sum<int, short>"}});
  module.kernel("sum<int, short>").launch({}, out, baked(4000), baked(44));
  CHECK(test::has(ran(), ", 4044;"));
  module.kernel("sum<long>").launch({}, out, baked(4045));
  CHECK(test::has(ran(), ", 4045;"));

  const Kernel k = module.kernel<void(int*, Padded, float)>("k");
  for (const int garbage : {0, 0x55}) {
    Padded value;
    std::memset(&value, garbage, sizeof value);
    value.tag = 3;
    value.count = 9;
    k.launch({}, out, baked(value), baked(2.5));
  }
  CHECK(test::has(ran(), ", 3009;"));
  CHECK(k.variants().size() == 1);
}

TEST_CASE_FIXTURE(
    Baking, "a variant takes its module's variables, and trusts no static to keep its value") {
  const Kernel k = load(
                       "__device__ int total;\n__global__ void k(int* out, bool set) { static int "
                       "last = 3; if (set) last = *out; total += last; }",
                       ptx)
                       .kernel("k");
  k.launch({}, out, baked(false));
  test::check_has(ran(),
                  {"[__cukiln_shared+0]", "[__cukiln_shared+8]", "[%ck_shared0]", "[%ck_shared1]"});
  const Kernel assembled =
      load("__device__ int total;\n__global__ void k(int n) { total += n; }").kernel("k");
  assembled.launch({}, baked(1));
  CHECK(assembled.variants().at(0).launches == 1);
}

TEST_CASE_FIXTURE(Baking,
                  "where there can be no variant, the plain kernel runs and one warning says why") {
  write("made.ptx", compile_text(plain).image);
  write("other.cu", "");
  CompileOptions never = ptx;
  never.rebuild = Rebuild::never;
  std::ignore = Loader(options()).load(Source{.text = plain}, ptx);
  for (const auto& [module, why] : std::initializer_list<std::pair<Module, const char*>>{
           {loader.load("made.ptx"), "ready-made"},
           {load(plain, never), "never"},
           {load(plain, {.link = {"other"}, .lto = true}), "when it is linked"},
           {load(plain, {.flags = {"-G"}}), "debugger"},
           {load("__global__ void k(int* out, int a, int b) { float* x = (float*)out; "
                 "asm(\"mul.f32 %0, %0, %0; add.f32 %0, %0, %0;\" : \"+f\"(*x)); }",
                 ptx),
            "leaves the driver to choose"},
           {load("__global__ void k(int* out, int a, int) { ((void (**)(int))out)[0](a); }"),
            "pointers to functions"},
       }) {
    const std::string reason = why;
    INFO(reason);
    const test::LogCapture log;
    const Kernel k = module.kernel("k");
    for (const int a : {1, 2, 1}) k.launch({}, out, baked(a), 0);
    CHECK(log.count("runs with nothing baked") == 1);
    test::check_has(k.variants().at(0).failure, {why});
    CHECK(k.variants().at(0).launches == 0);
  }
  CHECK(driver.work.size() == 18);
}

TEST_CASE_FIXTURE(Baking, "a variant with too many registers for its block is not used") {
  const Kernel k = load(plain).kernel("k");
  std::ignore = k.native();
  driver.max_block_threads = 512;
  const test::LogCapture log;
  k.launch({.block = 1024}, out, baked(1), 2);
  CHECK(log.count("too many for a block of 1024") == 1);
  fake::reset();
}

TEST_CASE_FIXTURE(Baking, "many values cost a bounded number of compiles, and one warning") {
  const Kernel k = load(plain, ptx).kernel("k");
  const test::LogCapture log(LogLevel::info);
  for (int a = 0; a < 2000; ++a) k.launch({}, out, baked(a), 0);
  CHECK(k.variants().size() == 32);
  CHECK(log.count("compiling") == 1 + 2 * 32);
  CHECK(log.count("which is the limit") == 1);
}

TEST_CASE_FIXTURE(Baking, "variants are cached, and never from other text than their module") {
  write("size.h", "#define SIZE 1000");
  write("k.cu", "#include \"size.h\"\n__global__ void k(int* out, int a) { *out = a * SIZE; }");
  const Module module = loader.load("k", ptx);
  const Kernel k = module.kernel("k");
  k.launch({}, out, baked(5));
  const test::LogCapture log(LogLevel::info);
  Loader(options()).load("k", ptx).kernel("k").launch({}, out, baked(5));
  CHECK(log.count("compiling") == 0);

  write("size.h", "#define SIZE 2000");
  k.launch({}, out, baked(6));
  CHECK(test::has(ran(), ", 6000;"));
  REQUIRE(module.refresh());
  k.launch({}, out, baked(5));
  CHECK(test::has(ran(), ", 10000;"));
  CHECK(k.variants().size() == 1);
}

TEST_CASE_FIXTURE(Baking, "a bundle carries the variants that were used") {
  write("k.cu", plain);
  loader.load("k").kernel("k").launch({}, out, baked(5), baked(7));
  const test::Run packed =
      test::run(*this, "cukiln bundle k.cu --arch sm_90 --with-variants -o k.bundle");
  test::check_has(packed.out + packed.err, {"2 builds of variants"});
  const Loader shipped({.search_paths = {root() / "none"},
                        .cache_dir = root() / "empty",
                        .cuda_home = root(),
                        .bundles = {root() / "k.bundle"}});
  const test::LogCapture log;
  const Kernel k = shipped.load("k", ptx).kernel("k");
  k.launch({}, out, baked(5), baked(7));
  CHECK(test::has(ran(), ", 5007;"));
  k.launch({}, out, baked(6), baked(7));
  CHECK(log.count("NVRTC") == 1);
  CHECK(test::has(ran(), "_param_1]"));

  // With NVRTC, it needs neither that variant nor the source.
  const Kernel other = Loader({.search_paths = {root() / "none"},
                               .cache_dir = root() / "empty",
                               .bundles = {root() / "k.bundle"}})
                           .load("k")
                           .kernel("k");
  other.launch({}, out, baked(6), baked(7));
  CHECK(other.variants().at(0).launches == 1);
}

TEST_CASE_FIXTURE(Baking, "C bakes too") {
  const std::string path = write("k.cu", plain);
  const std::array<const char*, 2> flags{"-arch=compute_90", nullptr};
  cukiln_loader* from = nullptr;
  cukiln_module* module = nullptr;
  cukiln_kernel* k = nullptr;
  REQUIRE(cukiln_create_loader(nullptr, (root() / "cache").c_str(), &from) == CUKILN_OK);
  REQUIRE(cukiln_load(from, path.c_str(), flags.data(), &module) == CUKILN_OK);
  REQUIRE(cukiln_find_kernel(module, "k", &k) == CUKILN_OK);
  cukiln_config config{};
  config.grid[0] = config.block[0] = 1;
  std::array args{cukiln_pointer(out.data(), "int"), cukiln_baked(cukiln_int(5)),
                  cukiln_baked(cukiln_int(7))};
  CHECK(cukiln_launch(k, &config, args.data(), args.size()) == CUKILN_OK);
  CHECK(test::has(ran(), ", 5007;"));
  args[0] = cukiln_baked(args[0]);
  CHECK(cukiln_launch(k, &config, args.data(), args.size()) == CUKILN_ARGUMENT_ERROR);
  cukiln_destroy_kernel(k);
  cukiln_destroy_module(module);
  cukiln_destroy_loader(from);
}

TEST_CASE_FIXTURE(Baking, "macros may hide the parameters") {
  const Kernel k = load(
                       "#define TWO int* out, int a\ntemplate <class... B> __global__ void "
                       "k(TWO, int b, B... c) { *out = a * 1000 + b + (c + ...); }",
                       ptx)
                       .kernel("k<int>");
  k.launch({}, out, baked(5), baked(7), baked(1));
  CHECK(test::has(ran(), ", 5008;"));
}

TEST_CASE_FIXTURE(Baking, "a variant runs no copy constructor, and takes a constraint") {
  const Kernel k = load(R"(struct Padded {
      char tag; int count;
      Padded(const Padded& other) : tag(other.tag), count(other.count + 1) {}
    };
    template <class T> __global__ void k(int* out, Padded p, T a) requires (sizeof(T) == 4) { *out = p.count * 1000 + a; })",
                        {.arch = "compute_90", .standard = 20})
                       .kernel("k<int>");
  k.launch({}, out, baked(Padded{1, 5}), baked(7));
  CHECK(test::has(ran(), ", 5007;"));
}

TEST_CASE_FIXTURE(Baking, "a mutable member of a const variable is shared") {
  const Kernel k = load(
                       "struct Count { mutable int n; };\n__device__ const Count calls{};\n"
                       "__global__ void k(int by) { calls.n += by; }",
                       ptx)
                       .kernel("k");
  k.launch({}, baked(2));
  CHECK(test::has(ran(), "[%ck_shared0]"));
}

TEST_CASE_FIXTURE(Baking, "late instances share a static that one only writes and one only reads") {
  const Module module = load(R"(struct Other { static const int last = 1; static int none(); };
    __device__ __forceinline__ int& last() { static int last = 3; return last; }
    __device__ __forceinline__ int gain() { static int gain = 2; return gain; }
    __global__ void plain(int* out) { *out = gain(); }
    template <class T> __global__ void put(T x) { last() = x; }
    template <class T> __global__ void get(T* out) { *out = last() * gain(); })",
                             ptx);
  module.kernel("put<int>").launch({}, 1);
  CHECK(test::has(ran(), "[%ck_shared0]"));
  module.kernel("get<int>").launch({}, out);
  test::check_has(ran(), {"[%ck_shared0]", "[%ck_shared1]"});
}

TEST_CASE_FIXTURE(Baking,
                  "a variant's constant memory is filled from its module's before each launch") {
  const Module module = load(
      "__constant__ int gain; __constant__ const int table[2] = {1, 2};\n"
      "__global__ void k(int* out, int a) { *out = a * gain + table[threadIdx.x]; }",
      ptx);
  const Stream stream;
  module.kernel("k").launch({.stream = stream}, out, baked(5));
  test::check_has(ran(), {"ld.const.u32"});
  CHECK(driver.count("copy") == 1);
  CHECK(driver.work.at(driver.work.size() - 2).stream == stream.native());
  module.kernel("k").launch({.stream = stream, .programmatic = true}, out, baked(5));
  module.kernel("k").launch({}, out, baked(5));
  CHECK(module.kernel("k").variants().at(0).launches == 1);

  // A copy would have another address.
  load("__constant__ int gain; __global__ void k(const int** out, int a) { out[a] = &gain; }", ptx)
      .kernel("k")
      .launch({}, nullptr, baked(5));
  test::check_has(ran(), {"%ck_shared0"});
}

TEST_CASE_FIXTURE(Baking, "a kernel of a linked module has variants") {
  write("other.cu", R"(#include <cstdio>
    __device__ float total; static __device__ __noinline__ float own(float x) { return x * x + 3; }
    __device__ float curve(float x, float y) { if (x < 0) printf("other"); total += y; return __expf(y) * own(x) + y; })");
  const Kernel k = load(R"(#include <cstdio>
    extern __device__ float total; __device__ float curve(float, float);
    static __device__ __noinline__ float own(float x) { return x * 2 + 1; }
    __global__ void k(float* out, float x) { if (x > 9) printf("main"); *out = curve(x, 2) * own(*out) + total * __logf(curve(1, x)); })",
                        {.link = {"other"}})
                       .kernel("k");
  k.launch({}, nullptr, baked(0.5));
  CHECK(k.variants().at(0).failure == "");
  CHECK(k.variants().at(0).launches == 1);
}

TEST_CASE_FIXTURE(Baking, "the program's own capture records a kernel that reads its arguments") {
  const Kernel k = load(plain, ptx).kernel("k");
  const Stream stream;
  cuStreamBeginCapture(stream.native(), CU_STREAM_CAPTURE_MODE_RELAXED);
  k.launch({.stream = stream}, out, baked(5), 7);
  CUgraph graph = nullptr;
  cuStreamEndCapture(stream.native(), &graph);
  cuGraphDestroy(graph);
  CHECK(test::has(ran(), "_param_1]"));
}
