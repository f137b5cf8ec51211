#pragma once

#include "worker/unit/unit.hpp"

namespace cukiln::detail {

/// Whether the result might differ if its folders were elsewhere: the image holds one of their
/// paths, a constant expression could have folded one into a number, or a source reaches into one
/// of them by its absolute path.
bool is_path_dependent(Unit& unit, const NvrtcOutput& output);

}  // namespace cukiln::detail
