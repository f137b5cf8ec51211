#include "driver/context.hpp"
#include "driver/stream.hpp"
#include "launch/capture.hpp"
#include "loader/kernel_state.hpp"
#include "loader/module_state.hpp"
#include "loader/names.hpp"

namespace cukiln {
namespace detail {

Function& KernelState::function(std::uint64_t context) {
  Binding* binding = bindings_.find([&](const Binding& known) { return known.context == context; });
  if (!binding) [[unlikely]] {
    const ModuleState::Loaded& loaded = module_.loaded();
    binding = &bindings_.add([&] {
      return Binding{
          context,
          {loaded.module.get<CUmod_st>(), module_.symbol_in(*loaded.artifact, record_), record_}};
    });
  }
  return binding->function;
}

void KernelState::launch(const LaunchConfig& config, const HostType* const* types, Slot* slots,
                         void** params) {
  Checked* checked = plans_.find([&](const Checked& known) { return known.types == types; });
  if (!checked) [[unlikely]] {
    checked = &plans_.add([&] { return Checked{types, make_plan(record_, types)}; });
  }
  const std::uint64_t context = current_context();
  const bool first = !checked->pointers_seen.load(std::memory_order_relaxed);
  if ((first || debug_) && config.threads != 0U) [[unlikely]] {
    check_pointers(record_, checked->plan, slots);
    checked->pointers_seen = true;
  }
  detail::launch(function(context), config, {record_, checked->plan, context, slots, params});
  if (debug_) [[unlikely]]
    finish_launch(record_, config.stream.native());
}

}  // namespace detail

detail::KernelState& Kernel::state() const {
  if (!state_) [[unlikely]]
    throw ArgumentError("this Kernel is empty: get one from Module::kernel");
  return *state_;
}

void Kernel::launch_erased(const LaunchConfig& config, const detail::HostType* const* types,
                           detail::Slot* slots, void** params) const {
  if (detail::captured_code) [[unlikely]] {
    if (!detail::is_capturing(config.stream.native())) {
      detail::refuse_launch(state().record(),
                            {"a Graph is being recorded, and this launch is not on its stream"});
    }
    detail::captured_code->push_back(state_);
  }
  state().launch(config, types, slots, params);
}

KernelInfo Kernel::info() const { return detail::kernel_info(state().record()); }

KernelAttributes Kernel::attributes() const {
  return state().function(detail::current_context()).attributes();
}

unsigned Kernel::resident_blocks(Dim3 block, std::size_t shared_bytes) const {
  return state().function(detail::current_context()).resident_blocks(block, shared_bytes);
}

CUfunc_st* Kernel::native() const { return state().function(detail::current_context()).native(); }

}  // namespace cukiln
