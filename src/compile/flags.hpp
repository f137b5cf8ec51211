// Compiler flags in any of the spellings of nvcc and NVRTC.
#pragma once

#include <string>
#include <vector>

namespace cukiln::detail {

struct Flag {
  /// NVRTC's long name where it is known, else the whole flag as given.
  std::string name;
  std::string value;
};

/// Leaves out those that mean nothing to device code.
/// Throws ArgumentError for one that cannot be honoured or lacks its value.
std::vector<Flag> parse_flags(const std::vector<std::string>& words);

}  // namespace cukiln::detail
