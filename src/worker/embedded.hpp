#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cukiln::detail {

constexpr std::string_view header_folder = "/__cukiln__/include";

/// A header that was built into the worker, by its name within header_folder.
std::optional<std::string> embedded_header(std::string_view name);
/// A stand-in for a header of the operating system, which only host code can need.
std::optional<std::string> system_header(std::string_view name);

}  // namespace cukiln::detail
