#pragma once

#include <cukiln/detail/export.h>

#include <functional>
#include <string_view>

namespace cukiln {

enum class LogLevel { debug, info, warning, error, off };

/// Messages below `level` are dropped. The default is CUKILN_LOG, else `warning`.
CUKILN_API void set_log_level(LogLevel level);

/// Sends the whole process's messages to `handler` instead of stderr; an empty one restores stderr.
/// It is called from any thread, one call at a time, and must not call cukiln.
CUKILN_API void set_log_handler(std::function<void(LogLevel, std::string_view)> handler);

}  // namespace cukiln
