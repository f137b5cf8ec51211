#pragma once

#include "support/hash.hpp"

#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

namespace cukiln::detail {

/// Runs a Loader's asynchronous calls, the most urgent first and `width` at a time. One more thread
/// glances at those that wait, so that what is in the cache waits for no compile. Its threads end
/// when there is nothing to do. Thread-safe.
class CallQueue {
public:
  enum class Turn { glance, full };

  struct Call {
    /// Calls with one key would only wait for each other, so they take turns.
    Hash key;
    /// Equal for calls that share much of their work.
    Hash kind;
    int priority;
    /// If it is requested while the call waits, the requesting thread gives it its full turn.
    std::stop_token stop;
    /// Whether it is done, as it must be after a full turn. It must not throw.
    std::function<bool(Turn)> attempt;
  };

  explicit CallQueue(unsigned width);
  /// Only after all of its tickets.
  ~CallQueue();
  CallQueue(const CallQueue&) = delete;
  CallQueue& operator=(const CallQueue&) = delete;

  /// Gives a ticket, whose destructor waits until the call is done, and only then destroys it. So
  /// a call may own the queue. Throws SetupError if there is no thread, and none can be started.
  std::shared_ptr<void> add(Call call);

  /// For a call in its full turn: whether enough of that kind wait to give half of the threads one
  /// more each. While calls are pouring in, it waits a moment to see.
  bool has_backlog(const Hash& kind);

private:
  struct Ticket;
  struct Line;

  const unsigned width_;
  std::mutex mutex_;
  /// A forked child has none of its threads, so it leaves it alone and makes another.
  std::unique_ptr<Line> line_;
};

}  // namespace cukiln::detail
