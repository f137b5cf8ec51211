#include "loader/bundles.hpp"

#include <cukiln/detail/embedded_bundle.hpp>

#include "base/text.hpp"
#include "loader/names.hpp"

#include <algorithm>
#include <set>

namespace cukiln::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view pre_include = "--pre-include=";

struct Embedded {
  const EmbeddedBundle* owner;
  std::string_view bytes;
  std::shared_ptr<const Bundle> read{};
};

struct Registry {
  std::mutex mutex;
  std::vector<Embedded> bundles;
};

// Never destroyed, as static objects may load kernels at any time.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

std::string last_part(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string link_name(const std::string& path) {
  const std::string name = last_part(path);
  return name.ends_with(".cu") ? name : name + ".cu";
}

std::string in_memory(const std::string& path) { return std::string(memory_folder) + path; }

/// How well code for `target` suits a device; 0 if it cannot run there.
unsigned long long fitness(std::string_view target, std::string_view device) {
  const auto number = [](std::string_view arch) {
    return leading_number(arch.substr(arch.find('_') + 1)) % 10'000;
  };
  const auto has = number(target);
  const bool cubin = target.starts_with("sm_");
  const bool plain = is_digit(target.back());
  if (has > number(device) || (target.ends_with('a') && has != number(device)) ||
      ((cubin || !plain) && has / 10 != number(device) / 10))
    return 0;
  return (cubin ? 100'000 : 1) + 2 * has + (plain ? 1 : 0);
}

std::string listed(const std::vector<std::string>& words) {
  return words.empty() ? "none" : join(words, " ");
}

}  // namespace

EmbeddedBundle::EmbeddedBundle(const char* bytes, std::size_t size) {
  const std::lock_guard lock(registry().mutex);
  registry().bundles.push_back({this, {bytes, size}});
}

EmbeddedBundle::~EmbeddedBundle() {
  const std::lock_guard lock(registry().mutex);
  std::erase_if(registry().bundles, [&](const Embedded& one) { return one.owner == this; });
}

std::vector<std::shared_ptr<const Bundle>> Bundles::all() {
  const std::scoped_lock lock(mutex_, registry().mutex);
  while (read_.size() < paths_.size()) {
    const std::string& path = paths_[read_.size()];
    try {
      const auto content = read_file(path, max_blob_bytes);
      if (!content) throw NotFoundError("there is no bundle " + path);
      read_.push_back(std::make_shared<const Bundle>(read_bundle(content->bytes, path)));
    } catch (const FileError& error) {
      throw SetupError(error.what());
    }
  }
  std::vector<std::shared_ptr<const Bundle>> bundles = read_;
  for (Embedded& one : registry().bundles) {
    if (!one.read)
      one.read = std::make_shared<const Bundle>(read_bundle(one.bytes, "the program's own bundle"));
    bundles.push_back(one.read);
  }
  return bundles;
}

std::vector<std::string> Bundles::names() {
  std::set<std::string> names;
  for (const auto& bundle : all()) {
    for (const BundledFile& file : bundle->files) names.insert(file.name);
  }
  return {names.begin(), names.end()};
}

std::optional<Request> Bundles::request(const fs::path& name, const CompileOptions& options,
                                        const SearchPath& search) {
  const std::string plain = name.lexically_normal();
  std::optional<Request> best;
  int best_score = -1;
  for (const auto& bundle : all()) {
    for (const BundledFile& file : bundle->files) {
      if (file.name != plain && file.name != plain + ".cu") continue;
      Request request = make_request(options);
      request.job.path = in_memory(file.path);
      choose_device(request);
      request.bundled = {
          bundle, &file,
          bundle_options(request.job.settings, {options.link.begin(), options.link.end()})};
      for (const fs::path& other : options.link) {
        const auto packed = std::ranges::find(file.link, link_name(other), link_name);
        const bool is_packed = packed != file.link.end() && !search.has_source(other);
        request.link.push_back(is_packed ? in_memory(*packed) : search.find(other));
      }
      // Include folders are seldom where they were, so they only choose between equals.
      const bool same_folders =
          std::ranges::equal(request.job.include_dirs, file.include_dirs, {}, last_part, last_part);
      const int score = (find_packed(request) ? 8 : 0) + (bundle->sources.empty() ? 0 : 1) +
                        (same_folders ? 2 : 0) +
                        (!bundle->sources.empty() || find_packed(request) ? 4 : 0);
      if (std::exchange(best_score, std::max(best_score, score)) < score) best = std::move(request);
    }
  }
  return best;
}

std::vector<std::string> bundle_options(const Settings& settings,
                                        const std::vector<std::string>& link) {
  std::vector<std::string> words;
  for (const std::string& flag : settings.flags) {
    const bool has_folder = flag.starts_with(pre_include) && contains(flag, "/");
    if (flag != "--std=c++17")
      words.push_back(has_folder ? std::string(pre_include) + last_part(flag) : flag);
  }
  for (const std::string& path : link) words.push_back("--link=" + link_name(path));
  if (settings.lto) words.emplace_back("--lto");
  if (!settings.nvcc_defaults) words.emplace_back("--no-nvcc-defaults");
  if (settings.skip_host_code) words.emplace_back("--skip-host-code");
  return words;
}

std::shared_ptr<const Artifact> find_packed(const Request& request) {
  if (!request.bundled) return nullptr;
  const auto& [bundle, file, options] = *request.bundled;
  const auto on_disk = [](const std::string& path) { return !path.starts_with(memory_folder); };
  if (options != file->options || std::ranges::any_of(request.link, on_disk)) return nullptr;
  const Job& job = request.job;
  const Artifact* best = nullptr;
  unsigned long long best_fitness = 0;
  for (const BundledBuild& build : file->builds) {
    const Artifact& artifact = build.artifact;
    const auto fit =
        job.arch.empty() ? fitness(artifact.arch, request.device) : artifact.arch == job.arch;
    const auto lacks = [&](const std::string& name) {
      return kernels_named(artifact, name).empty();
    };
    if (fit <= best_fitness || build.constant != job.settings.constant ||
        std::ranges::any_of(job.settings.instances, lacks))
      continue;
    best = &artifact;
    best_fitness = fit;
  }
  return best ? std::shared_ptr<const Artifact>(bundle, best) : nullptr;
}

Request from_packed_sources(const Request& request) {
  const auto& [bundle, file, options] = request.bundled.value();
  Request made = request;
  made.bundled.reset();
  Job& job = made.job;
  if (bundle->sources.empty()) {
    std::vector<std::string> wanted = options;
    std::set<std::string> has;
    wanted.push_back("--arch " + (job.arch.empty() ? request.device : job.arch));
    for (const std::string& name : job.settings.instances)
      wanted.push_back("--kernel '" + name + '\'');
    if (!job.settings.constant.empty())
      wanted.push_back("--constant '" + job.settings.constant + '\'');
    for (const BundledBuild& build : file->builds) has.insert(build.artifact.arch);
    for (const std::string& path : request.link) {
      if (!path.starts_with(memory_folder)) wanted.push_back("and " + path + " as it is now");
    }
    throw NotFoundError(fmt::format(
        "{} is only in a bundle, which was not packed with {}.\nIt is for {}, and its options are "
        "{}. Pack it again with what is missing, or with --sources",
        file->name, join(wanted, " "), join(has, ", "), listed(file->options)));
  }

  job.source = bundle->sources.at(file->path);
  std::vector<std::string> folders = file->include_dirs;
  if (job.settings.nvcc_defaults)
    folders.insert(folders.end(), system_folders.begin(), system_folders.end());
  std::ranges::transform(folders, folders.begin(), in_memory);
  job.include_dirs.insert(job.include_dirs.begin(), folders.begin(), folders.end());
  for (const auto& [path, text] : bundle->sources) {
    job.memory_files[path.substr(path.starts_with('/') ? 1 : 0)] = text;
    for (std::string& flag : job.settings.flags) {
      if (!flag.starts_with(pre_include)) continue;
      const std::string header = flag.substr(pre_include.size());
      if (path == header || path.ends_with('/' + header))
        flag = std::string(pre_include) + in_memory(path);
    }
  }
  return made;
}

}  // namespace cukiln::detail
