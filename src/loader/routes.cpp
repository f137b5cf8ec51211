// The part of KernelState for launches whose arguments choose the kernel, or leave some to default.

#include "loader/module_state.hpp"
#include "model/type_name.hpp"
#include "support/text.hpp"

#include <alloca.h>

namespace cukiln::detail {

KernelState& KernelState::settled() {
  if (open_name_.empty()) return *this;
  const Overloads all = overloads_of(module_.generation(), open_name_, module_.is_image());
  if (all.kernels.size() == 1) return module_.state_of(all.kernels[0]);
  std::string listed;
  for (const Found& one : all.kernels) listed += "\n  " + signature_text(*one.record);
  throw NotFoundError(
      fmt::format("{} in {} is {}, so only a launch tells which kernel it is. Give its {}, or ask "
                  "for a typed kernel{}",
                  open_name_, module_.file(), listed.empty() ? "a template" : "overloaded",
                  listed.empty() ? "template arguments" : "parameters", listed));
}

Completion* KernelState::completion(TypeList& types) {
  if (open_name_.empty() && count_types(types.types) >= record_.params.size()) return nullptr;
  return route(types).completion.get();
}

KernelState::Route& KernelState::route(TypeList& types) {
  Generation& generation = module_.generation();
  const std::uint64_t list = types.number.load(std::memory_order_relaxed);
  Route* found = routes_.find(
      [&](const Route& known) { return known.list == list && known.generation == &generation; });
  return found ? *found : add_route(types, generation);
}

KernelState::Route& KernelState::add_route(TypeList& types, Generation& generation) {
  const Overloads all = open_name_.empty()
                            ? Overloads{record_.name, {{&record_, instance_}}}
                            : overloads_of(generation, open_name_, module_.is_image());
  Resolved made = resolve(generation, all, types.types);
  KernelState& kernel = open_name_.empty() ? *this : module_.state_of(made.kernel);
  auto completion =
      made.defaults.empty()
          ? nullptr
          : std::make_unique<Completion>(kernel.record_, types.types, std::move(made.defaults));
  make_plan(kernel.record_, completion ? completion->types().types : types.types);
  return routes_.add([&] {
    return Route{number_of(types), &generation, kernel, std::move(completion)};
  });
}

void KernelState::launch_routed(const LaunchConfig& config, TypeList& types, Slot* slots,
                                void** params) {
  Route& way = route(types);
  if (!way.completion) return way.kernel.launch(config, types, slots, params);
  // On the stack, since a launch allocates nothing.
  const std::size_t room = way.kernel.record_.params.size() + 1;
  auto* const all = static_cast<Slot*>(alloca(room * sizeof(Slot)));
  std::ranges::copy(way.completion->slots(), std::copy_n(slots, way.completion->given(), all));
  way.kernel.launch(config, way.completion->types(), all,
                    static_cast<void**>(alloca(room * sizeof(void*))));
}

std::vector<VariantInfo> KernelState::routed_variants(std::uint64_t context) {
  std::vector<KernelState*> kernels;
  routes_.find([&](const Route& known) {
    if (std::ranges::count(kernels, &known.kernel) == 0) kernels.push_back(&known.kernel);
    return false;
  });
  std::vector<VariantInfo> all;
  for (KernelState* kernel : kernels)
    std::ranges::move(kernel->variants(context), std::back_inserter(all));
  return all;
}

}  // namespace cukiln::detail
