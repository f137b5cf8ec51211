#pragma once

#include <cukiln/detail/resource.hpp>

#include "driver/api.hpp"
#include "model/artifact.hpp"

namespace cukiln::detail {

/// Loads into the current context. Unloading waits for work in flight. `file` is for messages.
Resource load_module(const Artifact& artifact, std::string_view file);

}  // namespace cukiln::detail
