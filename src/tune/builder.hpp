#pragma once

#include "support/work_queue.hpp"
#include "tune/spec.hpp"

#include <condition_variable>
#include <list>

namespace cukiln::detail::tuning {

/// A candidate, as far as it can be got ready without the device.
struct Built {
  Point point;
  std::string kernel;
  Recipe recipe;
  LaunchConfig config;
  Product product{};
  /// In place of that.
  std::exception_ptr error{};
  /// All that its compile looked at.
  std::vector<std::string> paths{};
};

/// Compiles candidates on all cores, in the order given. One thread calls it.
class Builder {
public:
  /// `planned` is how many it is likely to be given.
  Builder(const Request& request, std::size_t planned)
      : request_(request),
        is_sweep_(planned >= 3 * std::size_t{request.spec.loader.jobs} &&
                  request.spec.space.changes_code()),
        queue_(request.spec.loader.jobs) {}
  /// Stops the compiles that are left.
  ~Builder();
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// Does nothing for one that it has already.
  void start(const Point& point);
  /// Waits for that one, and starts it before all others if need be.
  Built take(const Point& point);
  /// Waits for the oldest, or else for any.
  Built take_next(bool oldest);
  /// Drops all, without waiting for them.
  void clear();

  /// Those that were started and not taken.
  [[nodiscard]] std::size_t size() const { return tasks_.size(); }
  [[nodiscard]] bool has(const Point& point) const;

private:
  struct Task {
    Built built;
    std::stop_source stop{};
    WorkQueue::Id id = 0;
    bool is_done = false;
  };
  using Tasks = std::list<std::shared_ptr<Task>>;

  Tasks::iterator add(const Point& point);
  void enqueue(const std::shared_ptr<Task>& task, int priority);
  void work(Task& task);
  void build(Task& task);
  void build_rest(const Built& built, const Recipe& recipe) const;

  const Request& request_;
  /// Each worker will have several, so a precompiled header pays from the start.
  const bool is_sweep_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Tasks tasks_;
  /// By Space::code_of, since the cache keeps no failures.
  std::map<Point, std::exception_ptr> failures_;
  /// Last, since it waits for tasks that use the rest.
  WorkQueue queue_;
};

}  // namespace cukiln::detail::tuning
