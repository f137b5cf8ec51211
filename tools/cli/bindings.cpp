#include <cukiln/loader.hpp>

#include "commands.hpp"
#include "generate.hpp"
#include "host_names.hpp"
#include "model/option_table.hpp"
#include "model/type_name.hpp"
#include "options/flags.hpp"
#include "recipe/recipe.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <iostream>
#include <optional>
#include <set>

namespace cukiln::cli {
namespace {

using detail::join;
using detail::replace_all;

template <class Range>
std::string literals(const Range& range, auto spell) {
  std::vector<std::string> all;
  all.reserve(range.size());
  for (const auto& item : range) all.push_back(spell(item));
  return '{' + join(all, ", ") + '}';
}

/// Whether the flag names a file or folder by its path from the working directory.
bool is_relative(const detail::Flag& flag) {
  return !flag.value.starts_with('/') &&
         (flag.name == "--include-path" || flag.name == "--system-include" ||
          (flag.name == "--pre-include" && detail::stamp_file(flag.value.c_str())));
}

/// So that they mean the same wherever the program runs. Other flags stay as they were written.
std::vector<std::string> with_absolute_paths(const std::vector<std::string>& strings) {
  std::vector<std::string> result;
  for (auto next = strings.begin(); next != strings.end();) {
    std::vector<std::string> group;
    std::optional<std::vector<detail::Flag>> flags;
    while (!flags && next != strings.end()) {
      group.push_back(*next++);
      try {
        std::vector<std::string> warnings;
        flags = detail::parse_flags(group, warnings);
      } catch (const ArgumentError&) {
        // Either its value is the next string, or it is itself the value of an unknown flag.
        if (!detail::trim(group.front()).starts_with('-')) break;
      }
    }
    if (flags && std::ranges::any_of(*flags, is_relative)) {
      group.clear();
      for (const detail::Flag& flag : *flags) {
        group.push_back(flag.name);
        if (is_relative(flag))
          group.push_back(replace_all(detail::absolute_path(flag.value), ",", "\\,"));
        else if (!flag.value.empty())
          group.back() += '=' + flag.value;
      }
    }
    result.insert(result.end(), group.begin(), group.end());
  }
  return result;
}

/// Every member that add_compile_options can set, but for the policy.
std::string options_text(CompileOptions options) {
  options.flags = with_absolute_paths(options.flags);
  std::vector<std::string> members;
  const auto add = [&](std::string_view name, const std::string& value, std::string_view usual) {
    if (value != usual) members.push_back(fmt::format(".{} = {}", name, value));
  };

  add("defines",
      literals(options.defines,
               [](const Define& one) {
                 return fmt::format("cukiln::Define({}, {})", literal(one.name),
                                    literal(one.value));
               }),
      "{}");
  add("include_paths",
      literals(options.include_paths,
               [](const auto& one) {
                 return "std::filesystem::path(" + literal(detail::absolute_path(one)) + ')';
               }),
      "{}");
  add("arch", literal(options.arch), "\"\"");
  const auto spell = [](const auto& value) {
    if constexpr (std::is_same_v<decltype(value), const bool&>) {
      return fmt::format("{}", value);
    } else {
      return literals(value, [](const std::string& item) { return literal(item); });
    }
  };
  for (const detail::OptionRow& row : detail::option_table) {
    std::visit(
        [&](auto member) {
          add(row.member_name, spell(options.*member), spell(CompileOptions().*member));
        },
        row.member);
  }
  return '{' + join(members, ", ") + '}';
}

struct Binding {
  std::string initialiser;
  std::string function;
  std::string member;
};

std::string function_name(const KernelInfo& kernel, bool overloaded, const std::string& type,
                          std::set<std::string>& taken) {
  std::string spelled = kernel.name;
  for (const Parameter& param : kernel.params) {
    if (overloaded) spelled += ' ' + detail::host_spelling(param.type);
  }
  std::string name = declarable(identifier(
      replace_all(replace_all(replace_all(spelled, "-", " minus "), "**", "* ptr"), "&", " ref")));
  if (name == type) name += '_';
  // Either might be taken for the other, and no check would tell.
  if (!taken.insert(name).second) {
    throw ArgumentError(
        fmt::format("{} would be called {}, which is already taken: rename it", spelled, name));
  }
  return name;
}

/// Adds the names of its parameters to `declared`.
Binding binding_of(const KernelInfo& kernel, bool overloaded, const std::string& name,
                   const std::string& member, std::set<std::string>& declared) {
  std::set<std::string> names;
  std::vector<std::string> types;
  std::string params;
  std::string arguments;
  for (const Parameter& param : kernel.params) {
    if (param.type.empty())
      throw ArgumentError("the types of " + kernel.name +
                          " are not known: make bindings from its source");
    types.push_back(global_type(param.type));
    const std::string own = unused_name(
        param.name.empty() ? fmt::format("argument{}", types.size()) : declarable(param.name),
        names);
    params += fmt::format(",\n      cukiln::PassableAs<{}> auto&& {}", types.back(), own);
    arguments += fmt::format(", static_cast<decltype({0})>({0})", own);
  }
  const std::string config = unused_name("config", names);
  declared.merge(names);
  const std::string signature = fmt::format("void({})", join(types, ", "));
  return {fmt::format("{}(module.kernel<{}>({}))", member, signature,
                      literal(overloaded ? kernel.symbol : kernel.name)),
          fmt::format("  void {}(\n      const cukiln::LaunchConfig& {}{}) const {{\n    "
                      "this->{}.launch({}{});\n  }}\n",
                      name, config, params, member, config, arguments),
          fmt::format("  cukiln::TypedKernel<{}> {};\n", signature, member)};
}

std::string header_text(const BindingsCommand& command, Compiled compiled) {
  const std::string type =
      command.name.empty() ? identifier(compiled.file.stem().native()) + "_kernels" : command.name;
  if (type != declarable(identifier(type)))
    throw ArgumentError(fmt::format("\"{}\" cannot name a struct", type));
  std::string text =
      "// Generated by `cukiln bindings`. Do not edit.\n#pragma once\n\n#include "
      "<cukiln/cukiln.hpp>\n";
  for (const std::string& header : command.headers) {
    if (header.find_first_of("\"\n") != std::string::npos)
      throw ArgumentError("a header's name cannot hold a quote or a line break");
    text += fmt::format("#include \"{}\"\n", header);
  }
  std::ranges::sort(compiled.kernels, {},
                    [](const KernelInfo& kernel) { return std::pair(kernel.name, kernel.symbol); });
  const auto is_overloaded = [&](const KernelInfo& kernel) {
    return std::ranges::count(compiled.kernels, kernel.name, &KernelInfo::name) > 1;
  };
  // Functions have the first choice of names.
  std::set<std::string> taken{type};
  std::vector<std::string> names;
  names.reserve(compiled.kernels.size());
  for (const KernelInfo& kernel : compiled.kernels)
    names.push_back(function_name(kernel, is_overloaded(kernel), type, taken));

  std::set<std::string> declared(names.begin(), names.end());
  std::vector<std::string> initialisers;
  std::string functions;
  std::string members;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const KernelInfo& kernel = compiled.kernels[i];
    const Binding binding = binding_of(kernel, is_overloaded(kernel), names[i],
                                       unused_name(names[i] + "_kernel", taken), declared);
    initialisers.push_back(binding.initialiser);
    functions += '\n' + binding.function;
    members += binding.member;
  }
  if (detail::contains(members, "::std::complex<")) text += "#include <complex>\n";
  return text +
         without_macros(
             fmt::format("\nstruct {0} {{\n  explicit {0}(const cukiln::Loader& loader)\n      : "
                         "{0}(loader.load({1}, {2})) {{}}\n"
                         "  explicit {0}([[maybe_unused]] const cukiln::Module& module){3}{4} "
                         "{{}}\n{5}\n{6}}};\n",
                         type, literal(name_of(compiled.file, command.base)),
                         options_text(command.options), initialisers.empty() ? "" : "\n      : ",
                         join(initialisers, ",\n        "), functions, members),
             declared);
}

}  // namespace

int bindings(const BindingsCommand& command) {
  CompileOptions options = command.options;
  // Only signatures are wanted, so no GPU is. Ready-made files cannot be linked into PTX.
  const bool links_images = std::ranges::any_of(
      options.link, [](const auto& file) { return detail::is_ready_made(file.native()); });
  if (options.arch.empty()) options.arch = links_images ? "sm_90" : "compute_90";
  const Compiled compiled = Loader().compile(as_named(command.file), options);
  const std::string text = header_text(command, compiled);
  if (command.output.empty()) {
    std::cout << text;
  } else {
    old_output(command.output, {"// Generated by `cukiln bindings`."});
    write_file(command.output, text);
  }
  if (!command.depfile.empty())
    write_depfile(command.depfile, command.output, compiled.dependencies);
  return success;
}

}  // namespace cukiln::cli
