#pragma once

#include <string>

namespace cukiln::detail {

/// Those that this thread may run on.
unsigned usable_cores();

/// How many compiles this process has the cores and the memory for: those cores, within the
/// limits of its cgroup and of those above it. `root` stands for "/".
unsigned affordable_jobs(const std::string& root = "");

}  // namespace cukiln::detail
