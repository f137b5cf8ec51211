#pragma once

#include <string>
#include <vector>

namespace cukiln::detail {

using Command = std::vector<std::string>;

struct Finished {
  bool ok = false;
  std::string output{};
};

/// Runs a program from the PATH, in `folder` unless that is empty, and takes its standard output.
/// Throws SetupError if it cannot be started.
Finished run_program(const Command& command, const std::string& folder = {});

/// As a shell would take it.
std::string shell_text(const Command& command);

inline Command& operator+=(Command& command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
  return command;
}
inline Command operator+(Command command, const Command& more) { return command += more; }

}  // namespace cukiln::detail
