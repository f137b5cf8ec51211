// Given a constant, ptxas rewrites floating comparisons in ways that do not hold for NaNs or
// subnormal numbers: sin(x) < 5 becomes true, a minimum and a maximum become a saturation, and a
// selection becomes a maximum. So they must show it the same constants and the same patterns in a
// variant as in the plain kernel.
#pragma once

#include <string>

namespace cukiln::detail {

/// `text` is the bare PTX of a module with one kernel, before anything is folded. Hides each
/// operand of which folding could tell more.
std::string with_hidden_comparisons(std::string_view text);

}  // namespace cukiln::detail
