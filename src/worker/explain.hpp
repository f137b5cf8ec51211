// Puts failures in the user's terms, with a remedy where one is known.
#pragma once

#include <cukiln/error.hpp>

#include "compile/ptx.hpp"
#include "worker/unit.hpp"

namespace cukiln::detail {

CompileError explain_failure(const Unit& unit, const std::string& log);

/// NVRTC warns of a kernel with internal linkage that no code launches it, which none ever does.
std::string without_idle_kernels(std::string_view log, const Artifact& artifact);

/// Throws CompileError if the PTX needs a function or variable that the driver will not supply.
void refuse_undefined(const Unit& unit, const Ptx& ptx);

}  // namespace cukiln::detail
