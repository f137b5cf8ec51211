#pragma once

#include "pipeline/pipeline.hpp"
#include "variant/variants.hpp"

namespace cukiln::detail {

/// One image in one context, with its kernels and their variants. Thread-safe.
class LoadedModule final : VariantSource {
public:
  struct Kernel {
    Kernel(const LoadedModule& owner, const KernelRecord& its)
        : record(its),
          function(owner.module.get<CUmod_st>(), owner.artifact->image, its.symbol, its) {}

    const KernelRecord& record;
    /// Made by the first launch that can have one, or by the load if earlier runs had some.
    std::atomic<Variants*> variants = nullptr;
    Function function;
    std::unique_ptr<Variants> owned_variants;
  };

  /// Loads `code`, which `recipe` has built, with the variables of `owners`. `background` is null
  /// unless kernels specialise by themselves. With `borrowed`, someone else has loaded it, and
  /// keeps it so. Throws ArgumentError and DriverError.
  LoadedModule(std::shared_ptr<Pipeline> pipeline, Recipe recipe,
               std::shared_ptr<const Artifact> code, bool is_whole_module,
               const std::vector<const LoadedModule*>& owners,
               std::shared_ptr<WorkQueue> background, CUmod_st* borrowed = nullptr);

  /// `record` is one of the artifact's. These two live as long as this does.
  Kernel& kernel(const KernelRecord& record);
  Variants& variants(Kernel& kernel);

  const std::shared_ptr<const Artifact> artifact;
  const Resource module;
  /// And no instance.
  const bool is_module;

private:
  KernelHistory history(const KernelRecord& kernel) override;
  void add_history(KernelHistory news) override;
  std::shared_ptr<const Artifact> build(const Folding& folding, const VariantForm& form,
                                        Urgency urgency, const std::stop_token& stop) override;
  DeviceAddress address_of_variable(const std::string& symbol) override;
  const Hash& code_hash();

  const std::shared_ptr<Pipeline> pipeline_;
  const Recipe recipe_;
  const std::shared_ptr<WorkQueue> background_;
  /// For each of Artifact::shared.
  const std::vector<DeviceAddress> shared_;
  const Hash history_key_;
  const std::string device_;
  /// As they were at the load.
  const std::vector<KernelHistory> histories_;
  const std::vector<const BundledBuild*> bundled_;

  std::mutex mutex_;
  std::optional<Hash> code_hash_;
  /// Last, since variants use the rest until they are destroyed.
  std::map<const KernelRecord*, Kernel> kernels_;
};

}  // namespace cukiln::detail
