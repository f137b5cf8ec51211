// A kernel of a linked module has its code in several files, and its variant is one.
#pragma once

#include "model/artifact.hpp"

#include <span>

namespace cukiln::detail {

/// For each part, its PTX with all its variables and the functions that the kernel can reach. Empty
/// for one that it does not reach at all. Throws CompileError if some of them are in no part.
std::vector<std::string> reached_parts(std::span<const Assembly> parts, std::string_view kernel);

/// One module of them all. `variables` are those that the user knows. Throws CompileError.
std::string joined_ptx(std::span<const std::string> parts,
                       std::span<const VariableRecord> variables);

}  // namespace cukiln::detail
