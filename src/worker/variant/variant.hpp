// A variant leaves the same bytes as its plain kernel, at every launch that fits its Folding.
#pragma once

#include "model/job.hpp"
#include "worker/variant/assembler.hpp"

namespace cukiln::detail {

/// `settings` are the plain kernel's. The last step gives an image to load, and the others give PTX
/// in its place. Throws CompileError, which says why there can be no variant.
Artifact take_step(const Nvrtc& nvrtc, const Settings& settings, const VariantTask& task);

}  // namespace cukiln::detail
