#pragma once

#include <string>

namespace cukiln::detail {

/// The text that NVRTC should see for a file with these bytes. The user's lines keep their numbers.
/// Throws CompileError if they are not text that it can read.
std::string adapt(const std::string& path, std::string bytes);

}  // namespace cukiln::detail
