#pragma once

#include <string_view>
#include <vector>

namespace cukiln::detail {

struct Token {
  enum class Kind { name, number, literal, mark, directive };

  Kind kind;
  /// A view into the source. A directive is one token, with all its lines; so are "::" and "##".
  std::string_view text;

  bool operator==(std::string_view other) const { return text == other; }
};

/// Splits C++ source, leaving out comments. It takes any bytes, in time linear in their number.
/// Without `directives`, as for the inside of one, '#' is a mark like any other.
std::vector<Token> tokenise(std::string_view source, bool directives = true);
/// The same for a line that is no directive.
void append_tokens(std::string_view line, std::vector<Token>& tokens);

}  // namespace cukiln::detail
