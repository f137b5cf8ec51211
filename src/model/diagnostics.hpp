#pragma once

#include <cukiln/error.hpp>

#include <string_view>
#include <vector>

namespace cukiln::detail {

/// A diagnostic with all the lines that the compiler printed for it.
struct LogEntry {
  Diagnostic diagnostic;
  std::string_view lines;
};

/// Reads the logs of NVRTC, ptxas and nvJitLink. Closing counts and remarks are left out.
std::vector<LogEntry> parse_log(std::string_view log);
std::vector<Diagnostic> parse_diagnostics(std::string_view log);

}  // namespace cukiln::detail
