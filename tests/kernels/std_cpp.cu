#if LIBCUDACXX_FIRST
#include "libcudacxx.cuh"
#endif
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <complex>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <memory>
#include <new>
#include <numeric>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#if __cplusplus >= 202002L
#include <concepts>
#include <numbers>
#include <span>
static_assert(std::integral<int> && std::numbers::pi > 3 && std::span<int, 2>::extent == 2);
#endif

#include "expect.cuh"
#include "libcudacxx.cuh"

struct Fixed {
  int raw;
};
template <>
struct std::numeric_limits<Fixed> {
  static constexpr Fixed max() { return {99}; }
};
namespace std {
template <>
struct hash<Fixed> {};
}  // namespace std

static_assert(std::numeric_limits<const Fixed>::max().raw == 99);
static_assert(std::numeric_limits<std::int64_t>::max() == INT64_MAX);
static_assert(std::is_same_v<std::int64_t, cuda::std::int64_t>);
static_assert(std::is_same_v<std::common_type_t<int, float>, float>);
static_assert(std::tuple_size_v<std::tuple<int, int>> == 2);

__global__ void check(int* failed, int one) {
  std::array<int, 5> a{5, 3, one, 4, 2};
  std::sort(a.begin(), a.end());
  EXPECT(a == std::array<int, 5>{1, 2, 3, 4, 5});
  std::stable_sort(a.begin(), a.end(), [](int x, int y) { return x % 2 < y % 2; });
  EXPECT(a == std::array<int, 5>{2, 4, 1, 3, 5});
  std::nth_element(a.begin(), a.begin() + 1, a.end(), std::greater<>());
  EXPECT(a[1] == 4 && std::accumulate(a.begin(), a.end(), 0) == 15 && std::size(a) == 5);
  EXPECT(std::max({1, 7 * one, 2}) == 7 && std::clamp(9, 0, one) == 1 &&
         std::gcd(12, 18 * one) == 6);

  auto [x, y] = std::make_tuple(one, 2.5f);
  auto pair = std::make_pair(x, 2);
  std::swap(pair.first, pair.second);
  EXPECT(std::get<0>(std::move(pair)) == 2 && y == 2.5f);
  const std::complex<float> z(3.0f * one, 4);
  EXPECT(std::abs(std::abs(z) - 5) < 1e-5f && std::conj(z).imag() == -4);
  EXPECT(std::abs(std::sqrt(z * z) - z) < 1e-5f && cuda::std::sqrt(4.0f * one) == 2);
  EXPECT(std::optional<int>(one).value_or(0) == 1 && std::variant<int, float>(y).index() == 1);
  EXPECT(std::popcount(7u * one) == 3 && std::bit_ceil(5u * one) == 8 &&
         std::bit_cast<int>(0.0f) == 0);
  EXPECT(std::to_integer<int>(std::byte{6} >> one) == 3);

  using namespace std;
  EXPECT(min(one, 2) == 1 && max(1.5f, 2.5f) == 2.5f && abs(sqrt(z * z) - z) < 1e-5f &&
         sqrt(4 * one) == 2);
  EXPECT(numeric_limits<short>::max() == 32767 && size_t(move(x)) == 1);
}
