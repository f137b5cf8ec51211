// ptxas computes an approximate instruction of a constant itself, and gets other bits than the
// hardware does. So an operand must be constant in a variant only if it is in the plain kernel.
#pragma once

#include <string>

namespace cukiln::detail {

/// Both take the bare PTX of a module with one kernel.
/// Writes the plain kernel's constant operands as literals. Throws CompileError for one that ptxas
/// may or may not know.
std::string with_literal_operands(std::string_view ptx);
/// Gives each other operand that may have become constant a zero that ptxas cannot know.
std::string with_hidden_operands(std::string_view ptx);

/// For one file of several, before they are joined. Does the same to all that passes into or out of
/// the functions of other files, which ptxas could not look into.
std::string with_hidden_calls(std::string_view ptx);
bool has_approximations(std::string_view ptx);

}  // namespace cukiln::detail
