#include "loader/names.hpp"

#include "launch/plan.hpp"
#include "model/type_name.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

std::string declared_name(const DeclaredType& type) {
  const std::string function = demangle(type.function->name()).value_or("");
  return std::string(bracketed_tail(function));
}

/// Empty if the kernel's parameter is what was declared.
std::string difference(const DeclaredType& declared, const DeviceTypeInfo& param) {
  const std::string name = declared_name(declared);
  const TypeLevel& outer = param.front();
  const HostType& leaf = declared.leaf;
  if (outer.name.empty()) {
    const TypeLevel host = classify_type(name);
    const bool same_size = (host.size != 0 ? host.size : leaf.size) == outer.size;
    if (same_size && (outer.kind != TypeKind::unknown_bits || host.kind != TypeKind::floating))
      return {};
  } else if (canonical_name(name) == canonical_name(outer.name)) {
    const TypeLevel& inner = param.back();
    const bool sizes_differ = leaf.size != 0 && inner.size != 0 && leaf.size != inner.size;
    if (!sizes_differ && (param.size() > 1 || inner.align == 0 || inner.align == leaf.align))
      return {};
    return fmt::format(
        "has a {} of {} bytes aligned to {} on the host, but {} aligned to {} on the device",
        readable_type(inner.name), leaf.size, leaf.align, inner.size, inner.align);
  }
  return fmt::format("is declared {}, but the kernel takes {}", readable_type(name),
                     parameter_text(outer));
}

std::vector<std::string> differences(Generation& from, const Found& one,
                                     const std::vector<DeclaredType>& declared,
                                     std::size_t defaults) {
  const KernelRecord& kernel = *one.record;
  if (declared.size() + defaults != kernel.params.size()) {
    return {fmt::format("it has {} parameters, and {} are declared", kernel.params.size(),
                        declared.size())};
  }
  std::vector<std::string> found;
  MemberCheck members;
  for (std::size_t i = 0; i < declared.size(); ++i) {
    const std::string text = difference(declared[i], kernel.params[i]);
    if (!text.empty()) found.push_back(argument_label(kernel, i) + ' ' + text);
    members.add(argument_label(kernel, i), declared[i].leaf, kernel.params[i].back());
  }
  return found.empty()
             ? members.check(*from.artifact({from.home().device, one.instance}), from.type_memory())
             : found;
}

[[noreturn]] void no_such_kernel(const Artifact& artifact, std::string_view file,
                                 std::string_view name) {
  std::vector<std::string> lines;
  lines.reserve(artifact.kernels.size());
  for (const KernelRecord& kernel : artifact.kernels) lines.push_back(signature_text(kernel));
  for (const std::string& pattern : artifact.templates) {
    lines.push_back(pattern + "<...>, a template");
  }
  throw NotFoundError(fmt::format("{} has no kernel {}. It has{}{}", file, name,
                                  lines.empty() ? " none" : ":\n  ", join(lines, "\n  ")));
}

}  // namespace

Found choose_kernel(Generation& from, std::string_view file, std::string_view name,
                    const std::vector<Found>& candidates, const std::vector<DeclaredType>* declared,
                    std::size_t defaults) {
  if (candidates.empty()) no_such_kernel(from.artifact(), file, name);
  std::vector<Found> fitting;
  std::vector<std::string> lines;
  for (const Found& found : candidates) {
    const KernelRecord* kernel = found.record;
    if (!kernel->described && candidates.size() > 1 && declared) continue;
    if (!kernel->described) {
      throw ArgumentError(fmt::format(
          "the parameter types of {} in {} cannot be named from outside it, so its "
          "launches could not be checked. Declare it, and those types, at namespace scope",
          kernel->name, file));
    }
    const auto wrong =
        declared ? differences(from, found, *declared, defaults) : std::vector<std::string>();
    if (wrong.empty()) fitting.push_back(found);
    lines.push_back(signature_text(*kernel));
    for (const std::string& line : wrong) lines.push_back("  " + line);
  }
  // Either of long and long long fits the other, unless there is an overload for each.
  const auto is_inexact = [&](const Found& found) {
    return !std::ranges::equal(
        *declared, found.record->params, [](const auto& host, const auto& param) {
          return readable_type(declared_name(host)) == readable_type(param.front().name);
        });
  };
  if (declared && fitting.size() > 1 && !std::ranges::all_of(fitting, is_inexact))
    std::erase_if(fitting, is_inexact);
  if (fitting.size() == 1) return fitting.front();
  if (fitting.empty()) {
    throw ArgumentError(fmt::format("{} in {} does not have the declared signature:\n  {}", name,
                                    file, join(lines, "\n  ")));
  }
  throw NotFoundError(fmt::format("{} in {} is overloaded. Ask for one of:\n  {}", name, file,
                                  join(lines, "\n  ")));
}

Found typed_kernel(Generation& from, std::string_view file, const Overloads& overloads,
                   const std::vector<DeclaredType>& declared) {
  const auto is_declared = [&](const Found& one) {
    return differences(from, one, declared, 0).empty();
  };
  const auto is_longer = [&](const Found& one) {
    return one.record->params.size() > declared.size();
  };
  const std::vector<Found>& known = overloads.kernels;
  if (std::ranges::none_of(known, is_declared) &&
      (overloads.has_more || std::ranges::any_of(known, is_longer))) {
    std::vector<std::string> types;
    types.reserve(declared.size());
    for (const DeclaredType& type : declared) types.push_back(readable_type(declared_name(type)));
    std::optional<Resolved> made;
    try {
      made = ask_compiler(from, overloads.name, types);
    } catch (const Error&) {
      if (known.empty()) throw;
    }
    // One that the module has is best refused among its overloads.
    if (made && (!made->defaults.empty() || !made->kernel.instance.empty()))
      return choose_kernel(from, file, overloads.name, {made->kernel}, &declared,
                           made->defaults.size());
  }
  return choose_kernel(from, file, overloads.name, known, &declared);
}

const VariableRecord& find_variable(const Artifact& artifact, std::string_view file,
                                    std::string_view name, const HostType& type) {
  const std::string wanted = canonical_name(name);
  const auto is_it = [&](const VariableRecord& variable) {
    return variable.symbol == name || canonical_name(variable.name) == wanted;
  };
  if (std::ranges::count_if(artifact.variables, is_it) > 1)
    throw NotFoundError(
        fmt::format("{} has several variables {}: give each its own name", file, name));
  const auto found = std::ranges::find_if(artifact.variables, is_it);
  if (found == artifact.variables.end()) {
    std::vector<std::string_view> names;
    names.reserve(artifact.variables.size());
    for (const VariableRecord& variable : artifact.variables) names.push_back(variable.name);
    throw NotFoundError(fmt::format("{} has no __device__ or __constant__ variable {}. It has {}",
                                    file, name, names.empty() ? "none" : join(names, ", ")));
  }
  if (found->type.name.empty() ? found->size % type.size != 0 : !same_type(type, found->type)) {
    throw ArgumentError(
        fmt::format("the variable {} in {} is asked for as {} ({} bytes), but holds {} ({} bytes)",
                    name, file, host_type_text(type), type.size,
                    found->type.name.empty() ? "something else" : readable_type(found->type.name),
                    found->type.name.empty() ? found->size : found->type.size));
  }
  return *found;
}

KernelInfo kernel_info(const KernelRecord& kernel) {
  KernelInfo info{kernel.name, kernel.symbol};
  for (std::size_t i = 0; i < kernel.params.size(); ++i) {
    const TypeLevel& type = kernel.params[i].front();
    info.params.push_back({readable_type(type.name), type.size,
                           i < kernel.param_names.size() ? kernel.param_names[i] : ""});
  }
  return info;
}

std::vector<KernelInfo> kernel_infos(const Artifact& artifact) {
  std::vector<KernelInfo> infos;
  infos.reserve(artifact.kernels.size());
  for (const KernelRecord& kernel : artifact.kernels) infos.push_back(kernel_info(kernel));
  return infos;
}

}  // namespace cukiln::detail
