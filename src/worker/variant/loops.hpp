#pragma once

#include "image/statements.hpp"

#include <span>

namespace cukiln::detail {

/// From a label to the last branch back to it, as indices of runs.
struct Loop {
  std::size_t first;
  std::size_t last;
};

/// The loops that use local memory, each before those within it. One that only overlaps another is
/// left out. Each of `runs` is an instruction, a label, or a block with its braces.
std::vector<Loop> loops_with_arrays(std::span<const std::span<const Statement>> runs);

}  // namespace cukiln::detail
