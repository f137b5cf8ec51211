// A function runs wherever any of its declarations says, and its definition need not say it again.
#pragma once

#include "worker/source/outline.hpp"

#include <unordered_map>

namespace cukiln::detail {

class ExecutionSpaces {
public:
  explicit ExecutionSpaces(const Outline& outline);

  /// The traits `host` and `device` of a function's definition, with those of its declarations.
  /// Anything else has only its own, and so has a definition if it is not clear of which overload.
  [[nodiscard]] unsigned of(const Declaration& definition) const;

private:
  /// What tells it from its overloads, as far as spelling can.
  [[nodiscard]] std::string signature(const Declaration& one) const;
  /// By their scopes, for two of one name.
  [[nodiscard]] bool may_declare(const Declaration& other, const Declaration& definition) const;

  const Outline& outline_;
  /// By name, those that have no body or can be specialised.
  std::unordered_multimap<std::string_view, const Declaration*> declarations_;
};

}  // namespace cukiln::detail
