// ptxas unrolls little and keeps no array in registers, so known values alone gain little in PTX.
// A kernel is therefore written out as C++ with gotos, and optimised again.
#pragma once

#include "model/folding.hpp"
#include "worker/variant/assembler.hpp"

namespace cukiln::detail {

/// `ptx` is bare, has one kernel, and names all its roundings. Gives it with what `folding` knows
/// folded into that kernel. Throws CompileError.
std::string fold_values(const Assembler& assembler, const std::string& ptx, const Folding& folding);

/// The C++ for that kernel. Throws CompileError and CorruptData.
std::string lifted_source(std::string_view ptx, const Folding& folding);

}  // namespace cukiln::detail
