#include "loader/sharing.hpp"

#include "driver/module.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// What has internal linkage may be mangled otherwise in each compile. Null if `other` has none.
const VariableRecord* twin_of(const Artifact& artifact, const std::string& symbol,
                              const Artifact& other) {
  const auto same = std::ranges::find(other.variables, symbol, &VariableRecord::symbol);
  if (same != other.variables.end()) return &*same;
  const auto own = std::ranges::find(artifact.variables, symbol, &VariableRecord::symbol);
  if (own == artifact.variables.end()) return nullptr;
  const VariableRecord* found = nullptr;
  for (const VariableRecord& variable : other.variables) {
    if (variable.name != own->name ||
        std::ranges::count(artifact.variables, variable.symbol, &VariableRecord::symbol) != 0)
      continue;
    if (found)
      throw ArgumentError(
          fmt::format("the variable {} cannot be told from another of its name", own->name));
    found = &variable;
  }
  return found;
}

}  // namespace

void require_sharing(const Artifact& artifact, std::string_view name, const Artifact& module) {
  for (const KernelRecord* kernel : kernels_named(artifact, name)) {
    for (const VariableRecord& variable : artifact.variables) {
      const auto uses_it = [&](const KernelRecord& one) {
        return std::ranges::count(one.variables, variable.symbol) != 0;
      };
      if (variable.type.is_const || !uses_it(*kernel)) continue;
      // The compiler replaces a function's static that it sees no code change with its value.
      const bool was_folded = !twin_of(artifact, variable.symbol, module) &&
                              std::ranges::any_of(artifact.kernels, [&](const KernelRecord& other) {
                                return &other != kernel && uses_it(other);
                              });
      if (artifact.shared.contains(variable.symbol) && !was_folded) continue;
      throw ArgumentError(fmt::format(
          "{0} uses the variable {1}, which an instance compiled after its module would not share. "
          "Load the file with {{.kernels = {{\"{0}\"}}}}",
          name, variable.name));
    }
  }
}

std::vector<DeviceAddress> connect_variables(const Artifact& artifact, const Resource& module,
                                             const std::vector<const LoadedModule*>& owners) {
  std::vector<DeviceAddress> table;
  bool has_foreign = false;
  std::string dangling;
  for (const auto& [symbol, stands_alone] : artifact.shared) {
    DeviceAddress address = 0;
    for (const LoadedModule* owner : owners) {
      const VariableRecord* twin = address ? nullptr : twin_of(artifact, symbol, *owner->artifact);
      // An instance has copies of all the module's variables, and uses only those that it shares.
      if (twin && (owner->is_module || owner->artifact->shared.contains(twin->symbol)))
        address = find_global(owner->module, twin->symbol).start;
    }
    has_foreign = has_foreign || address;
    if (!address && !stands_alone) dangling = symbol;
    if (!address) address = find_global(module, symbol).start;
    if (!address) throw ArgumentError(fmt::format("no module has the variable {}", symbol));
    table.push_back(address);
  }
  if (has_foreign && !dangling.empty())
    throw ArgumentError(
        fmt::format("the variable {} would point to a copy of another. Name the instance in "
                    "CompileOptions::kernels",
                    dangling));
  fill_shared_table(module, table);
  return table;
}

}  // namespace cukiln::detail
