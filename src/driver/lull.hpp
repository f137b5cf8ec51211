// Loading a module waits for every kernel in its context, and other threads' launches wait with it.
// Beside a persistent kernel that never ends. So what the program has not asked for is loaded only
// in a lull: within a call that may wait for them all anyway.
#pragma once

#include <cstdint>
#include <functional>

namespace cukiln::detail {

/// Work for the next lull of one context. Thread-safe.
class LullTask {
public:
  /// For the current context. `run` must not throw.
  explicit LullTask(std::function<void()> run);
  /// Waits for it, if it is running.
  ~LullTask();
  LullTask(const LullTask&) = delete;
  LullTask& operator=(const LullTask&) = delete;

  /// It then runs once.
  void request();

private:
  friend void use_lull();

  const std::uint64_t context_;
  const std::function<void()> run_;
};

/// Runs the current context's tasks. Call it after loading a module, or freeing memory with
/// cuMemFree.
void use_lull();

}  // namespace cukiln::detail
