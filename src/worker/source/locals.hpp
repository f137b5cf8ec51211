#pragma once

#include "worker/source/outline.hpp"

namespace cukiln::detail {

/// A name that a function or one of its templates declares.
struct Local {
  Declaration declaration;
  /// The token of the name; `none` for a using-directive.
  std::size_t name;
  bool is_template_parameter = false;
};

/// Those that are in scope at a token of the function's body, in the order of their declarations.
std::vector<Local> locals_at(const Outline& outline, const Declaration& function,
                             std::size_t token);

}  // namespace cukiln::detail
