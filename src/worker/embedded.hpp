#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cukiln::detail {

constexpr std::string_view header_folder = "/__cukiln__/include";

/// A header that was built into the worker, by its name within header_folder.
std::optional<std::string> embedded_header(std::string_view name);

}  // namespace cukiln::detail
