#pragma once

#include "model/diagnostics.hpp"
#include "model/job.hpp"

namespace cukiln::detail {

/// Throws CompileError if `log` has a warning that the job's -Werror makes an error.
inline void refuse_warnings(const Job& job, const std::string& log) {
  for (const LogEntry& entry : parse_log(log)) {
    const auto is_this = [&](const std::string& number) {
      return contains(entry.lines, fmt::format("warning #{}-D:", number));
    };
    // Those on a difference are no fault of the source.
    if (entry.diagnostic.severity == Severity::warning &&
        !contains(entry.diagnostic.text, "under nvcc") &&
        (job.settings.warnings_are_errors ||
         std::ranges::any_of(job.settings.refused_warnings, is_this)))
      throw CompileError(job.main.path() + " has warnings, which -Werror refuses:", log);
  }
}

}  // namespace cukiln::detail
