#pragma once

#include <string>
#include <string_view>

namespace cukiln::detail {

/// The text that NVRTC should see for a file with these bytes. The user's lines keep their numbers.
/// Throws CompileError if they are not text that it can read.
std::string as_text(const std::string& path, std::string bytes);

/// With the few lines changed that a known library has for the host alone. `name` is the header's
/// path from its include folder on.
std::string with_patches(std::string_view name, std::string text);

}  // namespace cukiln::detail
