// The host's side of worker/link/sharing.hpp.
#pragma once

#include "loader/loaded_module.hpp"

namespace cukiln::detail {

/// Throws ArgumentError if the late instance `name` would have its own copy of a variable, or if
/// `module` has done without one that the instance may change.
void require_sharing(const Artifact& artifact, std::string_view name, const Artifact& module);

/// Points `module`, which is `artifact` in the current context, to each variable in the first of
/// `owners` that has it, or else to its own, and gives those addresses. Throws ArgumentError and
/// DriverError.
std::vector<DeviceAddress> connect_variables(const Artifact& artifact, const Resource& module,
                                             const std::vector<const LoadedModule*>& owners);

}  // namespace cukiln::detail
