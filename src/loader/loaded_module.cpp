#include "loader/loaded_module.hpp"

#include "driver/context.hpp"
#include "driver/module.hpp"
#include "loader/sharing.hpp"
#include "support/archive.hpp"

namespace cukiln::detail {

LoadedModule::LoadedModule(std::shared_ptr<Pipeline> pipeline, Recipe recipe,
                           std::shared_ptr<const Artifact> code, bool is_whole_module,
                           const std::vector<const LoadedModule*>& owners,
                           std::shared_ptr<WorkQueue> background, CUmod_st* borrowed)
    : artifact(std::move(code)),
      module(borrowed ? Resource(borrowed, [](void*) {}) : load_module(*artifact, recipe.file())),
      is_module(is_whole_module),
      pipeline_(std::move(pipeline)),
      recipe_(std::move(recipe)),
      background_(std::move(background)),
      shared_(connect_variables(*artifact, module, owners)),
      history_key_(history_key(recipe_)),
      device_(device_model()),
      histories_(background_ ? pipeline_->cache().histories(history_key_)
                             : std::vector<KernelHistory>()),
      bundled_(bundled_variants(recipe_, *artifact)) {
  if (!background_ || (histories_.empty() && bundled_.empty())) return;
  // This may be the program's only lull, so the variants of all its kernels are loaded now.
  const auto is_built = [](const VariantRecord& record) { return !record.race.entrants.empty(); };
  for (const KernelRecord& record : artifact->kernels) {
    if (std::ranges::any_of(history(record).variants, is_built)) variants(kernel(record));
  }
}

LoadedModule::Kernel& LoadedModule::kernel(const KernelRecord& record) {
  const std::lock_guard lock(mutex_);
  return kernels_.try_emplace(&record, *this, record).first->second;
}

Variants& LoadedModule::variants(Kernel& kernel) {
  const std::lock_guard lock(mutex_);
  if (!kernel.owned_variants)
    kernel.owned_variants = std::make_unique<Variants>(
        kernel.function, kernel.record, static_cast<VariantSource&>(*this), background_);
  return *(kernel.variants = kernel.owned_variants.get());
}

/// Another release builds other variants, whose times must be found anew.
const Hash& LoadedModule::code_hash() {
  if (!code_hash_) code_hash_ = hash_of(hash_bytes(artifact->image), worker_identity());
  return *code_hash_;
}

KernelHistory LoadedModule::history(const KernelRecord& kernel) {
  KernelHistory own{kernel.symbol, code_hash(), device_, recipe_.file(), kernel.name};
  const auto known = std::ranges::find_if(
      histories_, [&](const KernelHistory& one) { return one.is_about_same(own); });
  if (known != histories_.end()) own = *known;
  // What was the fastest where the bundle was packed must win here too.
  const std::size_t earlier = own.variants.size();
  for (const BundledBuild* build : bundled_) {
    if (build->folding.symbol != kernel.symbol || build->folding.requested) continue;
    auto record = std::ranges::find(own.variants, build->folding, &VariantRecord::folding);
    if (record == own.variants.end())
      record = own.variants.insert(record, {.folding = build->folding, .race = {.entrants = {{}}}});
    if (static_cast<std::size_t>(record - own.variants.begin()) >= earlier)
      record->race.entrants.push_back({build->form});
  }
  return own;
}

void LoadedModule::add_history(KernelHistory news) {
  pipeline_->cache().add_history(history_key_, std::move(news));
}

std::shared_ptr<const Artifact> LoadedModule::build(const Folding& folding, const VariantForm& form,
                                                    Urgency urgency, const std::stop_token& stop) {
  Recipe recipe = recipe_;
  if (urgency == Urgency::only_if_cached) recipe.rebuild = Rebuild::never;
  recipe.job.is_background = urgency == Urgency::background;
  recipe.job.stop = stop;
  auto made = pipeline_->variant(recipe, *artifact, folding, form);
  const auto plain = std::ranges::find(artifact->kernels, folding.symbol, &KernelRecord::symbol);
  if (made->kernels.size() != 1 || made->kernels[0].params != plain->params)
    throw Error("its variant has other parameters");
  return made;
}

DeviceAddress LoadedModule::address_of_variable(const std::string& symbol) {
  const auto shared = artifact->shared.find(symbol);
  return shared == artifact->shared.end() ? find_global(module, symbol).start
                                          : shared_.at(static_cast<std::size_t>(
                                                std::distance(artifact->shared.begin(), shared)));
}

}  // namespace cukiln::detail
