#include "bundle/match.hpp"

#include "bundle/local_files.hpp"
#include "bundle/words.hpp"
#include "model/call.hpp"
#include "model/target.hpp"
#include "support/archive.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <functional>
#include <set>

namespace cukiln::detail {
namespace {

namespace fs = std::filesystem;

std::string memory_path(const std::string& bundled) {
  return SourcePath::in_memory(bundled).path();
}

/// The one of `bundled` that `name` means: a relative one is its whole ending, and an absolute one
/// may have moved. Null if there is none, or no best.
const std::string* find_path(const fs::path& name, const std::vector<std::string>& bundled,
                             std::size_t& likeness) {
  std::string wanted = name.lexically_normal();
  while (wanted.starts_with("../")) wanted.erase(0, 3);
  const std::size_t needed = name.is_absolute() ? 1 : split(wanted, '/').size();
  const auto ending = [&](const std::string& path) {
    return std::max(common_ending(wanted, path), common_ending(wanted + ".cu", path));
  };
  const auto best = std::ranges::max_element(bundled, {}, ending);
  if (best == bundled.end() || ending(*best) < needed ||
      std::ranges::count(bundled, ending(*best), ending) > 1)
    return nullptr;
  likeness += ending(*best);
  return &*best;
}

/// How well code for `target` suits a device; 0 if it cannot run there.
unsigned fitness(const Target& code, const Target& device) {
  if (code.number > device.number || (code.suffix == 'a' && code.number != device.number) ||
      ((!code.is_ptx || code.suffix) && !code.is_kin(device)))
    return 0;
  return (code.is_ptx ? 1 : 100'000) + 2 * code.number + (code.suffix ? 0 : 1);
}

/// How well a build for `arch` answers a recipe whose target() is `target`; 0 if it does not.
unsigned fitness(const std::string& arch, const std::string& target, const Recipe& recipe) {
  const Job& job = recipe.job;
  const bool lost_suffix = recipe.bundled.value().bundle->lost_flags && !job.generated.empty();
  const char suffix = Target(target).suffix;
  if (job.arch.empty()) {
    const bool has_features = !suffix || Target(arch).suffix == suffix || lost_suffix;
    return has_features ? fitness(Target(arch), Target(recipe.device)) : 0;
  }
  if (arch == target) return 2;
  return lost_suffix && (arch == job.arch || arch + suffix == target) ? 1 : 0;
}

[[noreturn]] void not_bundled(const Recipe& recipe) {
  const BundledFile* file = recipe.bundled.value().file;
  const std::string& mismatch = recipe.bundled->mismatch;
  const Job& job = recipe.job;
  Recipe plain = recipe;
  plain.job.task = CompileTask{};

  const std::string why =
      !mismatch.empty() ? mismatch
      : !find_bundled(plain)
          ? fmt::format("it is for {}, not {}", bundled_targets(*file), recipe.target())
      : is_call(job.expression())
          ? fmt::format("it needs --kernel '{}'",
                        replace_all(std::string(job.expression()), call_mark, ""))
      : !job.expression().empty()
          ? fmt::format("it lacks --constant '{}'", job.expression())
          : fmt::format("it needs --kernel '{}'", join(job.instances(), "' --kernel '"));
  if (const std::string& here = recipe.bundled->request->here; !here.empty()) {
    throw SetupError(fmt::format(
        "NVRTC was not found to compile {}, and its bundle cannot answer: {}. Pack it again, "
        "or see `cukiln doctor`",
        here, why));
  }
  throw NotFoundError(
      fmt::format("{} is only in a bundle, and {}. Pack it again to suit, --with-calls after a run "
                  "from the sources, or --with-sources",
                  file->name, why));
}

}  // namespace

BundleRequest::BundleRequest(std::string file, const CompileOptions& with, const SearchPath& in)
    : name(std::move(file)),
      options(with),
      search(with.link.empty() ? in : in.from_here()),
      recipe(make_recipe(with)) {
  choose_device(recipe);
}

std::string bundled_targets(const BundledFile& file) {
  std::set<std::string> targets;
  for (const BundledBuild& build : file.builds) targets.insert(build.artifact.arch);
  return join(targets, ", ");
}

std::vector<std::string> pre_includes(const Settings& settings) {
  std::vector<std::string> names;
  for (const std::string& flag : settings.flags) {
    if (flag.starts_with(pre_include)) names.push_back(flag.substr(pre_include.size()));
  }
  return names;
}

BundleMatch match_bundled(const std::shared_ptr<const Bundle>& bundle, const BundledFile& file,
                          const std::shared_ptr<const BundleRequest>& request) {
  const CompileOptions& options = request->options;
  const SearchPath& search = request->search;
  BundleMatch made{request->recipe};
  Recipe& recipe = made.recipe;
  Job& job = recipe.job;
  job.main = SourcePath::in_memory(file.path);
  std::string& mismatch = recipe.bundled.emplace(Recipe::Bundled{request, bundle, &file}).mismatch;
  LocalFiles local(*bundle, file);

  // What is on this machine wins, if it is not what was packed.
  std::vector<std::string> link;
  for (const fs::path& name : options.link) {
    const std::string* bundled = find_path(name, file.link, made.likeness.second);
    const auto here = bundled ? search.find_source(name) : search.find(name);
    if (bundled && (!here || local.is_same_tree(*here, *bundled))) {
      recipe.link.push_back(SourcePath::in_memory(link.emplace_back(*bundled)));
    } else {
      recipe.link.push_back(SourcePath::on_disk(here.value()));
      mismatch = fmt::format("it is not linked with {} as that is now", *here);
    }
  }
  if (mismatch.empty() && !std::ranges::is_permutation(link, file.link))
    mismatch = "the files that it is linked with are " + listed(file.link);

  std::vector<std::string> included;
  for (std::string& flag : job.settings.flags) {
    if (!flag.starts_with(pre_include)) continue;
    const std::string name = flag.substr(pre_include.size());
    const std::string* bundled = find_path(name, file.pre_includes, made.likeness.second);
    if (!bundled || (name.starts_with('/') && !local.is_same(name, *bundled))) {
      mismatch = fmt::format("it does not start by including {} as that is now", name);
      continue;
    }
    included.push_back(*bundled);
    if (bundle->sources.contains(*bundled)) flag = std::string(pre_include) + memory_path(*bundled);
  }
  if (mismatch.empty() && included != file.pre_includes)
    mismatch = "the files that it starts by including are " + listed(file.pre_includes);

  for (const std::string& folder : job.include_dirs)
    made.likeness.first += likest_folder(folder, file).first;
  if (!request->here.empty() && !local.is_source_of_main(request->here))
    mismatch = fmt::format("{} or a header of it is not as it was packed", request->here);
  local.search(job.include_dirs);
  local.search_last(request->environment_dirs);
  if (!local.other_header.empty())
    mismatch = fmt::format("{} is not the header that it was compiled with", local.other_header);
  if (std::string other = other_options(*bundle, file, options, recipe); !other.empty())
    mismatch = std::move(other);
  if (!bundle->host.empty() && bundle->host != this_host)
    mismatch = fmt::format("it was packed for a host of type {}, and this one is {}", bundle->host,
                           this_host);

  recipe.bundled->edited = std::move(local.edited);
  made.looked_at = std::move(local.looked_at);
  return made;
}

bool is_same_choice(const Recipe& a, const Recipe& b) {
  if (!a.bundled || !b.bundled) return !a.bundled && !b.bundled;
  return a.bundled->file == b.bundled->file && a.bundled->edited == b.bundled->edited &&
         a.bundled->mismatch.empty() == b.bundled->mismatch.empty() &&
         hash_of(a.job, a.link) == hash_of(b.job, b.link);
}

std::shared_ptr<const Artifact> find_bundled(const Recipe& recipe) {
  if (!recipe.bundled || !recipe.bundled->mismatch.empty()) return nullptr;
  const Job& job = recipe.job;
  const std::string target = recipe.target();
  const Artifact* best = nullptr;
  unsigned best_fitness = 0;
  for (const BundledBuild& build : recipe.bundled->file->builds) {
    const Artifact& artifact = build.artifact;
    const unsigned fit = fitness(artifact.arch, target, recipe);
    const auto lacks = [&](const std::string& name) {
      return kernels_named(artifact, name).empty();
    };
    if (fit <= best_fitness || build.constant != job.expression() || !build.folding.empty() ||
        recipe.bundled->refused.contains(artifact.arch) ||
        std::ranges::any_of(job.instances(), lacks))
      continue;
    best = &artifact;
    best_fitness = fit;
  }
  return best ? std::shared_ptr<const Artifact>(recipe.bundled->bundle, best) : nullptr;
}

Recipe from_local_sources(const Recipe& recipe) {
  const BundleRequest& request = *recipe.bundled.value().request;
  Recipe made = recipe;
  made.bundled.reset();
  made.job.main = SourcePath::on_disk(request.here);
  for (std::size_t i = 0; i < made.link.size(); ++i)
    made.link[i] = SourcePath::on_disk(request.search.find(request.options.link.at(i)));
  std::vector<std::string>& flags = made.job.settings.flags;
  std::erase_if(flags, [](const std::string& flag) { return flag.starts_with(pre_include); });
  for (const std::string& name : pre_includes(request.recipe.job.settings))
    flags.push_back(std::string(pre_include) + name);
  return made;
}

Recipe from_bundled_sources(const Recipe& recipe) {
  const Bundle* bundle = recipe.bundled.value().bundle.get();
  const BundledFile* file = recipe.bundled->file;
  if (bundle->sources.empty() || !recipe.bundled->request->here.empty()) not_bundled(recipe);
  Recipe made = recipe;
  made.bundled.reset();
  made.shares_memory_files = true;
  Job& job = made.job;
  job.source = bundle->sources.at(file->path);
  for (const auto& [path, text] : bundle->sources)
    job.memory_files[SourcePath::in_memory(path).name()] = text;
  for (const auto& [path, here] : recipe.bundled->edited)
    job.memory_files[SourcePath::in_memory(path).name()] = fmt::format("#include \"{}\"\n", here);

  std::vector<std::string> folders = file->include_dirs;
  if (job.settings.has(&CompileOptions::nvcc_defaults))
    folders.insert(folders.end(), system_folders.begin(), system_folders.end());
  std::ranges::transform(folders, folders.begin(), memory_path);
  // The caller's own folders come before the packed ones, and the system's after.
  const auto system = std::stable_partition(job.include_dirs.begin(), job.include_dirs.end(),
                                            std::not_fn(is_system_folder));
  job.include_dirs.insert(system, folders.begin(), folders.end());
  return made;
}

}  // namespace cukiln::detail
