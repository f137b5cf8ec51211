#pragma once

#include "model/job.hpp"
#include "pool/child_process.hpp"
#include "support/channel.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace cukiln::detail {

/// Changes whenever a change to cukiln could change what a compile gives.
std::string_view worker_identity();

/// One running worker. Its keeper (worker/keeper.hpp) ends it once the sockets close, even in
/// mid-compile.
class WorkerProcess {
public:
  /// Starts the executable at `program`, or the embedded one if that is empty. Throws SetupError.
  WorkerProcess(const std::string& program, std::size_t memory_limit,
                const char* role = compiling_role);
  ~WorkerProcess() { stop(); }
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  /// Nothing if the worker died, the deadline passed, or the sockets are no longer this process's.
  std::optional<std::string> ask(std::string_view message, Deadline deadline,
                                 const std::stop_token& stop = {});

  /// After a message that asks for one.
  bool send(const Descriptor& file) {
    return socket_.usable() && send_descriptor(socket_.get(), file);
  }

  /// Ends it. Nothing if how it ended cannot be known.
  std::optional<WorkerEnd> stop() noexcept;

private:
  KeptDescriptor socket_;
  KeptDescriptor keeper_;
  /// The process that was started: the keeper, unless that has left.
  ChildProcess child_;
  /// The child hands its job to an orphan, and is yet to be reaped.
  bool is_leaving_ = false;
  std::optional<int> child_status_;
};

}  // namespace cukiln::detail
