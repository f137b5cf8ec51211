#include "driver/api.hpp"
#include "driver/stream.hpp"
#include "harness/support.hpp"
#include "support/text.hpp"

#include <random>

using namespace cukiln;

struct Extents {
  short small;
  bool flag;
  int sizes[3];
  const float* weights;
};

namespace {

std::string random_expression(std::mt19937& random, int depth) {
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(std::data(choices)[random() % choices.size()]);
  };
  if (depth == 0)
    return pick({"a", "b", "c", "i", "e.small", "e.flag", "e.sizes[i % 3]", "e.sizes[1]",
                 "blockDim.x", "on", "sum", "held"});
  // Unsigned, so that nothing is undefined.
  std::string text = pick({"(U(@) + @)", "(U(@) * @)", "(U(@) / (U(@) % 1000 + 1))",
                           "(U(@) % (U(@) | 1))", "(long(@) >> (U(@) & 31))",
                           "(long(@) < long(@) ? U(@) : U(@))", "(int(@) / 16)", "(int(@) % 32)"});
  for (auto at = text.find('@'); at != std::string::npos; at = text.find('@'))
    text.replace(at, 1, random_expression(random, depth - 1));
  return text;
}

std::string random_kernel(std::mt19937& random) {
  const auto any = [&] { return random_expression(random, 2); };
  return fmt::format(R"(using U = unsigned long;
    struct Extents {{ short small; bool flag; int sizes[3]; const float* weights; }};
    __device__ unsigned calls;
    __global__ void k(float* out, const float* in, int a, long b, unsigned c, bool on, float x, const Extents e) {{
      static unsigned kept[1024];
      for (const long start = clock64(); clock64() - start < 3'000'000;) {{}}  // so that it earns variants
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      const unsigned held = kept[i];
      U sum = held;
      float value = x;
      for (int j = 0; j < (c & 7); ++j) {{ sum += {}; value = value * x + in[(4 * i + j) % 4096] * e.weights[U({}) % 64]; }}
      if (on) kept[i] = {};
      for (int j = 0; j < 4; ++j) out[4 * i + j] = in[4 * i + j] * value + (U({}) & 0xffff);
      atomicAdd(&calls, unsigned(sum));
    }})",
                     any(), any(), any(), any());
}

}  // namespace

TEST_CASE_FIXTURE(test::Scratch, "random kernels and arguments give the plain kernel's bits") {
  LoaderOptions without = options();
  without.specialise = false;
  const Loader plain(without);
  const Loader automatic(options());
  const char* const seeds = std::getenv("VARIANT_SEEDS");
  const auto first = static_cast<unsigned>(detail::leading_number(seeds ? seeds : "0"));
  for (unsigned seed = first; seed < first + 3; ++seed) {
    INFO(seed);
    std::mt19937 random(seed);
    const Source source{.text = random_kernel(random)};
    const std::array modules{plain.load(source), automatic.load(source)};
    std::vector<float> values(4200);
    for (float& value : values) value = static_cast<float>(random() % 2001) / 1000 - 1;
    const Buffer<float> in(values);
    std::array outs{Buffer<float>(values), Buffer<float>(values)};
    const auto any = [&](auto... choices) {
      return std::array{choices...}.at(random() % sizeof...(choices));
    };

    int a = 48;
    long b = 0;
    unsigned c = 3;
    bool on = true;
    std::size_t shift = 0;
    Extents e{-3, true, {4, 16, 7}, in.data()};
    const auto has_raced = [&] {
      return std::ranges::any_of(modules[1].kernel("k").variants(), [](const VariantInfo& one) {
        return !one.baked && one.launches > 20;
      });
    };
    for (int launch = 0; launch < 900 || !has_raced(); ++launch) {
      REQUIRE(launch < 9000);
      // The same changes come round again, to meet the variants that they caused.
      if (launch % 150 == 0) random.seed(seed);
      b += seed % 2 == 0 ? 16 : 0;
      if (random() % 120 == 0) a = any(48, -48, 7, INT32_MIN);
      if (random() % 150 == 0) b = any(0L, -1L, 1L << 40, 5L);
      if (random() % 120 == 0) c = any(3U, 0xffffffffU, 16U);
      if (random() % 120 == 0) on = !on;
      if (random() % 150 == 0) shift = any(0U, 0U, 1U, 4U);
      if (random() % 150 == 0) e.sizes[random() % 3] = any(1, -5, 64);
      const LaunchConfig config{.grid = 4, .block = seed % 3 == 0 && launch % 2 == 0 ? 128 : 256};
      modules[0].kernel("k").launch(config, outs[0].data() + shift, in.data() + shift, a, b, c, on,
                                    0.75, e);
      const Kernel k = modules[1].kernel("k");
      if (launch % 225 == 0) {
        k.launch(config, outs[1].data() + shift, in.data() + shift, baked(a), baked(b), baked(c),
                 baked(on), baked(0.75), baked(e));
      } else {
        k.launch(config, outs[1].data() + shift, in.data() + shift, a, b, c, on, 0.75, e);
      }
      REQUIRE(std::memcmp(outs[0].download().data(), outs[1].download().data(),
                          values.size() * sizeof(float)) == 0);
      const Buffer<char> freed_to_let_variants_load(1);
    }
    CHECK(modules[0].variable<unsigned>("calls").get() ==
          modules[1].variable<unsigned>("calls").get());
  }
}

TEST_CASE_FIXTURE(test::Project, "variants and late instances share all kinds of variable") {
  const Module module = load(R"(
    __device__ int total = 1; __managed__ int managed; __constant__ int gain[2] = {1, 2};
    namespace { __device__ int hidden; }
    __device__ int* const to_total = &total;
    __device__ int& counter() { static int count; return count; }
    template <class T> __device__ int& own() { static int count; return count; }
    __global__ void k(int* out, int n) { *to_total += n; managed += n; *out = (hidden += n) + ++counter(); }
    template <int N> __global__ void late(int* out, int n) { total += gain[*out & 1] * n; *out = ++own<int>() * N + ++counter(); })");
  Vector<int> out{0};
  const Kernel k = module.kernel("k");
  k.launch({}, out, 10);
  k.launch({}, out, baked(20));
  k.launch({}, out, 30);
  CHECK(k.variants().at(0).launches == 1);
  CHECK(out[0] == 63);
  CHECK(module.variable<int>("managed").get() == 60);
  module.variable<int>("gain").upload(std::vector{100, 200});
  module.kernel("late<10>").launch({}, out, 1);
  CHECK(out[0] == 14);
  module.kernel("late<100>").launch({}, out, 1);
  CHECK(out[0] == 205);
  CHECK(module.variable<int>("total").get() == 361);
}

TEST_CASE_FIXTURE(test::Project, "a constant has one address, and a large array one copy") {
  const Module module = load(R"(
    __device__ const int none = -1; __constant__ const int table[2] = {1, 2}; __device__ int grid[1 << 20];
    __global__ void mark(const int** p, int n) { p[0] = &none; grid[n] += 1; }
    template <int N> __global__ void late(const int** p) { p[0] = &none, p[1] = table; grid[N] += 1; }
    __global__ void test(const int** p, int* out) { *out = (p[0] == &none) + 10 * (p[1] == table) + 100 * grid[7]; })");
  Buffer<const int*> places(std::vector<const int*>(2));
  Vector<int> out{0};
  module.kernel("mark").launch({}, places, baked(7));
  module.kernel("test").launch({}, places, out);
  CHECK(out[0] == 101);
  CHECK(module.kernel("mark").variants().at(0).launches == 1);
  module.kernel("late<7>").launch({}, places);
  module.kernel("test").launch({}, places, out);
  CHECK(out[0] == 211);
}

TEST_CASE_FIXTURE(test::Project,
                  "a variant is baked within a graph, and keeps the kernel's attributes") {
  const Module module = load(R"(__device__ int total;
    #if __CUDA_ARCH__ >= 900
    __cluster_dims__(2)
    #endif
    __global__ void __launch_bounds__(128) k(const __grid_constant__ int n) {
      extern __shared__ int room[];
      room[15000] = n;
      __syncthreads();
      atomicAdd(&total, room[15000]);
    })");
  const Kernel k = module.kernel("k");
  const Graph graph([&](StreamView stream) {
    k.launch(cover(200, {.block = 128, .shared_bytes = 61000, .stream = stream}), baked(3));
  });
  graph.launch();
  graph.launch();
  CHECK(module.variable<int>("total").get() == 2 * 256 * 3);
  CHECK(k.variants().at(0).launches == 1);
}

TEST_CASE_FIXTURE(test::Project,
                  "a variant sees each write to constant memory, however it is made") {
  const Module module = load(R"(
    __constant__ float gain[3]; __constant__ char flag; __constant__ double bias = 1; __device__ float cells[2] = {5, 7};
    __constant__ const float* const cell = cells;
    __global__ void k(float* out, int n) { for (int i = 0; i < n; ++i) *out += gain[i] * cell[flag] + float(bias); })");
  const Kernel k = module.kernel("k");
  const Stream stream;
  Buffer<float> out(1);
  const Graph graph([&](StreamView recorded) { k.launch({.stream = recorded}, out, baked(3)); });
  const auto result = [&](bool replays) {
    fill_async(out, 0.F, stream);
    replays ? graph.launch(stream) : k.launch({.stream = stream}, out, baked(3));
    return out.download(stream)[0];
  };
  module.variable<float>("gain").upload(std::vector{1.F, 2.F, 3.F});
  CHECK(result(false) == 33);
  module.variable<char>("flag").set(1);
  CHECK(result(true) == 45);
  const double bias = 10;
  detail::upload({module.variable<double>("bias").data(), 1, sizeof bias}, &bias, 1, nullptr);
  CHECK(result(false) == 72);
  CHECK(k.variants().at(0).launches == 2);
}

TEST_CASE_FIXTURE(test::Project, "a variant of a linked kernel leaves its bytes") {
  write(
      "other.cu",
      R"(__device__ float total = 2; static __device__ __noinline__ float own(float x) { return x * x + 3; }
    __device__ float curve(float x, float y) { return __sinf(y) * own(x) + y * total; }
    __device__ float product(float x, float y) { return x * y; })");
  const Kernel k =
      load(
          R"(extern __device__ float total; __device__ float curve(float, float), product(float, float);
    static __device__ __noinline__ float own(float x) { return x * 2.1f + 1; }
    __global__ void k(float* out, float x) {
      const float t = threadIdx.x / 7.f;
      out[threadIdx.x] = curve(t, 2.3f) * own(t) + total * __logf(curve(1, x)) + (product(t, x) - 9.1f);
    })",
          {.link = {"other"}})
          .kernel("k");
  Buffer<float> plain(256);
  Buffer<float> folded(256);
  for (const float x : {0.37F, 1.9F, 2.71F}) {
    k.launch({.block = 256}, plain, x);
    k.launch({.block = 256}, folded, baked(x));
    CHECK(plain.download() == folded.download());
    CHECK(k.variants().back().launches == 1);
  }
}

TEST_CASE_FIXTURE(test::Project,
                  "variants come and race beside a persistent kernel and a capture") {
  const Module module = load(R"(
    __global__ void wait(volatile int* flag, int* gave_up) { for (const long start = clock64(); !*flag;) if (clock64() - start > 60'000'000'000) { *gave_up = 1; return; } }
    __global__ void done(volatile int* flag) { *flag = 1; }
    __global__ void work(float* out, int n, int parts) { float x = *out; for (int i = 0; i < n; ++i) x = x * 0.5f + i % parts; *out = x; })");
  const Kernel work = module.kernel("work");
  Buffer<int> flag(std::vector{0});
  Buffer<int> gave_up(std::vector{0});
  Buffer<float> out(std::vector{0.F});
  const Stream waiting;
  const Stream working;
  const auto works_until = [&](VariantInfo::Stage stage) {
    fill_async(flag, 0, waiting);
    module.kernel("wait").launch({.stream = waiting}, flag, gave_up);
    // As another thread of the program would, with the mode in which most calls ruin it.
    const detail::Resource captured = detail::create_stream(detail::cu::stream_non_blocking);
    REQUIRE(detail::driver().capture_begin(captured.get<CUstream_st>(), 0) == 0);
    CHECK(test::eventually([&] {
      work.launch({.stream = working}, out, 200'000, 8);
      working.synchronize();
      const std::vector<VariantInfo> all = work.variants();
      return !all.empty() && all[0].stage == stage;
    }));
    CUgraph_st* graph = nullptr;
    CHECK(detail::driver().capture_end(captured.get<CUstream_st>(), &graph) == 0);
    detail::driver().graph_destroy(graph);
    module.kernel("done").launch({.stream = working}, flag);
    CHECK(gave_up.download()[0] == 0);
  };
  // The driver loads each kernel at its first use, and waits then.
  for (const char* name : {"wait", "done", "work"}) std::ignore = module.kernel(name).attributes();
  works_until(VariantInfo::Stage::waiting);
  CHECK(test::eventually(
      [&] { return Buffer<char>(1), work.variants()[0].stage == VariantInfo::Stage::racing; }));
  works_until(VariantInfo::Stage::settled);
  CHECK(work.variants()[0].speedup > 1);
}
