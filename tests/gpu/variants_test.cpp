#include "harness/support.hpp"
#include "support/text.hpp"

#include <random>
#include <thread>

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
  LoaderOptions with = options();
  with.specialise = true;
  const Loader plain(options());
  const Loader automatic(with);
  const char* const seeds = std::getenv("VARIANT_SEEDS");
  const auto first = static_cast<unsigned>(detail::leading_number(seeds ? seeds : "0"));
  for (unsigned seed = first; seed < first + 6; ++seed) {
    INFO(seed);
    std::mt19937 random(seed);
    const Source source{.text = random_kernel(random)};
    const CompileOptions exact{.flags = {"--fmad=false"}};
    const std::array modules{plain.load(source, exact), automatic.load(source, exact)};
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
    for (int launch = 0; launch < 900; ++launch) {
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
      std::this_thread::sleep_for(
          std::chrono::milliseconds(2));  // so that variants arrive meanwhile
    }
    CHECK(modules[0].variable<unsigned>("calls").get() ==
          modules[1].variable<unsigned>("calls").get());
    std::uint64_t served = 0;
    for (const VariantInfo& variant : modules[1].kernel("k").variants()) served += variant.launches;
    CHECK(served >= 4);
    MESSAGE("variants ran " << served << " of 900 launches");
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
