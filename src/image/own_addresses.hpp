#pragma once

#include "image/ptx.hpp"

namespace cukiln::detail {

/// Whether the address of one of the module's variables or functions can come to be in memory,
/// where it would outlast the module. Where that cannot be told, the answer is yes.
bool reveals_own_addresses(const Ptx& ptx);

}  // namespace cukiln::detail
