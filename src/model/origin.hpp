#pragma once

#include <cstdint>

namespace cukiln::detail {

/// Whose a file is.
enum class Origin : std::uint8_t {
  user,
  /// A library's that knows nothing of NVRTC. It is respelled, but its warnings are not shown.
  installed,
  /// A library's that knows NVRTC, and is read as it is.
  toolkit,
  /// cukiln's own.
  stand_in,
};

}  // namespace cukiln::detail
