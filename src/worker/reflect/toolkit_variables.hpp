#pragma once

#include "worker/unit/unit.hpp"

namespace cukiln::detail {

/// Takes out the variables that the toolkit's files define, such as libcu++'s constants and
/// cuRAND's tables. One that may be the user's stays, whatever its name or namespace.
void drop_toolkit_variables(const Unit& unit, Artifact& artifact);

}  // namespace cukiln::detail
