#pragma once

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
enum class Cover : std::uint64_t { nothing = 0 };

/// False if it was left to default.
constexpr bool is_given(const Dim3& size);

template <class To, std::integral From>
constexpr To narrow(From value, const char* what) {
  const auto bits = static_cast<std::uint64_t>(+value);
  if ((value != From{} && value < From{1}) || bits > std::numeric_limits<To>::max()) {
    throw ArgumentError(std::string(what) + " of " + std::to_string(value) + " is outside 0 to " +
                        std::to_string(std::numeric_limits<To>::max()));
  }
  return static_cast<To>(bits);
}
}  // namespace detail

/// One to three integers of any type, or CUDA's dim3.
/// Throws ArgumentError for one that is negative or needs more than 32 bits.
struct Dim3 {
  constexpr Dim3() = default;
  template <std::integral X, std::integral Y = unsigned, std::integral Z = unsigned>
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

/// For designated initialisers. Later releases only append members.
struct LaunchConfig {
  /// Each is 1 if left out, but see cover().
  Dim3 grid{};
  Dim3 block{};
  /// Dynamic shared memory. More than 48 KiB needs no further step.
  std::size_t shared_bytes = 0;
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
template <std::integral N>
[[nodiscard]] constexpr LaunchConfig cover(N threads, LaunchConfig rest = {}) {
  if (rest.grid.x != 1) throw ArgumentError("cover() chooses grid.x itself");
  rest.covers = detail::Cover{detail::narrow<std::uint64_t>(threads, "a thread count")};
  return rest;
}

}  // namespace cukiln
