#pragma once

#include "model/type_layouts.hpp"

namespace cukiln::detail {

/// Adds a host type and all that it leads to. Nothing in the result points into the host's code,
/// which may be a plugin that is unloaded.
ShapeIndex add_host_shape(TypeLayouts& shapes, ShapeOf type);

}  // namespace cukiln::detail
