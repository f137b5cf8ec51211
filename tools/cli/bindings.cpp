#include <cukiln/loader.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/type_name.hpp"
#include "commands.hpp"

#include <algorithm>
#include <iostream>
#include <set>

namespace cukiln::cli {
namespace {

using detail::join;
using detail::replace_all;

std::string literal(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    quoted += plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return quoted + '"';
}

template <class Range>
std::string literals(const Range& range, auto spell) {
  std::vector<std::string> all;
  all.reserve(range.size());
  for (const auto& item : range) all.push_back(spell(item));
  return '{' + join(all, ", ") + '}';
}

/// Runs of other characters become one underscore: "scale_float_4".
std::string identifier(std::string_view text) {
  std::string name;
  bool gap = false;
  for (const char c : text) {
    const bool kept = detail::is_name_char(c) && c > 0;
    if (kept) name.append(gap && !name.empty() ? "_" : "").push_back(c);
    gap = !kept;
  }
  return name.empty() || detail::is_digit(name[0]) ? 'k' + name : name;
}

std::string unused_name(std::string name, std::set<std::string>& taken) {
  while (!taken.insert(name).second) name += '_';
  return name;
}

/// Every member that add_compile_options can set, but for the policy.
std::string options_text(const CompileOptions& options) {
  std::vector<std::string> members;
  const auto add = [&](std::string_view name, const std::string& value, std::string_view usual) {
    if (value != usual) members.push_back(fmt::format(".{} = {}", name, value));
  };
  const auto path = [](const std::filesystem::path& one) { return literal(one.native()); };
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
  add("kernels", literals(options.kernels, literal), "{}");
  add("flags", literals(options.flags, literal), "{}");
  add("link", literals(options.link, path), "{}");
  add("lto", fmt::format("{}", options.lto), "false");
  add("nvcc_defaults", fmt::format("{}", options.nvcc_defaults), "true");
  add("skip_host_code", fmt::format("{}", options.skip_host_code), "false");
  return '{' + join(members, ", ") + '}';
}

struct Binding {
  std::string initialiser;
  std::string function;
  std::string member;
};

Binding bind(const KernelInfo& kernel, bool overloaded, std::set<std::string>& taken) {
  std::vector<std::string> types;
  std::vector<std::string> params;
  std::vector<std::string> arguments;
  std::set<std::string> names;
  for (const Parameter& param : kernel.params) {
    if (param.type.empty())
      throw ArgumentError("the types of " + kernel.name +
                          " are not known: make bindings from its source");
    types.push_back(detail::host_spelling(param.type));
    names.insert(param.name);
  }
  const std::string config = unused_name("config", names);
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::string& given = kernel.params[i].name;
    const std::string name =
        given.empty() ? unused_name(fmt::format("argument{}", i + 1), names) : given;
    params.push_back(fmt::format(",\n      cukiln::PassableAs<{}> auto&& {}", types[i], name));
    arguments.push_back(", " + name);
  }
  const std::string signature = fmt::format("void({})", join(types, ", "));
  const std::string spelled = kernel.name + (overloaded ? ' ' + join(types, " ") : "");
  const std::string name = identifier(
      replace_all(replace_all(replace_all(spelled, "-", " minus "), "**", "* ptr"), "&", " ref"));
  // Either might be taken for the other, and no check would tell.
  if (!taken.insert(name).second) {
    throw ArgumentError(
        fmt::format("{} would be called {}, which is already taken: rename it", spelled, name));
  }
  const std::string member = unused_name(name + "_kernel", taken);
  return {fmt::format("{}(module.kernel<{}>({}))", member, signature,
                      literal(overloaded ? kernel.symbol : kernel.name)),
          fmt::format("  void {}(\n      const cukiln::LaunchConfig& {}{}) const {{\n    "
                      "this->{}.launch({}{});\n  }}\n",
                      name, config, join(params, ""), member, config, join(arguments, "")),
          fmt::format("  cukiln::TypedKernel<{}> {};\n", signature, member)};
}

std::string header_text(const BindingsCommand& command, Compiled compiled) {
  const std::string type =
      command.name.empty() ? identifier(compiled.file.stem().native()) + "_kernels" : command.name;
  if (type != identifier(type))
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
  std::set<std::string> taken{type};
  std::vector<std::string> initialisers;
  std::string functions;
  std::string members;
  for (const KernelInfo& kernel : compiled.kernels) {
    const Binding binding = bind(
        kernel, std::ranges::count(compiled.kernels, kernel.name, &KernelInfo::name) > 1, taken);
    initialisers.push_back(binding.initialiser);
    functions += '\n' + binding.function;
    members += binding.member;
  }
  return text + fmt::format(
                    "\nstruct {0} {{\n  explicit {0}(const cukiln::Loader& loader)\n      : "
                    "{0}(loader.load({1}, {2})) {{}}\n"
                    "  explicit {0}([[maybe_unused]] const cukiln::Module& module){3}{4} "
                    "{{}}\n{5}\n{6}}};\n",
                    type, literal(compiled.file.filename().native()), options_text(command.options),
                    initialisers.empty() ? "" : "\n      : ", join(initialisers, ",\n        "),
                    functions, members);
}

std::string depfile_text(const std::string& target,
                         const std::vector<std::filesystem::path>& files) {
  const auto escaped = [](const std::string& path) {
    return replace_all(replace_all(replace_all(path, "$", "$$"), " ", "\\ "), "#", "\\#");
  };
  std::string text = escaped(target) + ':';
  for (const auto& file : files) text += " \\\n  " + escaped(file);
  return text + '\n';
}

}  // namespace

int bindings(const BindingsCommand& command) {
  CompileOptions options = command.options;
  if (options.arch.empty())
    options.arch = "compute_90";  // only signatures are wanted, so no GPU is
  const Compiled compiled = Loader().compile(as_named(command.file), options);
  const std::string text = header_text(command, compiled);
  if (command.output.empty()) {
    std::cout << text;
  } else {
    write_file(command.output, text);
  }
  if (!command.depfile.empty())
    write_file(command.depfile, depfile_text(command.output, compiled.dependencies));
  return success;
}

}  // namespace cukiln::cli
