#include "pipeline/pipeline.hpp"

#include "bundle/match.hpp"
#include "bundle/words.hpp"
#include "image/image.hpp"
#include "model/include_roots.hpp"
#include "pipeline/flag_warnings.hpp"
#include "support/archive.hpp"
#include "support/log.hpp"

namespace cukiln::detail {
namespace {

CacheKey key_of(const Job& job) {
  const std::string path = job.main.path();
  const std::string name = path.substr(path.rfind('/') + 1);
  std::string origins;
  for (const IncludeRoot& root : include_roots(job)) origins += static_cast<char>(root.origin);
  // A Source's name may hold folders, and they are part of what it includes and calls itself.
  return {path,
          {{hash_of(job.main.is_in_memory() ? path : name, job.source), name + " changed"},
           {hash_of(job.memory_files), "the in-memory headers changed"},
           {hash_of(job.settings, job.task), "the options changed"},
           {hash_of(job.include_dirs.size(), origins), "the include folders changed"},
           {hash_of(job.arch), "the target changed"},
           {job.toolchain.identity, "NVRTC changed"},
           {hash_bytes(worker_identity()), "cukiln changed"}},
          job.roots()};
}

/// /proc/self is another folder in a worker, so paths through it get this process's number.
void spell_for_worker(Job& job) {
  const auto respell = [](std::string& text, std::size_t at = 0) {
    for (const std::string_view own : {"/proc/self/", "/proc/thread-self/", "/dev/fd/"}) {
      if (!std::string_view(text).substr(at).starts_with(own)) continue;
      std::error_code error;
      const std::string folder = std::filesystem::canonical(own, error);
      if (!error) text.replace(at, own.size() - 1, folder);
      return !error;
    }
    return false;
  };
  if (std::string path = job.main.path(); respell(path)) job.main = SourcePath::on_disk(path);
  for (std::string& folder : job.include_dirs) respell(folder);
  for (std::string& flag : job.settings.flags) {
    if (flag.starts_with(pre_include)) respell(flag, pre_include.size());
  }
}

Product ready_made(const std::string& path) {
  std::string bytes = read_main_file(path, max_blob_bytes);
  const Hash source = hash_bytes(bytes);
  const TrackedArtifact result{std::make_shared<const Artifact>(read_image(path, std::move(bytes))),
                               source};
  return {result, "", {{path, source, result}}};
}

}  // namespace

std::optional<Rebuild> rebuild_from_environment(const char* variable) {
  const std::string value = environment(variable);
  if (value.empty()) return std::nullopt;
  if (value == "if_changed") return Rebuild::if_changed;
  if (value == "always") return Rebuild::always;
  if (value == "never") return Rebuild::never;
  throw ArgumentError(
      fmt::format("{} is \"{}\"; use if_changed, always or never", variable, value));
}

Pipeline::Pipeline(const LoaderOptions& options)
    : forced_rebuild_(rebuild_from_environment("CUKILN_REBUILD")),
      search_(options.search_paths),
      bundles_(options),
      toolchain_(options.cuda_home),
      producer_(options) {}

Recipe Pipeline::resolve(const std::filesystem::path& name, const CompileOptions& options) {
  return with_policy(find(name, options));
}

Recipe Pipeline::resolve(const Source& source, const CompileOptions& options) const {
  return with_policy(source_recipe(source, options, search_));
}

/// Where the file is here, but there is no NVRTC that is sure to compile it.
std::optional<Recipe> Pipeline::bundled_instead(const std::filesystem::path& name,
                                                const CompileOptions& options,
                                                const std::string& path) {
  if (bundles_.is_empty() || is_ready_made(path)) return std::nullopt;
  const Install::Flaw flaw = toolchain_.flaw(BundleRequest(name, options, search_).recipe.target());
  if (flaw < Install::Flaw::no_headers) return std::nullopt;
  std::optional<Recipe> bundled = bundles_.recipe(name, options, search_, path);
  if (bundled && flaw != Install::Flaw::broken && !find_bundled(*bundled)) return std::nullopt;
  return bundled;
}

Recipe Pipeline::find(const std::filesystem::path& name, const CompileOptions& options) {
  if (const auto path = search_.find_source(name)) {
    if (auto bundled = bundled_instead(name, options, *path)) return std::move(*bundled);
    return file_recipe(name, options, search_, path);
  }
  if (auto bundled = bundles_.recipe(name, options, search_)) return std::move(*bundled);
  try {
    return file_recipe(name, options, search_);
  } catch (const NotFoundError& error) {
    const std::vector<std::string> names = bundles_.names();
    if (names.empty()) throw;
    throw NotFoundError(fmt::format("{}. The bundles have {}", error.what(), join(names, ", ")));
  }
}

Recipe Pipeline::renew(const Recipe& recipe) {
  if (!recipe.bundled) return recipe;
  std::optional<Recipe> now = bundles_.recipe(recipe.bundled->request);
  if (!now) throw NotFoundError(recipe.file() + " is no longer in any bundle");
  now->rebuild = recipe.rebuild;
  return with_policy(std::move(*now));
}

Recipe Pipeline::with_policy(Recipe recipe) const {
  recipe.rebuild = forced_rebuild_.value_or(recipe.rebuild);
  require_debug_info(debug_info_, recipe);
  return recipe;
}

Product Pipeline::build(const Recipe& recipe) {
  Product product = make(recipe);
  add_flag_warnings(recipe, product);
  return product;
}

Product Pipeline::make(const Recipe& recipe) {
  if (recipe.bundled) return from_bundle(recipe);
  if (recipe.is_image()) return ready_made(recipe.job.main.path());
  Job job = job_of(recipe, toolchain(recipe));
  toolchain_.warn_of_other_headers(job.toolchain, job.include_dirs);
  Product product =
      recipe.link.empty() ? compile(std::move(job), recipe.rebuild) : link(recipe, std::move(job));
  expose_memory_files(recipe.job, cache().store(), product);
  if (!recipe.job.main.is_in_memory()) note_asked(recipe, *product.result.artifact);
  return product;
}

void Pipeline::note_asked(const Recipe& recipe, const Artifact& answer) {
  Asked asked;
  for (const auto& instance : answer.instances) asked.instances.insert(instance.first);
  if (answer.constant.kind != TypeKind::unknown || !answer.callee.symbol.empty())
    asked.expressions.emplace(recipe.job.expression());
  if (!asked.instances.empty() || !asked.expressions.empty())
    cache().add_asked(history_key(recipe), std::move(asked));
}

Product Pipeline::from_bundle(const Recipe& recipe) {
  const bool anew =
      recipe.rebuild == Rebuild::always && !recipe.bundled.value().bundle->sources.empty();
  const auto artifact = anew ? nullptr : find_bundled(recipe);
  if (!artifact) {
    const bool tries_here = !recipe.bundled.value().request->here.empty() &&
                            toolchain_.flaw(recipe.target()) != Install::Flaw::broken;
    return make(tries_here ? from_local_sources(recipe) : from_bundled_sources(recipe));
  }
  log(LogLevel::debug, "{} for {} is from a bundle", recipe.file(), artifact->arch);
  return {{artifact, hash_of(*artifact)}};
}

Product Pipeline::compile(Job job, Rebuild rebuild) {
  const std::string path = job.main.is_in_memory() ? "" : job.main.path();
  if (!path.empty()) job.source = read_main_file(path, max_source_bytes);
  spell_for_worker(job);
  // A bundle's sources hold the images to link, which are no text.
  std::erase_if(job.memory_files, [](const auto& file) {
    return is_ready_made(file.first) && file.second.find('\0') != std::string::npos;
  });
  Product product = producer_.produce(job, key_of(job), rebuild);
  TrackedArtifact whole{product.result.artifact, product.result.id};
  product.parts.push_back(
      {path, hash_bytes(job.source), std::exchange(product.result, std::move(whole))});
  return product;
}

Job job_of(const Recipe& recipe, Toolchain toolchain) {
  Job job = recipe.job;
  job.toolchain = std::move(toolchain);
  job.arch_of_device = job.arch.empty();
  job.arch = recipe.target();
  return job;
}

}  // namespace cukiln::detail
