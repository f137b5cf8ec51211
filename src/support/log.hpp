#pragma once

#include <cukiln/log.hpp>

#include "support/text.hpp"

#include <utility>

namespace cukiln::detail {

bool log_enabled(LogLevel level);
void log_text(LogLevel level, std::string_view text);

template <class... Args>
void log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
  if (log_enabled(level)) log_text(level, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace cukiln::detail
