#pragma once

#include "model/job.hpp"

namespace cukiln::detail {

/// Joins the objects with nvJitLink. Throws CompileError and SetupError.
Artifact link(const Job& job, const LinkTask& given);

}  // namespace cukiln::detail
