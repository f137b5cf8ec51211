// A variant or a late instance is a module of its own, and so has its own copy of each variable.
// To use the first module's instead, its PTX takes their addresses from a table that is filled when
// it is loaded. The compiler does the same for any variable, so this costs nothing, but for
// constant memory: each module has its own bank, and another's can only be read as global memory.
#pragma once

#include "image/ptx.hpp"
#include "model/job.hpp"

namespace cukiln::detail {

/// Makes `artifact`, which is from `ptx`, share the mutable variables that those of its kernels
/// reach. With `has_mutable_members`, const objects count too.
/// Throws CompileError if a variant would be slower or wrong for it, and SetupError.
void share_variables(const Job& job, const Ptx& ptx, const std::set<std::string_view>& kernels,
                     bool has_mutable_members, Artifact& artifact);

}  // namespace cukiln::detail
