// A guess at the names of the members that kernels and variables can lead to. The compiler is then
// asked which struct has which, so a name too many costs time, and one too few leaves it unchecked.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

struct MemberNames {
  /// That of the class which has them. Empty if it has none, or they may be any class's.
  std::string_view tag{};
  std::vector<std::string> names{};
};

/// The nearest come first, and tags point into `sources`. `hints` are texts that may name further
/// types. Empty if no struct of `sources` is reached.
std::vector<MemberNames> member_names(const std::vector<std::string_view>& sources,
                                      const std::vector<std::string>& hints);

}  // namespace cukiln::detail
