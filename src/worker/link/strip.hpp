#pragma once

#include "image/ptx.hpp"
#include "model/artifact.hpp"

namespace cukiln::detail {

/// NVRTC keeps every constant of libcu++ as a variable, and the driver spends microseconds on each
/// at every load. This removes from `artifact.image`, which was made from `ptx`, the variables that
/// neither its code nor its own `variables` can reach. The code is untouched.
void strip_unused_variables(const Ptx& ptx, Artifact& artifact);

}  // namespace cukiln::detail
