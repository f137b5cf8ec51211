// ptxas computes an approximate instruction of a constant itself, and cancels the reciprocal of a
// reciprocal. Both give other bits than the device does. So in a variant the device computes each
// such instruction, unless its operand is a literal in the plain kernel too.
#pragma once

#include "worker/variant/assembler.hpp"

namespace cukiln::detail {

/// These take the bare PTX of a module with one kernel.
/// Writes the plain kernel's constant operands as literals.
std::string with_literal_operands(std::string_view ptx);
/// Throws CompileError if ptxas may then have left any other such instruction out of the plain
/// kernel.
void require_approximations_on_device(const Assembler& assembler, std::string_view text);
/// Hides from ptxas each other operand of which it might know something.
std::string with_hidden_operands(std::string_view ptx);

/// For one file of several, before they are joined. Hides all that passes into or out of the
/// functions of other files, which ptxas could not look into.
std::string with_hidden_calls(std::string_view text);
bool has_approximations(std::string_view ptx);

}  // namespace cukiln::detail
