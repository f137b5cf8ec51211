#pragma once

#include <string>
#include <vector>

namespace cukiln::detail {

/// `text` is PTX, whose one kernel may then have so many registers in a thread. A lower limit of
/// the user's stays, since other kernels may need the room; `flags` can have one. Throws
/// CompileError.
std::string with_registers(std::string_view text, unsigned registers,
                           const std::vector<std::string>& flags);

}  // namespace cukiln::detail
