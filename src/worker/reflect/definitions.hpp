#pragma once

#include "model/definitions.hpp"
#include "worker/source/outline.hpp"

namespace cukiln::detail {

/// Of the declarations in `reached`. Comments, methods, default values and `const` are left out.
Definitions read_definitions(const Outline& outline,
                             const std::vector<const Declaration*>& reached);

}  // namespace cukiln::detail
