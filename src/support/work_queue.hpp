#pragma once

#include "support/hash.hpp"

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

namespace cukiln::detail {

/// Runs background work, `width` tasks at a time: the highest priority first, and among equals the
/// oldest. Threads start when there is work and end when there is none. A forked child starts with
/// an empty queue. Thread-safe.
class WorkQueue {
public:
  using Id = std::uint64_t;

  struct Task {
    /// It must not throw.
    std::function<void()> run;
    int priority = 0;
    /// Tasks with one key would only wait for each other, so they take turns.
    std::optional<Hash> key{};
    /// Equal for tasks that share much of their work.
    Hash kind{};
    /// It stays in the queue, and runs again after each wake().
    bool repeats = false;
  };

  explicit WorkQueue(unsigned width);
  /// Waits for all its tasks. Those that repeat must have been removed.
  ~WorkQueue();
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;

  /// Throws SetupError if there is no thread, and none can be started.
  Id add(Task task);
  /// Takes it out and returns true, unless it is running or done.
  bool withdraw(Id id);
  /// The same, but waits for one that is running.
  void remove(Id id);
  /// Until it is empty.
  void wait();
  /// It takes no lock, and allocates nothing.
  void wake();

  /// For a running task: whether enough of that kind wait to give half of the threads one more
  /// each. While tasks are pouring in, it waits a moment to see.
  bool has_backlog(const Hash& kind);

private:
  struct State;
  State& state();

  const unsigned width_;
  std::atomic<Id> added_ = 0;
  std::atomic<State*> state_;
};

}  // namespace cukiln::detail
