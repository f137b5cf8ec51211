// A variant of a kernel is compiled with some of a launch's values as constants.
#pragma once

#include <cukiln/detail/argument.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace cukiln {

/// Makes an argument a constant in the kernel that runs: `k.launch(config, in, out, baked(n))`.
/// It is a number, an enum or a struct, and is checked and converted as usual.
///
/// The first launch with a new value waits for its variant. Where none can be made, the plain
/// kernel runs and a warning says why. Both leave the same bytes.
template <class T>
[[nodiscard]] auto baked(const T& value) {
  detail::Baked<detail::device_form<T>> copy{detail::lower(value)};
#if __has_builtin(__builtin_clear_padding)
  // Or whatever lies there would make it a new value.
  if constexpr (std::is_trivially_copyable_v<decltype(copy)>) __builtin_clear_padding(&copy);
#endif
  return copy;
}

/// Later releases only append members.
struct VariantInfo {
  enum class Stage : std::uint8_t {
    compiling,
    waiting,  ///< to be loaded, until the program waits for the whole GPU anyway or runs again
    racing,   ///< its forms and the plain kernel take turns, and are timed
    settled,
  };

  /// For people to read: "block = 32 x 8 x 1", "k = 5", "in is a multiple of 16".
  std::vector<std::string> folded{};
  /// By baked(), and not by LoaderOptions::specialise.
  bool baked = false;
  /// Those that it ran. A launch that a graph records counts once.
  std::uint64_t launches = 0;
  /// Why the plain kernel runs in its place; empty if it does not.
  std::string failure{};
  Stage stage = Stage::settled;
  /// How many times as fast as the plain kernel it was in its race; 0 if it has won none.
  double speedup = 0;
  /// The most registers that a thread may have; 0 if the compiler chose.
  unsigned register_limit = 0;
};

}  // namespace cukiln
