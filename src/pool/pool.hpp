#pragma once

#include <cukiln/options.hpp>

#include "model/job.hpp"
#include "pool/capacity.hpp"
#include "pool/worker_process.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

namespace cukiln::detail {

/// Equal for sources that are likely to be served by one precompiled header.
Hash includes_of(std::string_view source);

/// Runs jobs in workers, which it starts on demand and keeps for the next job. Thread-safe.
class WorkerPool {
public:
  explicit WorkerPool(const LoaderOptions& options);

  /// Waits for a free worker. Throws SetupError if none can be started; the reply tells the rest.
  /// `recall` gives the bytes of a CompilerStep of an earlier job; empty if there are none.
  WorkerReply run(const Job& job, const std::function<std::string(const Hash&)>& recall = {});

private:
  struct Idle {
    std::unique_ptr<WorkerProcess> worker;
    Hash toolchain;
    /// The includes_of() the source that it has, or is making, a precompiled header for.
    std::optional<Hash> warm_for;
    Deadline since;
    /// It has lowered its priority, which cannot be undone.
    bool is_background;
  };
  class Seat;

  std::unique_ptr<WorkerProcess> take_idle(const Job& job, const Hash& includes);
  [[nodiscard]] WorkerReply explain_death(const Job& job, std::optional<WorkerEnd> end) const;

  const std::string program_;
  /// Unless it was chosen, it is 0 until the first compile.
  unsigned jobs_;
  const std::chrono::milliseconds time_limit_;
  const std::size_t memory_limit_;

  std::mutex mutex_;
  std::condition_variable_any freed_;
  pid_t process_;
  unsigned busy_ = 0;
  std::vector<Idle> idle_;
};

/// The reply to a job that was stopped.
WorkerReply not_wanted();

/// Throws the error that a failed reply stands for.
void check_reply(const WorkerReply& reply);

}  // namespace cukiln::detail
