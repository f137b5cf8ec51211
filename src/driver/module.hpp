#pragma once

#include <cukiln/detail/resource.hpp>

#include "driver/api.hpp"
#include "model/artifact.hpp"

namespace cukiln::detail {

/// Loads into the current context. Unloading waits for work in flight. `file` is for messages.
Resource load_module(const Artifact& artifact, std::string_view file);

struct GlobalPlace {
  DeviceAddress start = 0;
  std::size_t bytes = 0;
};
/// Zeros if it has no such variable, as where the assembler has dropped one as unused.
GlobalPlace find_global(const Resource& module, const std::string& symbol);

/// With an address for each of Artifact::shared.
void fill_shared_table(const Resource& module, const std::vector<DeviceAddress>& table);

}  // namespace cukiln::detail
