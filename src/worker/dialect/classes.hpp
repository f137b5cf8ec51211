// Where NVRTC lays out a class otherwise than g++ does.
#pragma once

#include "model/diagnostics.hpp"
#include "worker/dialect/gnu_syntax.hpp"

namespace cukiln::detail {

/// The macros that stand for attributes, and of those the ones that only set an alignment.
struct AttributeMacros {
  NameSet all;
  NameSet aligning;

  /// `body` is that of the macro `name`.
  void learn(std::string_view name, const TokenRun& body);
  /// Whether an attribute, or a macro for one, starts with this word.
  [[nodiscard]] bool starts(std::string_view word) const;
  [[nodiscard]] bool aligns(const TokenRun& attribute) const;
};

/// NVRTC ignores the attributes that follow a class's closing brace, so they move to its head.
///
/// It also lets `aligned` lower an alignment, which g++ does not. So such an attribute becomes
/// an `alignas`, which makes that an error; and where it was one, the attribute goes. A
/// site's number is `base` plus its place among the tokens.
void respell_classes(const TokenRun& tokens, const AttributeMacros& macros, std::size_t base,
                     const std::set<std::size_t>& too_low, Edits& edits);
/// The site that such an error points at, if it shows.
std::optional<std::size_t> alignment_site(const LogEntry& error);
/// Lines of source without the names and numbers that this adds.
std::string without_alignment_checks(std::string text);

/// Under `#pragma pack`, the two place bit-fields and aligned members by different rules. Makes
/// each such pragma that has any below it draw a warning.
void warn_of_packing(const TokenRun& tokens, const AttributeMacros& macros, Edits& edits);

}  // namespace cukiln::detail
