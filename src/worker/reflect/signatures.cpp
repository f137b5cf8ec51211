#include "worker/reflect/signatures.hpp"

#include "model/call.hpp"
#include "model/type_name.hpp"
#include "worker/dialect/stand_ins.hpp"
#include "worker/reflect/definitions.hpp"
#include "worker/unit/probes.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

using Answers = std::map<std::string, std::string>;

// Slots are reserved before headers are read, at 0.15 ms each. Names past them take another pass.
constexpr std::size_t slots_for_headers = 16;

std::string address_type(std::string_view name) { return fmt::format("decltype(&{})", name); }

/// About as many as the main file has kernels and variables.
std::size_t slots_for(std::string_view source) {
  const std::vector<Token> all = tokenise(source, false);
  std::size_t count =
      contains(source, "include") || contains(source, "define") ? slots_for_headers : 0;
  bool is_marked = false;
  for (const Token& token : all) {
    count += static_cast<std::size_t>(token == "__global__" ||
                                      (is_marked && is_among(token.text, "; , = [")));
    is_marked = (is_marked && !is_among(token.text, "; = [ (")) ||
                is_among(token.text, "__device__ __constant__ __managed__");
  }
  return count;
}

std::optional<std::vector<DeviceTypeInfo>> answer(const Answers& answers,
                                                  const std::string& probe) {
  const auto found = answers.find(probe);
  return found == answers.end() ? std::nullopt : read_slot(found->second);
}

/// The types that `answers` has for `function`, if they agree with what the image says of `kernel`.
std::optional<std::vector<DeviceTypeInfo>> types_of(const KernelRecord& kernel,
                                                    const Answers& answers,
                                                    const std::string& function) {
  auto types = answer(answers, probe_parameters(function)).value_or(std::vector<DeviceTypeInfo>());
  for (std::size_t i = types.size(); i < kernel.params.size(); ++i) {
    const auto one = answer(answers, probe_parameter(function, i));
    if (!one || one->size() != 1) return std::nullopt;
    types.push_back(one->front());
  }
  const auto agree = [](const DeviceTypeInfo& probed, const DeviceTypeInfo& image) {
    const bool floating = probed.front().kind == TypeKind::floating;
    return probed.front().size == image.front().size &&
           (image.front().kind == TypeKind::unknown ||
            floating == (image.front().kind == TypeKind::floating));
  };
  if (!std::ranges::equal(types, kernel.params, agree)) return std::nullopt;
  return types;
}

void take_type(VariableRecord& variable, const Answers& answers) {
  for (const bool may_be_managed : {true, false}) {
    const auto types = answer(answers, probe_variable(variable.name, may_be_managed));
    if (types && types->size() == 1) variable.type = types->front().front();
  }
}

}  // namespace

std::string Signatures::instance_type(const std::string& instance) const {
  const std::string address = unit_.spelled(kernel_expression(instance));
  return is_address(kernel_expression(instance)) ? fmt::format("decltype({})", address)
                                                 : address_type(address);
}

bool Signatures::is_variable(std::string_view instance) const {
  return instance.starts_with("&::") &&
         names_.variables.contains(std::string(template_name(instance.substr(3))));
}

Pass Signatures::first_pass() {
  const auto choose = [this](std::size_t room) {
    names_ = DeviceNames(unit_.outline(), std::bind_front(&Unit::compiles, &unit_));
    std::vector<std::string> probes;
    for (const auto& name : unit_.job().instances()) {
      if (!is_variable(name)) probes.push_back(probe_parameters(instance_type(name)));
    }
    for (const auto& [name, definitions] : names_.kernels) {
      if (definitions.size() == 1 && !names_.templates.contains(name))
        probes.push_back(probe_parameters(address_type("::" + name)));
    }
    for (const auto& name : names_.variables)
      probes.push_back(probe_variable(name, names_.managed.contains(name)));
    probes.resize(std::min(probes.size(), room - 1));
    return members_.after(std::move(probes), unit_);
  };
  return {.slots = unit_.job().instances().size() + slots_for(unit_.job().source) + 1,
          .probes = choose};
}

std::vector<Signatures::Spelling> Signatures::spellings(const KernelRecord& kernel,
                                                        const Artifact& artifact) const {
  const auto others_named = [&](std::string_view name) {
    return std::ranges::any_of(artifact.kernels, [&](const KernelRecord& other) {
      return &other != &kernel && other.name == name;
    });
  };
  std::vector<Spelling> ways;
  for (const auto& [expression, symbol] : artifact.instances) {
    if (symbol == kernel.symbol) ways.push_back({kernel.name, instance_type(expression), true});
  }
  const SymbolName parsed = parse_symbol(kernel.symbol);
  if (parsed.name != kernel.symbol) {
    if (!others_named(kernel.name))
      ways.push_back({kernel.name, address_type("::" + parsed.name), true});
    if (!parsed.params) return ways;
    const std::string params = replace_all(join(*parsed.params, ", "), " restrict", " __restrict");
    ways.push_back({kernel.name, fmt::format("void (*)({})", params), true});
    return ways;
  }
  // The symbol of an extern "C" kernel tells neither its namespace nor which overload it is.
  std::set<std::string> scopes = names_.namespaces;
  scopes.emplace();
  for (const std::string& scope : scopes) {
    const std::string name = scope + kernel.symbol;
    const auto scanned = names_.kernels.find(name);
    const bool found = scanned != names_.kernels.end();
    if (!others_named(name)) ways.push_back({name, address_type("::" + name), found});
    for (const std::string& params : found ? scanned->second : std::vector<std::string>()) {
      ways.push_back(
          {name, fmt::format("decltype(static_cast<void (*)({})>(&::{}))", params, name), false});
    }
  }
  return ways;
}

void Signatures::take_answers(Artifact& artifact, const Answers& answers, bool all_asked) const {
  // C++ kernels go first, so that an extern "C" one can be told from those that overload it.
  for (const bool mangled : {true, false}) {
    for (KernelRecord& kernel : artifact.kernels) {
      if (kernel.described || kernel.symbol.starts_with("_Z") != mangled) continue;
      std::optional<KernelRecord> found;
      bool unanimous = all_asked;
      for (const Spelling& way : spellings(kernel, artifact)) {
        auto types = types_of(kernel, answers, way.type);
        const auto is_overload = [&](const KernelRecord& other) {
          return other.described && other.name == way.name && other.params == types;
        };
        if (!types || (!way.certain && std::ranges::any_of(artifact.kernels, is_overload)))
          continue;
        unanimous = way.certain || (unanimous && (!found || found->params == *types));
        found = {.name = way.name, .params = std::move(*types)};
        if (way.certain) break;
      }
      if (!found || !unanimous) continue;
      kernel.name = std::move(found->name);
      kernel.params = std::move(found->params);
      kernel.described = true;
    }
  }
}

void Signatures::describe(const PassResult& first, Artifact& artifact) {
  const auto instances = unit_.job().instances();
  for (std::size_t i = 0; i < instances.size(); ++i) {
    artifact.instances[instances[i]] = first.output.lowered[i];
  }
  artifact.templates.assign(names_.templates.begin(), names_.templates.end());
  for (KernelRecord& kernel : artifact.kernels) kernel.described = false;
  take_answers(artifact, first.answers, false);
  artifact.shapes = members_.read(first.answers);
  for (KernelRecord& kernel : artifact.kernels)
    kernel.described = kernel.described || kernel.params.empty();
  for (VariableRecord& variable : artifact.variables) {
    take_type(variable, first.answers);
    const auto unmarked = names_.unmarked.find(variable.name);
    if (unmarked != names_.unmarked.end() && unmarked->second &&
        !names_.variables.contains(variable.name))
      variable.type.is_const = true;
  }
  const bool has_unseen_members = members_.was_full();
  ask_again(artifact);
  if (has_unseen_members) ask_for_unseen_members(artifact);
  std::vector<std::string> hints;
  for (const std::string& instance : instances) hints.push_back(instance_type(instance));
  artifact.definitions = read_definitions(unit_.outline(), reached_types(unit_.outline(), hints));
  for (KernelRecord& kernel : artifact.kernels) {
    const auto names = names_.param_names.find(kernel.name.substr(0, kernel.name.find('<')));
    if (names != names_.param_names.end() && names->second.size() == kernel.params.size())
      kernel.param_names = names->second;
  }
}

bool Signatures::in_doubt(const VariableRecord& variable) const {
  // A function's own static is a device variable under nvcc too.
  if (!variable.used || variable.type.is_const || variable.symbol.starts_with("_ZZ")) return false;
  // The compiler makes tables of its own, and numbers them after a dollar sign.
  return (variable.type.kind == TypeKind::unknown && !contains(variable.name, "$")) ||
         names_.unmarked.contains(variable.name);
}

/// One probe for each parameter, since a whole list may be too long to demangle.
void Signatures::ask_again(Artifact& artifact) {
  std::vector<std::string> probes;
  for (const KernelRecord& kernel : artifact.kernels) {
    if (kernel.described) continue;
    for (const Spelling& way : spellings(kernel, artifact)) {
      for (std::size_t i = 0; i < kernel.params.size(); ++i)
        probes.push_back(probe_parameter(way.type, i));
    }
  }
  for (const VariableRecord& variable : artifact.variables) {
    if (in_doubt(variable)) probes.push_back(probe_constness(variable.name));
  }
  PassResult second = ask(probes, artifact);
  take_answers(artifact, second.answers, true);

  // The types come last, as one that has no name spoils every answer of its pass.
  probes.clear();
  for (VariableRecord& variable : artifact.variables) {
    const std::string probe = probe_constness(variable.name);
    const auto plain = in_doubt(variable) ? answer(second.answers, probe) : std::nullopt;
    if (!plain) continue;
    variable.type.is_const = plain->at(0).front().is_const;
    if (contains(second.remarks[probe], "__ck_marked")) {
      if (variable.type.kind == TypeKind::unknown)
        probes.push_back(probe_variable(variable.name, true));
    } else if (!variable.type.is_const) {
      host_variables_.insert(variable.symbol);
    }
  }
  const Answers types = ask(probes, artifact).answers;
  for (VariableRecord& variable : artifact.variables) take_type(variable, types);
}

/// For the structs past the limit of one probe, a few at a time.
void Signatures::ask_for_unseen_members(Artifact& artifact) {
  constexpr std::size_t batch = 48;
  std::set<std::string> unseen;
  const auto note = [&](const DeviceTypeInfo& type, const std::string& probe) {
    const ShapeIndex* shape = artifact.shapes.find(type.back().name);
    if (type.back().kind == TypeKind::value && type.back().size != 0 &&
        (!shape || artifact.shapes.all[*shape].kind == ShapeKind::opaque))
      unseen.insert(probe);
  };
  const auto as_parameter = [](const TypeLevel& type) {
    return probe_parameters(fmt::format("void (*)({})", type.name));
  };
  for (const KernelRecord& kernel : artifact.kernels) {
    for (const DeviceTypeInfo& param : kernel.params) note(param, as_parameter(param.front()));
  }
  for (const VariableRecord& variable : artifact.variables)
    note({variable.type}, as_parameter(variable.type));
  std::erase_if(artifact.shapes.named, [&](const auto& one) {
    ShapeIndex index = one.second;
    while (index < artifact.shapes.all.size() && artifact.shapes.all[index].has_inner())
      index = artifact.shapes.all[index].inner;
    return index < artifact.shapes.all.size() &&
           artifact.shapes.all[index].kind == ShapeKind::opaque;
  });
  const std::vector<std::string> all(unseen.begin(), unseen.end());
  for (auto at = all.begin(); at != all.end();) {
    const auto first = std::exchange(at, at + std::min<std::ptrdiff_t>(batch, all.end() - at));
    ask({first, at}, artifact, Start::at_hints);
  }
}

PassResult Signatures::ask(const std::vector<std::string>& probes, Artifact& artifact,
                           Start start) {
  if (probes.empty()) return {};
  // 265 and 330 are the errors for a private member, which is worth a look all the same.
  PassResult result = run_pass(
      unit_, {.flags = {"--fdevice-syntax-only", "-D__CK_NO_IMAGE", "--diag-suppress=265,330",
                        fmt::format("--pre-include={}/cukiln/detail/marks.h", header_folder)},
              .slots = probes.size() + 1,
              .probes = [&](std::size_t) { return members_.after(probes, unit_, start); },
              .plain_warnings = true});
  artifact.shapes.merge(members_.read(result.answers));
  return result;
}

}  // namespace cukiln::detail
