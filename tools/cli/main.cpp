#include "commands.hpp"

#include <cukiln/error.hpp>

#include "model/option_table.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>
#include <iostream>

namespace {

using namespace cukiln;

/// The flags that every command which compiles has. With `targets`, it takes many.
void add_compile_options(CLI::App& app, CompileOptions& options,
                         std::vector<std::string>* targets = nullptr) {
  const auto repeated = [&](const char* name, const char* type, const char* help, auto add) {
    app.add_option_function<std::vector<std::string>>(
           name, [add](const auto& values) { std::ranges::for_each(values, add); }, help)
        ->type_name(type)
        ->allow_extra_args(false);
  };
  repeated("-I", "DIR", "Add an include folder",
           [&](const std::string& folder) { options.include_paths.emplace_back(folder); });
  repeated("-D", "NAME[=VALUE]", "Define a macro", [&](const std::string& text) {
    const auto equals = text.find('=');
    options.defines.emplace_back(text.substr(0, equals),
                                 equals == std::string::npos ? "1" : text.substr(equals + 1));
  });
  for (const detail::OptionRow& row : detail::option_table) {
    if (row.is_switch()) {
      app.add_flag_callback(
          std::string(row.word), [&] { row.apply(options); }, std::string(row.help));
    } else if (!row.word.empty()) {
      repeated(row.word.data(), row.value_name.data(), row.help.data(),
               [&](const std::string& value) { row.apply(options, value); });
    }
  }
  const char* const about_target = "The target, such as sm_90; by default the current GPU's";
  if (targets) {
    app.add_option("--arch", *targets, about_target)->delimiter(',')->allow_extra_args(false);
  } else {
    app.add_option("--arch", options.arch, about_target);
  }
  app.add_flag_callback(
      "--force", [&] { options.rebuild = Rebuild::always; }, "Compile even if cached");
  app.footer("Arguments after -- are compiler flags.");
}

int run(int argc, char** argv) {
  CLI::App app("Compiles and caches CUDA kernels with NVRTC.", "cukiln");
  app.set_version_flag("--version", CUKILN_VERSION);
  app.require_subcommand(1);
  app.option_defaults()->disable_flag_override();

  cli::CompileCommand command;
  CLI::App* compile =
      app.add_subcommand("compile", "Compile files into the cache, and list their kernels");
  compile->add_option("FILE", command.files, "Paths, or names on CUKILN_PATH")->required();
  add_compile_options(*compile, command.options);
  compile->add_option("-o", command.output, "Also write the image")->type_name("OUT.cubin|OUT.ptx");
  compile
      ->add_option("--as-compiled", command.as_compiled,
                   "Write the files here as --skip-host-code leaves them")
      ->type_name("DIR")
      ->needs(std::string(detail::SwitchName(&CompileOptions::skip_host_code).word));
  compile->add_flag("--json", command.json, "Print one JSON object for each file");

  cli::BindingsCommand bound;
  CLI::App* bindings =
      app.add_subcommand("bindings", "Write a C++ header with a typed function for each kernel");
  bindings->add_option("FILE", bound.file, "A path, or a name on CUKILN_PATH")->required();
  add_compile_options(*bindings, bound.options);
  CLI::Option* output =
      bindings->add_option("-o", bound.output, "Where to write it; by default to stdout");
  bindings->add_option("--name", bound.name, "The struct's name; by default STEM_kernels");
  bindings
      ->add_option("--header", bound.headers, "Include a header that declares the kernels' types")
      ->allow_extra_args(false);
  bindings->add_option("--base-dir", bound.base, "Load the file by its path from here")
      ->type_name("DIR");
  bindings->add_option("--depfile", bound.depfile, "Write the files read as a Make rule")
      ->needs(output);

  cli::BundleCommand packed;
  CLI::App* bundle =
      app.add_subcommand("bundle", "Pack kernels to run without their sources or NVRTC");
  bundle->add_option("FILE", packed.files, "Paths, or names on CUKILN_PATH")->required();
  add_compile_options(*bundle, packed.options, &packed.targets);
  bundle
      ->add_option("-o", packed.output,
                   "The bundle, or if it ends in .cpp, .cc or .cxx, a source that builds it in")
      ->required();
  bundle->add_flag("--with-sources", packed.sources,
                   "Pack the sources too, for other options and instances");
  bundle->add_flag(
      "--with-calls", packed.calls,
      "Also pack the instances, calls and constants that runs with this cache asked for");
  bundle->add_flag("--with-variants", packed.variants,
                   "Also pack the variants that runs with this cache have used");
  bundle->add_flag("--with-tuning", packed.tuning,
                   "Also pack the results of tuning in this cache, and the winners' code");
  bundle->add_option("--constant", packed.constants, "Pack a value for Module::constant")
      ->type_name("EXPR")
      ->allow_extra_args(false);
  bundle->add_option("--base-dir", packed.base, "Name files by their paths from here")
      ->type_name("DIR");
  bundle->add_option("--depfile", packed.depfile, "Write the files read as a Make rule");

  std::string size;
  CLI::App* cache =
      app.add_subcommand("cache", "Look after the cache folder")->require_subcommand(1);
  cache->add_subcommand("stats", "Show its size and limit");
  cache->add_subcommand("list", "Show each result, the last used first");
  cache->add_subcommand("trim", "Remove the least recently used entries")
      ->add_option("--size", size, "What to leave, such as 500M; by default the limit");
  cache->add_subcommand("clear", "Remove all entries, but not the results of tuning");
  cache->add_subcommand("verify", "Check every entry, and remove those that are damaged");

  cli::TuningCommand tuned;
  CLI::App* tuning =
      app.add_subcommand("tuning", "Show or forget the results of tuning")->require_subcommand(1);
  CLI::App* list = tuning->add_subcommand("list", "Show each problem's winner, the newest first");
  list->add_option("NAME", tuned.name, "Only for this kernel or file");
  list->add_flag("--all", tuned.all, "Show every candidate");
  list->add_flag("--json", tuned.json, "Print one JSON object for each candidate")
      ->excludes(list->add_flag("--csv", tuned.csv, "Print CSV"));
  CLI::App* forget = tuning->add_subcommand("forget", "Remove results, here and on the server");
  forget->add_option("NAME", tuned.name, "A kernel or a file");
  forget->add_flag("--all", tuned.all, "All that this cache has");

  std::string specialised;
  CLI::App* variants = app.add_subcommand(
      "variants", "Show what the kernels that programs have run gained, or why they did not");
  variants->add_option("NAME", specialised, "Only for this kernel or file");
  variants->add_flag("--json", command.json, "Print one JSON object for each kernel");

  std::string watched;
  CLI::App* watch = app.add_subcommand(
      "watch", "Compile a file at each save, and show its diagnostics, registers and spills");
  watch->add_option("FILE", watched, "A path, or a name on CUKILN_PATH")->required();
  add_compile_options(*watch, command.options);

  app.add_subcommand("doctor", "Check the driver, GPUs, NVRTC, headers and cache folder");

  char** const separator = std::find(argv, argv + argc, std::string_view("--"));
  if (separator != argv + argc) command.options.flags.assign(separator + 1, argv + argc);
  try {
    app.parse(static_cast<int>(separator - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? cli::success : cli::trouble;
  }
  packed.options.flags = bound.options.flags = command.options.flags;
  if (*bundle) return cli::bundle(packed);
  if (*cache) return cli::cache(cache->get_subcommands().at(0)->get_name(), size);
  tuned.forgets = forget->parsed();
  if (*tuning) return cli::tuning(tuned);
  if (*variants) return cli::variants(specialised, command.json);
  if (*watch) return cli::watch(watched, command.options);
  if (*bindings) return cli::bindings(bound);
  return *compile ? cli::compile(command) : cli::doctor();
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // so that an output past `ulimit -f` is an error like any other
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "cukiln: " << error.what() << '\n';
    return dynamic_cast<const cukiln::CompileError*>(&error) ? cukiln::cli::failure
                                                             : cukiln::cli::trouble;
  }
}
