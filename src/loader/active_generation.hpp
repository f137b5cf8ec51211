#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

namespace cukiln::detail {

class Generation;

/// Which generation of a module is in use. A new one can first be given to one thread alone, which
/// sets its variables. Thread-safe.
///
/// The others wait for it meanwhile, since that thread may already have told them of the new code.
/// But it may also be waiting for one of them, so each soon goes on with the old code instead.
class ActiveGeneration {
public:
  explicit ActiveGeneration(Generation& first) : current_(&first) {}

  /// For the calling thread. It takes no lock unless a generation is staged.
  [[nodiscard]] Generation& get() {
    if (staged_.load(std::memory_order_acquire)) [[unlikely]]
      return while_staged();
    return *current_.load(std::memory_order_acquire);
  }
  /// Staged or not. It never waits.
  [[nodiscard]] Generation& latest();

  /// Once it is not, it never is again.
  [[nodiscard]] bool may_be_given(const Generation& generation) const {
    return staged_ == &generation || current_ == &generation;
  }

  /// Call it before a generation that can be unloaded is given to anyone. Until then, a Hold need
  /// not look.
  void expect_unloading() { may_unload_ = true; }
  [[nodiscard]] bool may_unload() const { return may_unload_.load(std::memory_order_relaxed); }

  void publish(Generation& next);
  /// Gives it to the calling thread.
  void stage(Generation& next);
  /// Publishes or drops it, unless a later one has taken its place.
  void finish(Generation& next, bool keep);

private:
  Generation& while_staged();

  std::atomic<Generation*> current_;
  std::atomic<Generation*> staged_ = nullptr;
  std::atomic<bool> may_unload_ = false;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::thread::id owner_;
  std::set<std::thread::id> tired_;
};

}  // namespace cukiln::detail
