#include "tune/spec.hpp"

#include "bundle/words.hpp"
#include "driver/context.hpp"
#include "model/type_name.hpp"
#include "options/options.hpp"
#include "support/elf.hpp"
#include "tune/memory/alignment_guard.hpp"
#include "tune/memory/elements.hpp"
#include "tune/results/inputs.hpp"

#include <cmath>

namespace cukiln::detail::tuning {
namespace {

/// All but the files that could change which candidate wins.
Hash setup_hash(const TuningSpec& spec, const Recipe& recipe) {
  const TuneOptions& options = spec.options;
  const bool compiles = !recipe.is_image() && !recipe.bundled;
  const Hash usual = hash_of(
      spec.space.hash(), compiles ? spec.loader.pipeline->toolchain(recipe).identity : Hash(),
      recipe.job.arch, recipe.job.settings.macros, options.tolerance.value_or(-1),
      options.cold_cache, static_cast<bool>(options.reference), options.launch_time_limit.count());
  return options.absolute_tolerance == 0 ? usual : hash_of(usual, options.absolute_tolerance);
}

std::string program_of(const TuneOptions& options, const TunedArguments& arguments) {
  const auto build_of = [](const void* address) { return build_at(address).identity; };
  std::set<std::string> builds{build_of(nullptr), build_of(arguments.types.types)};
  if (options.prepare) builds.insert(build_of(&options.prepare.target_type()));
  if (options.reference) builds.insert(build_of(&options.reference.target_type()));
  return hash_of(builds).hex();
}

bool is_measured_by_tool() {
  return is_under_tool() || debug_info_from_environment() == DebugInfo::full;
}

/// Line tables change no code, so those that only CUKILN_DEBUG_INFO asks for make no other result.
std::vector<std::string> option_words(const TuningSpec& spec, const Recipe& recipe) {
  const bool adds_lines = debug_info_from_environment() == DebugInfo::lines;
  return bundle_options((adds_lines ? make_recipe(spec.options.compile) : recipe).job.settings);
}

}  // namespace

TuningSpec::TuningSpec(LoaderParts parts, File from, std::string_view name, TuneOptions with)
    : loader(std::move(parts)),
      file(std::move(from)),
      kernel(trim(name)),
      options(std::move(with)),
      space(options, kernel),
      retune(rebuild_from_environment("CUKILN_RETUNE").value_or(options.retune)),
      results(loader.pipeline->cache()) {
  if (options.tolerance && !(std::isfinite(*options.tolerance) && *options.tolerance >= 0))
    throw ArgumentError("TuneOptions::tolerance must be a finite number, and not negative");
  if (!(std::isfinite(options.absolute_tolerance) && options.absolute_tolerance >= 0))
    throw ArgumentError(
        "TuneOptions::absolute_tolerance must be a finite number, and not negative");
  if (options.max_candidates == 0) throw ArgumentError("TuneOptions::max_candidates is 0");
  if (options.time_budget.count() < 0) throw ArgumentError("TuneOptions::time_budget is negative");
  if (options.launch_time_limit.count() <= 0)
    throw ArgumentError("TuneOptions::launch_time_limit must be positive");
  make_recipe(code(space.origin()).options);
}

Recipe TuningSpec::resolve(const CompileOptions& compile) const {
  return std::visit([&](const auto& from) { return loader.pipeline->resolve(from, compile); },
                    file);
}

Product TuningSpec::build(Recipe& recipe, const std::string& name) const {
  Pipeline& pipeline = *loader.pipeline;
  const bool is_packed = recipe.bundled && recipe.bundled->bundle->sources.empty();
  if (has_one_module() || !name.ends_with('>') || is_packed || recipe.is_image())
    return pipeline.build(recipe);
  check_expression("a kernel's name", name);
  const auto cached = [&](Recipe one) -> std::optional<Product> {
    if (std::exchange(one.rebuild, Rebuild::never) == Rebuild::always) return std::nullopt;
    try {
      return pipeline.build(one);
    } catch (const NotFoundError&) {
      return std::nullopt;
    }
  };
  Recipe listed = recipe;
  std::get<CompileTask>(listed.job.task).instances.push_back(name);
  Recipe late = recipe;
  late.job.task = CompileTask{.instances = {name}, .shares = true};

  // A name that leaves template arguments to the launch cannot be listed. Asked for late, it gives
  // no kernel, and unlike the error that is cached.
  std::optional<Product> product = cached(listed);
  const std::optional<Product> asked_late = product ? std::nullopt : cached(late);
  try {
    if (!product && !(asked_late && asked_late->result.artifact->kernels.empty()))
      product = pipeline.build(listed);
  } catch (const CompileError& error) {
    if (!contains(error.log(), "cannot determine which instance")) throw;
  }
  if (!product) return pipeline.build(recipe);
  recipe = std::move(listed);
  return std::move(*product);
}

Code TuningSpec::code(const Point& point) const {
  return code_for({options.compile, kernel}, space.names(), space.defines(), space.values(point));
}

Module TuningSpec::module(const Recipe& recipe, Product product, const LaunchPolicy& policy) const {
  if (has_one_module()) return loader.take(recipe, std::move(product));
  return TunerAccess::module(
      std::make_shared<ModuleState>(loader.pipeline, recipe, std::move(product), policy));
}

void TuningSpec::prepare(const Module& module, const Candidate& candidate,
                         const KernelState& chosen) const {
  if (options.prepare) return options.prepare(module, candidate);
  if (has_one_module()) return;
  Generation& generation = TunerAccess::state(module).generation();
  const KernelRecord& record = chosen.record();
  const auto artifact = generation.artifact({generation.home().device, chosen.instance()});
  for (const VariableRecord& variable : artifact->variables) {
    if (variable.type.is_const || variable.symbol.starts_with("_ZZ") ||
        contains(variable.name, "$") || std::ranges::count(record.variables, variable.symbol) == 0)
      continue;
    refuse_launch(record, {fmt::format("it uses the variable {}, of which each candidate has its "
                                       "own. Set it in TuneOptions::prepare, or give a function "
                                       "that does nothing if its initial value will do",
                                       variable.name)});
  }
}

std::vector<std::string> argument_kinds(const TypeList& types) {
  std::vector<std::string> kinds;
  for (const HostType* const* type = types.types; *type; ++type) {
    kinds.push_back(((*type)->is_baked ? "baked " : "") + canonical_name(element_text(**type)) +
                    std::string((*type)->depth, '*'));
  }
  return kinds;
}

Request::Request(const TuningSpec& of, const Problem& sizes, const ConfigOf& config,
                 const TunedArguments& all)
    : spec(of),
      problem(sizes),
      config_of(config),
      arguments(all),
      recipe(of.resolve(of.options.compile)),
      program(program_of(of.options, all)),
      alignments(alignments_of(all)),
      is_stored(!is_measured_by_tool()),
      blank{.family = {std::filesystem::path(recipe.file()).filename(), of.kernel,
                       option_words(of, recipe), argument_kinds(all.types), device_model()},
            .problem = {sizes.begin(), sizes.end()},
            .source = source_hash(recipe),
            .setup = setup_hash(of, recipe).hex(),
            .names = of.space.names(),
            .defines = of.space.defines()} {}

IsValid Request::validity() const {
  return [this](const Point& point) {
    return !spec.options.valid || spec.options.valid(spec.space.candidate(point), problem);
  };
}

std::string Request::label() const {
  return fmt::format("{} for {{{}}}", spec.kernel, join(blank.problem, ", "));
}

}  // namespace cukiln::detail::tuning
