#pragma once

#include <cukiln/detail/count.hpp>
#include <cukiln/error.hpp>
#include <cukiln/stream.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

namespace cukiln {

struct Dim3;

namespace detail {
/// The threads that a grid is to be worked out from.
struct Cover {
  std::uint64_t x = 0;
  /// 0 where the grid stays as it was given.
  unsigned y = 0;
  unsigned z = 0;

  constexpr bool operator==(const Cover&) const = default;
  static const Cover nothing;
};
inline constexpr Cover Cover::nothing{};

/// False if it was left to default.
constexpr bool is_given(const Dim3& size);
}  // namespace detail

/// One to three integers of any type or enum constants, or CUDA's dim3.
/// Throws ArgumentError for one that is negative or needs more than 32 bits.
struct Dim3 {
  constexpr Dim3() = default;
  template <detail::Count X, detail::Count Y = unsigned, detail::Count Z = unsigned>
  constexpr Dim3(X nx, Y ny = 1, Z nz = 1)
      : x(detail::narrow<unsigned>(nx, "a dimension")),
        y(detail::narrow<unsigned>(ny, "a dimension")),
        z(detail::narrow<unsigned>(nz, "a dimension")),
        given_(true) {}
  template <class D>
  requires std::integral<decltype(D::z)>
  constexpr Dim3(const D& other) : Dim3(other.x, other.y, other.z) {}

  constexpr bool operator==(const Dim3& other) const {
    return x == other.x && y == other.y && z == other.z;
  }

  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;

private:
  friend constexpr bool detail::is_given(const Dim3& size);
  bool given_ = false;
};

constexpr bool detail::is_given(const Dim3& size) { return size.given_ || size != Dim3(); }

/// A std::size_t that braces take from an integer of any type, as they would not a plain one.
/// Throws ArgumentError for a negative one.
class ByteCount {
public:
  constexpr ByteCount() = default;
  template <detail::Count N>
  constexpr ByteCount(const N& count)
      : count_(detail::narrow<std::size_t>(count, "a size in bytes")) {}

  constexpr operator std::size_t() const noexcept { return count_; }
  constexpr ByteCount& operator+=(ByteCount more) { return *this = count_ + more.count_; }
  constexpr ByteCount& operator-=(ByteCount less) { return *this = count_ - less.count_; }
  constexpr ByteCount& operator/=(ByteCount parts) { return *this = count_ / parts.count_; }
  constexpr ByteCount& operator*=(ByteCount times) { return *this = count_ * times.count_; }

private:
  std::size_t count_ = 0;
};

/// For designated initialisers. Later releases only append members.
struct LaunchConfig {
  /// Each is 1 if left out, but see cover().
  Dim3 grid{};
  Dim3 block{};
  /// Dynamic shared memory. More than 48 KiB needs no further step.
  ByteCount shared_bytes{};
  StreamView stream{};
  /// Blocks in each cluster, which must divide the grid. Needs sm_90.
  Dim3 cluster{};
  /// All blocks run at once, so the grid can synchronise. See Kernel::resident_blocks.
  bool cooperative = false;
  /// A programmatic dependent launch: the kernel may start before the one ahead of it in the stream
  /// ends, and must call cudaGridDependencySynchronize() before it uses that one's results.
  bool programmatic = false;
  /// For cover() alone; not part of the interface.
  std::optional<detail::Cover> covers{};
};

/// At least `threads` threads along x, so the kernel must check its index; none launches nothing.
/// The block size is the one with the best occupancy, unless `rest` gives one:
/// `cover(n, {.block = 128, .stream = s})`. Throws ArgumentError for a negative count, or a
/// `grid.x` in `rest`.
template <detail::Count N>
[[nodiscard]] constexpr LaunchConfig cover(N threads, const LaunchConfig& rest = {}) {
  LaunchConfig config = rest;
  if (config.grid.x != 1) throw ArgumentError("cover() chooses grid.x itself");
  config.covers = detail::Cover{detail::narrow<std::uint64_t>(threads, "a thread count")};
  return config;
}

/// The same in two or three dimensions: `cover({width, height})`. Unless `rest` gives a block, a
/// warp lies along x. It may give the grid in a dimension with one thread, and else that throws.
[[nodiscard]] constexpr LaunchConfig cover(Dim3 threads, const LaunchConfig& rest = {}) {
  LaunchConfig config = rest;
  if (config.grid.x != 1 || (config.grid.y != 1 && threads.y != 1) ||
      (config.grid.z != 1 && threads.z != 1))
    throw ArgumentError("cover() chooses the grid itself in the dimensions that it covers");
  config.covers = threads.x == 0 || threads.y == 0 || threads.z == 0
                      ? detail::Cover::nothing
                      : detail::Cover{threads.x, config.grid.y == 1 ? threads.y : 0,
                                      config.grid.z == 1 ? threads.z : 0};
  return config;
}

}  // namespace cukiln
