#include <cukiln/buffer.hpp>
#include <cukiln/module.hpp>

#include "loader/module_state.hpp"
#include "loader/names.hpp"
#include "support/text.hpp"

#include <bit>

namespace cukiln {

using namespace detail;

ModuleState& Module::state() const {
  if (!state_) throw ArgumentError("this Module is empty: get one from Loader::load");
  return *state_;
}

Kernel Module::kernel(std::string_view name) const {
  return Kernel({state_, &state().kernel(name, nullptr)});
}

Kernel Module::find(std::string_view name, const std::vector<DeclaredType>& declared) const {
  return Kernel({state_, &state().kernel(name, &declared)});
}

bool Module::refresh() const { return state().refresh(); }

std::vector<KernelInfo> Module::kernels() const {
  return kernel_infos(state().generation().artifact());
}

CUmod_st* Module::native() const {
  const Hold code = state().hold();
  code->keep_loaded();
  return code->loaded("").module.get<CUmod_st>();
}

void Module::evaluate(std::string_view expression, const HostType& type, void* value) const {
  const Constant constant = state().constant(expression);
  if (constant.kind == TypeKind::unknown) {
    throw NotFoundError(
        fmt::format("{} is not a constant number at the end of {}", expression, state().file()));
  }
  if (!convert_constant(constant, type, value)) {
    const std::string text =
        constant.kind == TypeKind::floating
            ? fmt::format("the floating value {}", std::bit_cast<double>(constant.bits))
        : constant.kind == TypeKind::signed_integer
            ? std::to_string(static_cast<std::int64_t>(constant.bits))
            : std::to_string(constant.bits);
    throw ArgumentError(fmt::format("{} in {} is {}, which does not fit {}", expression,
                                    state().file(), text, host_type_text(type)));
  }
}

void Module::check_variable(std::string_view name, const HostType& type) const {
  const Generation& generation = state().generation();
  const Artifact& code = generation.artifact();
  state().variables().check(find_variable(code, state().file(), name, type), type, code,
                            generation.type_memory());
}

Extent Module::locate(std::string_view name, const HostType& type, bool write,
                      std::shared_ptr<const void>* code) const {
  const Hold held = state().hold();
  if (code) *code = std::make_shared<const Hold>(held);
  if (!code) held->keep_loaded();
  const LoadedModule& loaded = held->loaded("");
  const VariableRecord& variable = find_variable(*loaded.artifact, state().file(), name, type);
  state().variables().check(variable, type, *loaded.artifact, held->type_memory());
  if (write && variable.type.is_const) {
    throw ArgumentError(
        fmt::format("the variable {} in {} is const, so kernels may hold copies of its value", name,
                    state().file()));
  }
  DeviceAddress address = 0;
  std::size_t bytes = 0;
  check(driver().module_global(&address, &bytes, loaded.module.get<CUmod_st>(),
                               variable.symbol.c_str()),
        fmt::format("finding the variable {}", name));
  return {device_ptr<void>(address), bytes / type.size, type.size};
}

}  // namespace cukiln
