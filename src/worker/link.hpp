#pragma once

#include "compile/job.hpp"

namespace cukiln::detail {

/// Joins the job's objects with nvJitLink. Throws CompileError and SetupError.
Artifact link(const Job& job);

}  // namespace cukiln::detail
