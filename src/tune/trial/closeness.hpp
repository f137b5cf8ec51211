// Whether two numbers count as the same. The host and the device run the same text.
#pragma once

#include <cmath>

namespace cukiln::detail::tuning {

#define CUKILN_AND_AS_TEXT(...) \
  __VA_ARGS__                   \
  constexpr const char* closeness_source = #__VA_ARGS__;

// clang-format off
CUKILN_AND_AS_TEXT(
inline unsigned long long bits_at(const unsigned char* at, unsigned bytes) {
  unsigned long long bits = 0;
  for (unsigned i = 0; i < bytes; ++i) bits |= static_cast<unsigned long long>(at[i]) << 8 * i;
  return bits;
}

inline double floating_value(unsigned long long bits, unsigned bytes, unsigned exponent_bits) {
  const int fraction_bits = static_cast<int>(8 * bytes - 1 - exponent_bits);
  const int top = (1 << exponent_bits) - 1;
  const int exponent = static_cast<int>(bits >> fraction_bits) & top;
  const unsigned long long one = 1ULL << fraction_bits;
  const unsigned long long fraction = bits & (one - 1);
  const double size =
      exponent == top ? static_cast<double>(fraction != 0 ? NAN : INFINITY)
                      : ldexp(static_cast<double>(exponent != 0 ? fraction | one : fraction << 1),
                              exponent - top / 2 - fraction_bits);
  return bits >> (8 * bytes - 1) != 0 ? -size : size;
}

inline bool is_close(const unsigned char* got, const unsigned char* wanted, unsigned bytes,
                     unsigned exponent_bits, double tolerance, double slack) {
  const unsigned long long got_bits = bits_at(got, bytes);
  const unsigned long long wanted_bits = bits_at(wanted, bytes);
  if (got_bits == wanted_bits || exponent_bits == 0) return got_bits == wanted_bits;
  const double x = floating_value(got_bits, bytes, exponent_bits);
  const double r = floating_value(wanted_bits, bytes, exponent_bits);
  if (!std::isfinite(x) || !std::isfinite(r)) return std::isnan(x) && std::isnan(r);
  return fabs(x - r) <= tolerance * fabs(r) + slack;
}
)
// clang-format on

#undef CUKILN_AND_AS_TEXT

/// The tuner's own kernels, which follow that text. One keeps the stream busy while the host queues
/// what is to be timed. The other adds 1 to `passed` for each chunk in which a field is close.
constexpr const char* helpers_source = R"(
extern "C" __global__ void cukiln_hold(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}

extern "C" __global__ void cukiln_screen(const unsigned char* got, const unsigned char* wanted,
                                         size_t elements, size_t size, size_t chunk, size_t offset,
                                         size_t count, unsigned bytes, unsigned exponent_bits,
                                         double tolerance, double slack, unsigned* passed) {
  const size_t first = blockIdx.x * chunk;
  const unsigned all = min(elements - first, chunk) * count, each = count;
  bool passes = true;
  for (unsigned i = threadIdx.x; passes && i < all; i += blockDim.x) {
    const size_t at = (first + i / each) * size + offset + i % each * bytes;
    passes = is_close(got + at, wanted + at, bytes, exponent_bits, tolerance, slack);
  }
  if (__syncthreads_and(passes) && threadIdx.x == 0) ++passed[blockIdx.x];
}
)";

}  // namespace cukiln::detail::tuning
