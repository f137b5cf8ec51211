// The body of a PTX function, as a list.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

struct Statement {
  enum class Kind { instruction, directive, label, open, close };

  Kind kind = Kind::instruction;
  /// With its guard, and without its semicolon.
  std::string_view text{};
  /// "%p1" or "!%p1"; empty for none.
  std::string_view guard{};
  /// "ld.global.f32", ".reg", or the label.
  std::string_view opcode{};
  std::vector<std::string_view> operands{};

  /// Whether the opcode's first word is among `names`, which spaces separate.
  [[nodiscard]] bool is(std::string_view names) const;
  /// Whether any later word is.
  [[nodiscard]] bool has(std::string_view modifiers) const;
  /// The opcode's last word.
  [[nodiscard]] std::string_view type() const { return opcode.substr(opcode.rfind('.') + 1); }
  /// Whether it writes the registers of its first operand.
  [[nodiscard]] bool has_result() const;
};

/// With no comments, and no directives about the lines of the source.
std::string bare_ptx(std::string_view text);
/// Views into `body`, which must be bare. It takes any text.
std::vector<Statement> statements_of(std::string_view body);
/// The registers and symbols in an operand, as views into it. "%tid.x" is one name.
std::vector<std::string_view> names_in(std::string_view operand);

}  // namespace cukiln::detail
