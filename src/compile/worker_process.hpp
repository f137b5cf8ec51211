#pragma once

#include "base/files.hpp"
#include "compile/channel.hpp"

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

namespace cukiln::detail {

/// Changes whenever a change to cukiln could change what a compile gives.
std::string_view worker_identity();

/// One running worker. It exits by itself once its socket closes, even in mid-compile.
class WorkerProcess {
public:
  /// Starts the executable at `program`, or the embedded one if that is empty. Throws SetupError.
  WorkerProcess(const std::string& program, std::size_t memory_limit);
  ~WorkerProcess() { stop(); }
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  /// Nothing if the worker died or the deadline passed.
  std::optional<std::string> ask(std::string_view message, Deadline deadline);

  /// Ends it. Gives its wait status, unless the application has taken that or ignores SIGCHLD.
  std::optional<int> stop() noexcept;

private:
  Descriptor socket_;
  pid_t pid_ = 0;
  pid_t parent_;
};

}  // namespace cukiln::detail
