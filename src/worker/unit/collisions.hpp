// The stand-ins for standard headers are built on libcu++, which has names that the host's headers
// lack: the namespaces `cuda` and `nv`, and members such as `ok` and `year`. A file that nvcc
// accepts may use any of them for its own namespace, variable or macro.
#pragma once

#include "worker/unit/unit.hpp"

namespace cukiln::detail {

/// The unit's dialect, changed so that the names which met in the compile that gave `output` do
/// not. It changes only what cukiln and the toolkit supply, and never the meaning of the user's
/// lines.
Dialect without_collisions(const Unit& unit, const NvrtcOutput& output);

}  // namespace cukiln::detail
