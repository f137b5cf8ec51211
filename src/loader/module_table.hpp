#pragma once

#include "loader/module_state.hpp"
#include "support/weak_map.hpp"

namespace cukiln::detail {

/// A Loader's modules: the latest for each key while anyone owns it, and those that the Loader owns
/// itself. Unloading waits for the device, so it never happens under the lock. Thread-safe.
class ModuleTable {
public:
  using Pointer = std::shared_ptr<ModuleState>;

  /// `choose` is given the key's module or null, and returns that or one to replace it.
  template <class Choose>
  Pointer find(const Hash& key, bool keep, const Choose& choose) {
    Pointer known;
    const std::lock_guard lock(mutex_);
    std::weak_ptr<ModuleState>& latest = latest_[key];
    known = latest.lock();
    Pointer chosen = choose(known);
    if (keep) kept_.emplace(chosen.get(), chosen);
    if (chosen != known) kept_.erase(known.get());
    latest = chosen;
    return chosen;
  }

  /// The caller owns it too.
  void release(const ModuleState& module) {
    const std::lock_guard lock(mutex_);
    kept_.erase(&module);
  }

private:
  std::mutex mutex_;
  WeakMap<Hash, ModuleState> latest_;
  std::map<const ModuleState*, Pointer> kept_;
};

}  // namespace cukiln::detail
