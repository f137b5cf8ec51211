#pragma once

#include <optional>
#include <string_view>

namespace cukiln::detail {

/// A header that was built into the worker, by the name that includes it.
std::optional<std::string_view> embedded_header(std::string_view name);

}  // namespace cukiln::detail
