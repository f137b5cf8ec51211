#pragma once

#include "image/ptx.hpp"

namespace cukiln::detail {

/// Sets the kernel's habits and its write-only parameters, by following each address in `entry`
/// back to where it came from. `reached` are the items that it uses. Where it cannot tell, a
/// parameter counts as read, and a store as one that may go anywhere.
void note_memory_use(const Ptx& ptx, const PtxItem& entry, const std::set<std::size_t>& reached,
                     KernelRecord& kernel);

}  // namespace cukiln::detail
