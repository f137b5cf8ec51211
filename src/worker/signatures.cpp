#include "worker/signatures.hpp"

#include "base/text.hpp"
#include "base/type_name.hpp"
#include "worker/probes.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

using Answers = std::map<std::string, std::string>;

// Slots are reserved before headers are read, at 0.15 ms each. Names past them take another pass.
constexpr std::size_t slots_for_headers = 16;

std::string address_type(std::string_view name) { return fmt::format("decltype(&{})", name); }

std::optional<std::vector<DeviceTypeInfo>> answer(const Answers& answers,
                                                  const std::string& probe) {
  const auto found = answers.find(probe);
  return found == answers.end() ? std::nullopt : read_slot(found->second);
}

/// Takes the types if `answers` has them for `function`, and they agree with the image's sizes.
bool take_types(KernelRecord& kernel, const Answers& answers, const std::string& function) {
  auto types = answer(answers, probe_parameters(function)).value_or(std::vector<DeviceTypeInfo>());
  for (std::size_t i = types.size(); i < kernel.params.size(); ++i) {
    const auto one = answer(answers, probe_parameter(function, i));
    if (!one || one->size() != 1) return false;
    types.push_back(one->front());
  }
  const auto size = [](const DeviceTypeInfo& type) { return type.front().size; };
  if (!std::ranges::equal(types, kernel.params, {}, size, size)) return false;
  kernel.params = std::move(types);
  return true;
}

void take_type(VariableRecord& variable, const Answers& answers) {
  const auto types = answer(answers, probe_variable(variable.name));
  if (types && types->size() == 1) variable.type = types->front().front();
}

}  // namespace

Unit::Request Signatures::first_request() {
  Scan main_file;
  main_file.add(unit_.job().source);
  const auto& instances = unit_.job().settings.instances;
  return {.slots = instances.size() + main_file.kernels.size() + main_file.variables.size() +
                   slots_for_headers,
          .probes = [this, &instances] {
            scan_ = {};
            for (const std::string_view text : unit_.user_texts()) scan_.add(text);
            std::vector<std::string> probes;
            probes.reserve(instances.size());
            for (const auto& name : instances)
              probes.push_back(probe_parameters(address_type(name)));
            for (const auto& [name, definitions] : scan_.kernels) {
              if (definitions == 1 && !scan_.templates.contains(name)) {
                probes.push_back(probe_parameters(address_type("::" + name)));
              }
            }
            for (const auto& name : scan_.variables) probes.push_back(probe_variable(name));
            return probes;
          }};
}

/// Ways to write the type of a pointer to `kernel`, of which any that compiles is right.
std::vector<std::string> Signatures::spellings(const KernelRecord& kernel,
                                               const Artifact& artifact) const {
  const auto entries_named = [&](std::string_view name) {
    return std::ranges::count(artifact.kernels, name, &KernelRecord::name);
  };
  std::vector<std::string> ways;
  for (const auto& [expression, symbol] : artifact.instances) {
    if (symbol == kernel.symbol) ways.push_back(address_type(expression));
  }
  const SymbolName parsed = parse_symbol(kernel.symbol);
  if (parsed.params) {
    if (entries_named(kernel.name) == 1) ways.push_back(address_type("::" + parsed.name));
    const std::string params =
        replace_all(join(*parsed.params, ", "), " restrict", " __restrict__");
    ways.push_back(fmt::format("void (*)({})", params));
    return ways;
  }
  // The symbol of an extern "C" kernel does not tell its namespace.
  if (entries_named(kernel.name) == 1) ways.push_back(address_type("::" + kernel.name));
  for (const std::string& scope : scan_.namespaces) {
    if (!scope.empty() && entries_named(scope + kernel.name) == 0) {
      ways.push_back(address_type("::" + scope + kernel.name));
    }
  }
  return ways;
}

void Signatures::describe(const Unit::Result& first, Artifact& artifact) {
  const auto& instances = unit_.job().settings.instances;
  for (std::size_t i = 0; i < instances.size(); ++i) {
    artifact.instances[instances[i]] = first.compilation.lowered[i];
  }
  artifact.templates.assign(scan_.templates.begin(), scan_.templates.end());
  for (KernelRecord& kernel : artifact.kernels) {
    kernel.described = kernel.params.empty() ||
                       std::ranges::any_of(spellings(kernel, artifact), [&](const auto& function) {
                         return take_types(kernel, first.answers, function);
                       });
    const auto names = scan_.param_names.find(kernel.name.substr(0, kernel.name.find('<')));
    if (names != scan_.param_names.end() && names->second.size() == kernel.params.size()) {
      kernel.param_names = names->second;
    }
  }
  for (VariableRecord& variable : artifact.variables) take_type(variable, first.answers);
  ask_again(artifact);
}

/// One probe for each parameter, since a whole list may be too long to demangle.
void Signatures::ask_again(Artifact& artifact) {
  std::vector<std::string> probes;
  for (const KernelRecord& kernel : artifact.kernels) {
    if (kernel.described) continue;
    for (const std::string& function : spellings(kernel, artifact)) {
      for (std::size_t i = 0; i < kernel.params.size(); ++i)
        probes.push_back(probe_parameter(function, i));
    }
  }
  for (const VariableRecord& variable : artifact.variables) {
    const bool nameable = !variable.symbol.starts_with("_ZZ") && !contains(variable.name, "(");
    if (variable.type.kind == TypeKind::unknown && nameable)
      probes.push_back(probe_variable(variable.name));
  }
  if (probes.empty()) return;

  const Answers answers = unit_
                              .compile({.flags = {"--fdevice-syntax-only", "-D__CK_NO_IMAGE"},
                                        .slots = probes.size(),
                                        .probes = [&] { return probes; }})
                              .answers;
  for (KernelRecord& kernel : artifact.kernels) {
    kernel.described = kernel.described ||
                       std::ranges::any_of(spellings(kernel, artifact), [&](const auto& function) {
                         return take_types(kernel, answers, function);
                       });
  }
  for (VariableRecord& variable : artifact.variables) take_type(variable, answers);
}

}  // namespace cukiln::detail
