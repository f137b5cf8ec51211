// What a function's statements do with its registers.
#pragma once

#include "image/ptx.hpp"
#include "image/statements.hpp"

#include <optional>
#include <set>
#include <span>
#include <unordered_map>

namespace cukiln::detail {

/// Throws the CompileError that says why the plain kernel runs.
[[noreturn]] void no_variant(const std::string& why);

/// The first. Throws that error if there is none.
const PtxItem& only_kernel(const Ptx& ptx);

/// Of a type such as "f16x2"; 1 for a predicate, and 0 for what is no type.
unsigned bits_of(std::string_view type);
/// The bits of an integer, or of a floating number in hexadecimal.
std::optional<std::uint64_t> literal_value(std::string_view operand);

/// The names that a `.reg` or `.param` directive declares, or a variable's directive.
std::vector<std::string> declared_by(const Statement& directive);

/// A name in an inner block counts as the same as one outside. It views `text`, which must be bare.
class Body {
public:
  /// `text` has its braces, which are left out of code().
  explicit Body(std::string_view text);

  [[nodiscard]] const std::vector<Statement>& code() const { return code_; }
  /// Those that write it, in order.
  [[nodiscard]] std::span<const Statement* const> writers(std::string_view name) const;
  /// Null unless there is one, with no guard. Wherever the register has a value, it is from that.
  [[nodiscard]] const Statement* only_writer(std::string_view name) const;
  /// The same, through any copies.
  [[nodiscard]] const Statement* origin(std::string_view name) const;

  /// The registers with floating values that no assembler can know, on any path through the code.
  /// Until it `is_folded`, an argument is none of them.
  [[nodiscard]] std::set<std::string_view> certain_variables(bool is_folded) const;
  /// Those that folding might turn into the result of an instruction that has_known_bounds().
  [[nodiscard]] std::set<std::string_view> possibly_bounded() const;
  /// Those that may hold a reciprocal, or a copy of one.
  [[nodiscard]] std::set<std::string_view> possible_reciprocals() const;
  /// Those that some path computes from an argument, a thread's index or memory.
  [[nodiscard]] std::set<std::string_view> possible_variables() const;

private:
  std::set<std::string_view> spread(const auto& yields) const;

  std::vector<Statement> code_;
  std::unordered_map<std::string_view, std::vector<const Statement*>> writers_;
};

/// A comparison, a minimum or a maximum, whose second and third operands are floating numbers.
bool compares_floating(const Statement& one);
/// Whether ptxas may take a floating result to lie in some range.
bool has_known_bounds(const Statement& one);
/// Whether the device computes an approximate reciprocal of its last operand.
bool takes_reciprocal(const Statement& one);

inline std::string_view with_semicolon(const Statement& one) {
  return {one.text.data(), one.text.size() + 1};
}

/// The names that it reads, but for its guard.
std::vector<std::string_view> inputs_of(const Statement& one);

}  // namespace cukiln::detail
