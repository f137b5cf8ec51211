// ptxas may fuse a product into a sum wherever PTX names no rounding, and it chooses anew when the
// code changes. So a variant starts from PTX in which the plain kernel's choices are written out.
#pragma once

#include "worker/variant/assembler.hpp"

namespace cukiln::detail {

/// Gives `part` with all its roundings named. It is bare, and has what one kernel can reach of
/// `whole`. Which sums were fused is a guess. What makes the result right is that it assembles to
/// the machine code in `cubin`, which counts for nothing if the driver assembles. Throws
/// CompileError if it does not.
std::string pin_roundings(const Assembler& assembler, std::string_view whole, std::string_view part,
                          std::string_view cubin, bool relocatable);

/// With each rounding as it is written, so that nothing more is fused.
std::string without_fusing(std::string_view ptx);

}  // namespace cukiln::detail
