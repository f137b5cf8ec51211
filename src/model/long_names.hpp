#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cukiln::detail {

/// libstdc++ refuses to demangle over 1,024 bytes, which libraries such as CuTe pass with ease.
/// This gives its spelling for the types that can be named from outside a function, and their
/// instances. A function whose parameters hold an expression comes without them.
std::optional<std::string> demangle_long(std::string_view mangled);

}  // namespace cukiln::detail
