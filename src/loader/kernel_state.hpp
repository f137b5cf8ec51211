#pragma once

#include "base/grow_list.hpp"
#include "launch/launch.hpp"

namespace cukiln::detail {

class ModuleState;

/// What all handles of one kernel share. Its module owns it. A launch takes no lock here.
class KernelState {
public:
  KernelState(ModuleState& module, KernelRecord record, bool debug)
      : module_(module), record_(std::move(record)), debug_(debug) {}

  void launch(const LaunchConfig& config, const HostType* const* types, Slot* slots, void** params);
  Function& function(std::uint64_t context);
  [[nodiscard]] const KernelRecord& record() const { return record_; }

private:
  struct Binding {
    std::uint64_t context;
    Function function;
  };
  struct Checked {
    const HostType* const* types;
    Plan plan;
    std::atomic<bool> pointers_seen = false;
  };

  ModuleState& module_;
  const KernelRecord record_;
  const bool debug_;
  GrowList<Binding> bindings_;
  GrowList<Checked> plans_;
};

}  // namespace cukiln::detail
