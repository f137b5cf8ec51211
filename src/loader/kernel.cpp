#include "driver/context.hpp"
#include "driver/stream.hpp"
#include "launch/capture.hpp"
#include "loader/kernel_state.hpp"
#include "loader/module_state.hpp"
#include "loader/names.hpp"
#include "model/type_name.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cukiln {
namespace detail {

const KernelRecord& KernelState::twin_in(const Artifact& artifact) const {
  std::string instead;
  for (const KernelRecord& twin : artifact.kernels) {
    if (twin.name != record_.name) continue;
    if (twin.params == record_.params) return twin;
    instead = signature_text(twin) == signature_text(record_)
                  ? ", as one of its types has another layout"
                  : ", but " + signature_text(twin);
  }
  throw ArgumentError(fmt::format("{} now has no {} for {}{}. Load it again for new handles",
                                  module_.file(), signature_text(record_), artifact.arch, instead));
}

void KernelState::check_successor(const Artifact& next) const {
  twin_in(next);
  plans_.find([&](const Checked& one) {
    if (one.plan.members)
      one.plan.members->check_successor(next, module_.file(), signature_text(record_));
    return false;
  });
}

std::set<std::string> KernelState::devices(const std::string& home) const {
  std::set<std::string> all{home};
  bindings_.find([&](const Binding& binding) { return all.insert(binding.device), false; });
  return all;
}

KernelState::Binding& KernelState::bind(std::uint64_t context, Generation& generation) {
  LoadedModule& loaded = generation.loaded(instance_);
  // Two kernels in different unnamed namespaces may differ in nothing but their symbols.
  const auto& kernels = loaded.artifact->kernels;
  const auto same = std::ranges::find(kernels, record_.symbol, &KernelRecord::symbol);
  const KernelRecord& twin =
      same != kernels.end() && same->params == record_.params ? *same : twin_in(*loaded.artifact);
  return bindings_.add([&] {
    return Binding{context, &generation,         generation.here().device,
                   loaded,  loaded.kernel(twin), *loaded.artifact};
  });
}

std::uint64_t number_of(TypeList& types) {
  // From the clock, since a program may hold several copies of this library, and a list be in all.
  static std::atomic<std::uint64_t> next =
      static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()) << 16;
  std::uint64_t none = 0;
  types.number.compare_exchange_strong(none, ++next);
  return types.number;
}

KernelState::Checked& KernelState::check_types(TypeList& types) {
  return plans_.add([&] { return Checked{number_of(types), make_plan(record_, types.types)}; });
}

KernelState::Binding& KernelState::binding(std::uint64_t context, Generation& generation) {
  Binding* binding = bindings_.find([&](const Binding& known) {
    return known.context == context && known.generation == &generation;
  });
  return binding ? *binding : bind(context, generation);
}

Hold KernelState::hold() const { return module_.hold(); }

Function& KernelState::function(const Hold& code) {
  return binding(current_context(), *code).kernel.function;
}

std::vector<VariantInfo> KernelState::variants(std::uint64_t context) {
  if (!open_name_.empty()) return routed_variants(context);
  const Hold code = hold();
  const Variants* all = binding(context, *code).kernel.variants;
  return all ? all->info() : std::vector<VariantInfo>();
}

void KernelState::launch(const LaunchConfig& config, TypeList& types, Slot* slots, void** params,
                         std::optional<std::uint64_t> known_context) {
  const std::uint64_t list = types.number.load(std::memory_order_relaxed);
  Checked* checked = plans_.find([&](const Checked& known) { return known.list == list; });
  if (!checked) [[unlikely]] {
    if (!open_name_.empty() || count_types(types.types) < record_.params.size())
      return launch_routed(config, types, slots, params);
    checked = &check_types(types);
  }
  const std::uint64_t context = known_context ? *known_context : launch_context();
  const bool first = !checked->pointers_seen.load(std::memory_order_relaxed);
  if ((first || policy_.debug || has_new_pointers(checked->plan, slots, context)) &&
      config.covers != Cover::nothing) [[unlikely]] {
    check_pointers(record_, checked->plan, slots);
    checked->pointers_seen = true;
  }
  const Hold code = module_.hold();
  code.extend_for(config.stream.native());
  Binding& bound = binding(context, *code);
  if (checked->plan.members && !checked->plan.members->has_passed(bound.code)) [[unlikely]]
    check_members(record_, checked->plan, bound.code, code->type_memory());
  Variants* variants = nullptr;
  if (policy_.background || checked->plan.baked_id != 0) {
    variants = bound.kernel.variants.load(std::memory_order_acquire);
    if (!variants) variants = &bound.module.variants(bound.kernel);
    if (checked->plan.baked_id == 0 && variants->lets_pass()) variants = nullptr;
  }
  detail::launch(bound.kernel.function, config,
                 {record_, checked->plan, context, slots, params, variants});
  if (policy_.debug) [[unlikely]]
    finish_launch(record_, config.stream.native());
}

}  // namespace detail

detail::KernelState& Kernel::state() const {
  if (!state_) [[unlikely]]
    throw ArgumentError("this Kernel is empty: get one from Module::kernel");
  return *state_;
}

void Kernel::launch_erased(const LaunchConfig& config, detail::TypeList& types, detail::Slot* slots,
                           void** params) const {
  if (detail::captured_code) [[unlikely]] {
    if (!detail::is_capturing(config.stream.native())) {
      detail::refuse_launch(state().settled(types).record(),
                            {"a Graph is being recorded, and this launch is not on its stream"});
    }
    detail::captured_code->push_back(state_);
  }
  state().launch(config, types, slots, params);
}

KernelInfo Kernel::info() const { return detail::kernel_info(state().settled().record()); }

KernelAttributes Kernel::attributes() const {
  return state().settled().function(state().hold()).attributes();
}

unsigned Kernel::resident_blocks(Dim3 block, std::size_t shared_bytes) const {
  return resident_blocks(block, shared_bytes, {});
}

unsigned Kernel::resident_blocks(Dim3 block, std::size_t shared_bytes, Dim3 cluster) const {
  return state().settled().function(state().hold()).resident_blocks(block, shared_bytes, cluster);
}

std::vector<VariantInfo> Kernel::variants() const {
  return state().variants(detail::current_context());
}

CUfunc_st* Kernel::native() const {
  const detail::Hold code = state().hold();
  code->keep_loaded();
  detail::Function& function = state().settled().function(code);
  function.expose();
  return function.native();
}

}  // namespace cukiln
