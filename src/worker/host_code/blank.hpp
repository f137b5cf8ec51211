#pragma once

#include "worker/host_code/reach.hpp"

namespace cukiln::detail {

/// Macros of two characters.
struct ShortNames {
  /// For the type of a hidden variable.
  std::string hidden = "_Z";
  /// For `constexpr`.
  std::string folded = "_Y";

  bool operator==(const ShortNames&) const = default;
};

/// The file's text with spaces for what its fates leave out. Its length, line breaks, comments,
/// directives and pragmas stay. Where there is no room for what is needed, a
/// macro stands.
std::string blank(const SplitFile& file, const ShortNames& macros = {});

}  // namespace cukiln::detail
