// Seeded kernels, run plain and with all values baked, on values at the edges of their types.
// EXACT_KERNELS sets how many, and EXACT_SEED the first seed.

#include "harness/support.hpp"
#include "support/text.hpp"

#include <bit>
#include <limits>
#include <random>

using namespace cukiln;

namespace {

/// In a form, each capital after a @ stands for an expression: Float, Double, or Unsigned.
class RandomKernel {
public:
  explicit RandomKernel(std::mt19937& random) : random_(random) {}

  std::string text() {
    std::string rows;
    for (int row = 0; row < 8; ++row) {
      rows += expand(pick({"put(@F);", "put(@F);", "put(@D);", "put(@U);",
                           "LOOP x = @F * in[i + j] + @F; put(x);",
                           "LOOP own[j] = @F; put(own[@U % 8] * own[m & 7] - x);",
                           "if (@F > @F) u = @U; else y = @D; put(u + y);",
                           "room[i] = @F; sync(); put(room[@U % 128] * @F); sync();",
                           "atomicAdd(out + 1024, @U); put(u);",
                           "put(float(__half(@F) * __half(@F) + __half(@F)));"}),
                     3) +
              "\n";
    }
    return R"(#include <cuda_fp16.h>
      #define LOOP for (int j = 0; j < (n & 7); ++j)
      #define sync __syncthreads
      __device__ __noinline__ float called(float v) { return __sinf(v) * v + 1; }
      __global__ void k(unsigned long long* out, const float* __restrict__ in, int n, unsigned m, long l, float a, float b, double d) {
        __shared__ float room[128];
        const unsigned i = threadIdx.x;
        float x = in[i], own[8] = {};
        double y = in[i + 1] / 3.0;
        unsigned u = i * 2654435761u;
        // Which NaN an instruction gives is not defined.
        auto put = [at = out + i](double v) mutable { *at = v != v ? 1 : __double_as_longlong(v); at += 128; };
        )" +
           rows + "}";
  }

private:
  std::string pick(std::initializer_list<const char*> choices) {
    return std::data(choices)[random_() % choices.size()];
  }

  std::string form(char type, bool is_leaf) {
    if (is_leaf) {
      return type == 'F'
                 ? pick({"x", "x", "a", "a", "b", "in[i + 2]", "0.3f", "0.f", "1.f", "float(n)"})
             : type == 'D' ? pick({"y", "d", "double(l)", "0.1"})
                           : pick({"u", "i", "m", "unsigned(n)", "blockDim.x", "unsigned(l >> 7)"});
    }
    if (type == 'F') {
      return pick({"(@F * @F + @F)",  "(@F * @F - @F * @F)", "(@F - @F * @F)",
                   "(@F + @F)",       "(@F * @F)",           "(@F / @F)",
                   "(1 / @F)",        "sqrtf(@F)",           "rsqrtf(@F)",
                   "expf(@F)",        "__expf(@F)",          "logf(@F)",
                   "sinf(@F)",        "__cosf(@F)",          "powf(@F, @F)",
                   "tanhf(@F)",       "fminf(@F, @F)",       "fmaxf(@F, @F)",
                   "fabsf(@F)",       "floorf(@F)",          "__fdividef(@F, @F)",
                   "__saturatef(@F)", "float(@D)",           "float(@U)",
                   "called(@F)",      "(@F < @F ? @F : @F)"});
    }
    if (type == 'D')
      return pick({"(@D * @D + @D)", "(@D - @D * @D)", "(@D / @D)", "sqrt(@D)", "rsqrt(@D)",
                   "exp(@D)", "pow(@D, @D)", "double(@F)"});
    return pick({"(@U + @U)", "(@U * @U)", "(@U / (@U | 1))", "(@U % (@U | 2))",
                 "unsigned(int(@U) / int(@U & 0xfff0 | 1))", "(@U << (@U & 63))",
                 "(@U >> (@U & 32))", "unsigned(int(@U) >> (@U & 33))", "__umulhi(@U, @U)",
                 "unsigned(__popc(@U))", "unsigned(__clz(@U))", "min(@U, @U)",
                 "unsigned(short(@U))", "unsigned(@F)", "unsigned(int(@F))",
                 "unsigned(long(@D) >> 20)", "unsigned(@F != @F)"});
  }

  std::string expand(std::string text, int depth) {
    for (auto at = text.find('@'); at != std::string::npos; at = text.find('@')) {
      text.replace(at, 2, expand(form(text[at + 1], depth == 0 || random_() % 4 == 0), depth - 1));
    }
    return random_() % 8 == 0 && depth == 3
               ? "x += __shfl_xor_sync(~0u, x, m & 31) * a; u ^= __ballot_sync(~0u, x > b); " + text
               : text;
  }

  std::mt19937& random_;
};

/// Gives how many of its launches ran a variant.
std::uint64_t compare_with_plain(const test::Project& project, unsigned seed) {
  std::mt19937 random(seed);
  const std::string text = RandomKernel(random).text();
  INFO("seed ", seed, "\n", text);
  const Kernel k = project.load(text, {.fast_math = seed % 3 == 0}).kernel("k");
  const auto any = [&](auto... choices) {
    return std::array{choices...}.at(random() % sizeof...(choices));
  };
  const auto any_float = [&] {
    using Limits = std::numeric_limits<float>;
    return random() % 3 != 0 ? static_cast<float>(random() % 20001) / 3001 - 2
                             : any(0.F, -0.F, 1.F, -1.F, 2.F, 1e-40F, 3e20F, Limits::max(),
                                   Limits::infinity(), Limits::quiet_NaN());
  };
  std::vector<float> values(160);
  std::ranges::generate(values, any_float);
  const Buffer<float> in(values);
  for (int round = 0; round < 3; ++round) {
    const int n = any(0, 3, 5, -1, 48, INT32_MIN);
    const unsigned m = any(0U, 1U, 32U, 33U, 1000U, ~0U);
    const long l = any(0L, -1L, 12345L, 1L << 40);
    const float a = any_float();
    const float b = any_float();
    const double d = any_float() / any(1.0, 3.0);
    INFO(n, " ", m, " ", l, " ", a, " ", b, " ", d);
    Buffer<unsigned long long> plain(std::vector<unsigned long long>(1025));
    Buffer<unsigned long long> folded(plain.download());
    k.launch({.block = 128}, plain, in, n, m, l, a, b, d);
    k.launch({.block = 128}, folded, in, baked(n), baked(m), baked(l), baked(a), baked(b),
             baked(d));
    const auto right = plain.download();
    const auto got = folded.download();
    const auto first = std::ranges::mismatch(right, got);
    CHECK_MESSAGE(
        first.in1 == right.end(),
        fmt::format("row {}: {} for {}", (first.in1 - right.begin()) / 128,
                    std::bit_cast<double>(*first.in2), std::bit_cast<double>(*first.in1)));
  }
  std::uint64_t served = 0;
  for (const VariantInfo& variant : k.variants()) served += variant.launches;
  return served;
}

}  // namespace

TEST_CASE_FIXTURE(test::Project, "a variant leaves the plain kernel's bytes") {
  const auto setting = [](const char* name, const char* usual) {
    return static_cast<unsigned>(
        detail::leading_number(std::getenv(name) ? std::getenv(name) : usual));
  };
  const unsigned count = setting("EXACT_KERNELS", "8");
  std::uint64_t served = 0;
  for (unsigned i = 0; i < count; ++i)
    served += compare_with_plain(*this, setting("EXACT_SEED", "0") + i);
  CHECK(served >= count);
  MESSAGE("variants ran " << served << " of " << 3 * count << " launches");
}
