#include "cc/command/compile.hpp"

#include "cc/command/tables.hpp"
#include "cc/device/builds.hpp"
#include "cc/device/fatbin.hpp"
#include "model/target.hpp"
#include "model/type_name.hpp"
#include "support/limits.hpp"

namespace cukiln::detail {
namespace {

std::string dependency_file(const Request& request, const std::string& output) {
  if (!request.dependency_file.empty()) return request.dependency_file;
  return std::filesystem::path(output).replace_extension(".d");
}

Command rule_flags(const Request& request, const std::string& target) {
  Command flags{"-MQ", target};
  if (!request.dependency_target.empty()) flags = {"-MT", request.dependency_target};
  if (request.phony_targets) flags.emplace_back("-MP");
  return flags;
}

Command dependency_flags(const Request& request, const std::string& output) {
  if (request.dependencies.empty()) return {};
  return Command{request.dependencies, "-MF", dependency_file(request, output)} +
         rule_flags(request, output);
}

/// Those that only device code includes are not in what g++ has written.
void add_device_dependencies(const Session& session, const std::vector<Product>& products,
                             const std::string& output) {
  const Request& request = session.request;
  const std::string file = dependency_file(request, output);
  if (request.dependencies.empty() || !std::filesystem::is_regular_file(file)) return;
  std::set<std::string> paths;
  for (const Product& product : products) {
    for (const std::string& path : product.paths(true)) {
      const auto holds = [&](const std::string& folder) { return lies_under(path, folder); };
      if (std::ranges::none_of(session.toolchain.include_dirs, holds))
        paths.insert(make_word(path));
    }
  }
  std::string text = read_file(file).value_or(FileContent()).bytes;
  std::size_t end = text.find('\n');
  while (end < text.size() && text[end - 1] == '\\') end = text.find('\n', end + 1);
  text.insert(std::min(end, text.size()), " \\\n " + join(paths, " \\\n "));
  if (request.phony_targets) text += join(paths, ":\n") + ":\n";
  write_output(file, text);
}

/// nvcc has g++ preprocess device code too, so the flags for g++ set macros in it.
Command host_flags_for_device(const Session& session) {
  const Command& all = session.request.host;
  Command flags;
  Command others;
  for (auto word = all.begin(); word != all.end(); ++word) {
    const bool has_next = is_among(*word, "-I -isystem -include -D -U") && word + 1 != all.end();
    if (has_next || word->starts_with("-I")) {
      flags.push_back(*word);
      if (has_next) flags.push_back(*++word);
    } else if (word->starts_with("-D") || word->starts_with("-U")) {
      flags.push_back(*word);
    } else if ((word->starts_with("-O") && *word != "-Ofast") || contains(*word, "signed-char") ||
               is_among(*word, "-fPIC -fpic -pthread") || word->starts_with("-fshort-") ||
               word->starts_with("-fpack-struct")) {
      flags += {"-Xcompiler", *word};
    } else if (word->starts_with("-f") || word->starts_with("-m") || *word == "-Ofast") {
      others.push_back(*word);
    }
  }
  if (others.empty()) return flags;
  const Command list{session.request.compiler, "-dM", "-E", "-x", "c++", "/dev/null"};
  const std::string before = session.run(list);
  const std::string after = session.run(list + others);
  for (const std::string_view line : split(after, '\n')) {
    const std::string_view macro = line.substr(std::string_view("#define ").size());
    const std::size_t space = macro.find(' ');
    if (!contains(before, std::string(line) + '\n'))
      flags += {"-D", fmt::format("{}={}", macro.substr(0, space), macro.substr(space + 1))};
  }
  return flags;
}

Recipe device_recipe(Session& session, const std::string& input,
                     const std::vector<HostSymbol>& symbols) {
  const Request& request = session.request;
  CompileOptions options{.arch = session.targets.front(),
                         .flags = request.device + host_flags_for_device(session),
                         .lto = request.optimises_at_link,
                         .skip_host_code = true};
  // One source may be built twice into a program, with other flags.
  const auto seed =
      request.is_relocatable ? hash_of(absolute_path(input), options.flags).low >> 33 : 1;
  // Or the names in an unnamed namespace would differ from one target to the next.
  if (session.major() >= 13)
    options.flags.insert(options.flags.begin(), fmt::format("-frandom-seed={}", seed));
  if (request.is_relocatable)
    options.flags.push_back(fmt::format("{}{}{}", own_tag_flag, own_tag_prefix, seed));
  for (const HostSymbol& one : symbols) {
    if (contains(one.expression, "cub::") || contains(one.expression, "thrust::"))
      options.flags.emplace_back(library_kernels_flag);
    // The address of such a variable is no constant.
    if (one.space != HostHalf::Space::managed) options.kernels.push_back(one.expression);
  }
  // A file with others to link is compiled to an object.
  if (request.is_relocatable) options.link = {absolute_path(input)};
  Recipe recipe = session.pipeline.resolve(absolute_path(input), options);
  recipe.link.clear();
  return recipe;
}

/// With nothing in it that an edit above a line, or the clock, would change.
HostCheck host_check(const Session& session, const std::string& input) {
  HostCheck check{
      std::filesystem::current_path(),
      session.cuda_preprocessor() + Command{"-E", "-w", "-D__LINE__=0", "-D__DATE__=\"\"",
                                            "-D__TIME__=\"\"", "-D__TIMESTAMP__=\"\"", input},
      session.toolchain.include_dirs};
  const HostHalf host(run_program(check.command).output, check.toolkit_dirs, false);
  for (const std::string& path : host.paths()) {
    if (const auto file = read_file(path))
      check.files[absolute_path(path)] = hash_bytes(file->bytes);
  }
  for (const HostHalf::Line& line : host.lines_that_count()) check.lines.push_back(line.hash);
  return check;
}

void write_device_code(const Request& request, const std::vector<Artifact>& builds,
                       const std::string& output) {
  write_output(output,
               request.goal == Request::Goal::fatbin ? write_fatbin(builds) : builds.front().image);
}

/// -ptx and -cubin give one build.
std::vector<std::string> wanted_targets(const Session& session) {
  const Request::Goal goal = session.request.goal;
  if (goal != Request::Goal::ptx && goal != Request::Goal::cubin) return session.targets;
  std::set<std::string> names;
  for (const std::string& target : session.targets)
    names.insert((goal == Request::Goal::ptx ? "compute" : "sm") + target.substr(target.find('_')));
  if (names.size() != 1) throw ArgumentError("-ptx and -cubin take one target");
  return {*names.begin()};
}

}  // namespace

void compile_cuda(Session& session, const std::string& input, const std::string& output) {
  const Request& request = session.request;
  const std::string stem = session.stem_for(input);
  const bool is_object = request.goal < Request::Goal::ptx;
  const HostHalf host(session.run(session.cuda_preprocessor() + Command{"-E", input} +
                                  dependency_flags(request, output)),
                      session.toolchain.include_dirs, request.is_relocatable);
  auto check = in_background([&] { return is_object ? host_check(session, input) : HostCheck(); });
  // The first line names the source for debuggers.
  replace_file(stem + ".host.ii", {"# 0 " + assembly_string(input), host.source()}, 0644);
  Command compiler = Command{request.compiler} + request.host;
  if (!request.standard.empty()) compiler.push_back("-std=" + request.standard);
  // The assembly must have the code, and only CUDA's compilers know CUDA's attributes and pragmas.
  // nvcc's front end takes more than g++ does, and CUB counts on that.
  const std::string assembly =
      session.run(compiler + Command{"-fno-lto", "-fpermissive", "-Wno-attributes",
                                     "-Wno-unknown-pragmas", "-Wno-psabi", "-Wno-unused",
                                     "-Wno-unused-parameter", "-S", stem + ".host.ii", "-o", "-"});
  const bool is_recent = session.major() >= 13;
  const HostAssembly made = finish_assembly(
      assembly, host,
      {.variables = request.is_relocatable,
       .instances = request.is_relocatable || !request.own_instances.value_or(is_recent),
       .across_libraries = !request.hides_kernels.value_or(is_recent)});

  ImageRecord record;
  UnitRecord& unit = record.units.emplace_back();
  unit.inspects_kernels = made.inspects_kernels;
  if (host.has_device_code() || !made.symbols.empty() || !is_object) {
    const Recipe recipe = device_recipe(session, input, made.symbols);
    const std::vector<Product> products =
        build_for_targets(session.pipeline, recipe, wanted_targets(session));
    session.warn(products.front().result.artifact->log);
    for (const Product& product : products) record.builds.push_back(*product.result.artifact);
    for (Artifact& build : record.builds) build.log.clear();
    add_device_dependencies(session, products, output);
    unit.job = recipe.job;
  }
  unit.host = check.get();
  unit.id = hash_of(absolute_path(input), made.text, unit.job).hex();
  record.is_relocatable = request.is_relocatable && !record.builds.empty();
  if (!is_object) return write_device_code(request, record.builds, output);

  std::string tables =
      unit_table(unit.id, made.symbols, record.builds, session.own_folder + "/libcukiln_cc.so");
  tables += record.is_relocatable ? relocatable_record(record, stem) : image_table(record, stem);
  replace_file(stem + ".s",
               {made.text, tables, fmt::format(".set __cukiln_unit, __cukiln_unit_{}\n", unit.id)},
               0644);
  std::erase_if(compiler, [](const std::string& flag) { return flag.starts_with("-g"); });
  session.run(compiler + Command{"-w", "-c", stem + ".s", "-o", output});
}

void compile_plain(Session& session, const std::string& input, const std::string& language,
                   const std::string& output) {
  session.run(session.host_compiler(language == "c++") + dependency_flags(session.request, output) +
              Command{"-D__NVCC__", "-c", "-x", language, input, "-o", output});
}

std::string preprocess(Session& session, const std::string& input, const std::string& language,
                       const std::string& target) {
  const Request& request = session.request;
  const bool is_cuda = language == "cu";
  const Command host = is_cuda ? session.cuda_preprocessor()
                               : session.host_compiler(language == "c++") + Command{"-x", language};
  const Command device =
      host + Command{fmt::format("-D__CUDA_ARCH__={}0", Target(session.targets.back()).number)};
  if (request.goal == Request::Goal::preprocessed)
    return session.run((is_cuda ? device : host) + Command{"-E", input});
  const Command listing =
      Command{request.dependencies == "-MD" ? "-M" : "-MM", input} + rule_flags(request, target);
  return session.run(host + listing) + (is_cuda ? session.run(device + listing) : "");
}

}  // namespace cukiln::detail
