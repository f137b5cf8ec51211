// nvcc supplies names unasked, and files written for NVRTC define those same names themselves. So a
// compile starts with the usual names, and its errors tell whether to try with fewer or more.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

struct Prelude {
  enum class Size { none, light, heavy };

  Size size = Size::light;
  /// Macros and typedefs that the stand-in headers leave out.
  std::set<std::string, std::less<>> withheld{};

  [[nodiscard]] std::vector<std::string> flags() const;
  /// Empties the lines of a stand-in header that define what is withheld.
  [[nodiscard]] std::string apply(std::string header) const;
  /// What might compile where this gave `log`, the likeliest first.
  [[nodiscard]] std::vector<Prelude> alternatives(std::string_view log) const;
};

}  // namespace cukiln::detail
