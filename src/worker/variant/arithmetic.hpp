#pragma once

#include "image/statements.hpp"

#include <functional>
#include <optional>

namespace cukiln::detail {

/// The types and functions that the expressions use.
extern const char* const arithmetic_prelude;

struct Arithmetic {
  /// An expression for an operand's bits, as an unsigned integer; empty if there is none.
  std::function<std::string(std::string_view)> bits;
  /// Its value, if that is fixed.
  std::function<std::optional<std::uint64_t>(std::string_view)> constant;

  /// A C++ expression for the bits of its result. It is defined for all operands, and is what the
  /// device gives. Empty where there is no such expression.
  [[nodiscard]] std::string of(const Statement& one) const;
  /// Whether it has one only once its last operand is fixed.
  static bool waits_for_constant(const Statement& one);
};

}  // namespace cukiln::detail
