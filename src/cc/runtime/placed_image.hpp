#pragma once

#include "cc/program/tables.h"
#include "cc/runtime/reloader.hpp"
#include "loader/loaded_module.hpp"

namespace cukiln::detail {

/// An image in one context, where the CUDA runtime has loaded it. Thread-safe.
class PlacedImage {
public:
  using Outcome = __cukiln::__outcome;
  struct Kernel {
    Kernel(std::string address, const KernelRecord& its)
        : expression(std::move(address)), record(its), plan{std::vector<Step>(its.params.size())} {}

    /// What the device's compiler takes for its address, in any build of the source.
    std::string expression;
    const KernelRecord& record;
    Plan plan;
    /// Null until its first launch.
    std::atomic<LoadedModule::Kernel*> loaded = nullptr;
  };

  /// `module` is `built` in the current context. `reloader` may be null, and so may `background`.
  PlacedImage(std::shared_ptr<Pipeline> pipeline, const ImageRecord& record, const Artifact& built,
              CUmod_st* module, const Reloader* reloader, std::shared_ptr<WorkQueue> background,
              bool is_inspected);

  /// Null if it has no such kernel. It lives as long as this does.
  Kernel* kernel(const std::string& symbol);
  /// Leaves to the runtime any launch that the kernel as it was built is to run.
  Outcome launch(Kernel& kernel, const __cukiln::__config& config, void** arguments,
                 bool is_cooperative);

private:
  LoadedModule::Kernel& loaded(Kernel& kernel);
  LoadedModule* newest_code();
  void load_newer(const std::shared_ptr<const Artifact>& code);

  const std::shared_ptr<Pipeline> pipeline_;
  const Recipe recipe_;
  const Reloader* const reloader_;
  const bool specialises_;
  /// The program asks for occupancies, which variants must then keep.
  const bool is_inspected_;
  LoadedModule module_;
  std::map<std::string, Kernel> kernels_;

  std::mutex mutex_;
  /// The code of each reload, the newest last. A graph may hold any of it.
  std::vector<std::unique_ptr<LoadedModule>> reloads_;
  /// The newest code that was tried, whether it loaded or not.
  std::shared_ptr<const Artifact> tried_;
};

}  // namespace cukiln::detail
