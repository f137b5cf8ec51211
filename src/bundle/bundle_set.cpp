#include "bundle/bundle_set.hpp"

#include <cukiln/detail/embedded_bundle.hpp>

#include "bundle/format.hpp"
#include "bundle/match.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <functional>
#include <set>

namespace cukiln::detail {
namespace {

namespace fs = std::filesystem;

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

bool is_called(const std::string& name, const BundledFile& file) {
  return file.name == name || file.name == name + ".cu";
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

BundleSet::BundleSet(const LoaderOptions& options)
    : paths_(path_list(options.bundles, "CUKILN_BUNDLES")) {
  for (const std::string& path : paths_) files_.push_back({path});
}

void BundleSet::File::update() {
  if (stamp && stamp == stamp_file(path.c_str())) return;
  try {
    const auto content = read_and_settle(path, max_blob_bytes);
    // One that has gone has nothing newer to offer.
    if (!content && read) return;
    if (!content) throw NotFoundError("there is no bundle " + path);
    if (const Hash now = hash_bytes(content->bytes); !read || now != hash) {
      read = std::make_shared<const Bundle>(read_bundle(content->bytes, path));
      hash = now;
    }
    stamp = content->settled ? std::optional(content->stamp) : std::nullopt;
  } catch (const FileError& error) {
    throw SetupError(error.what());
  }
}

BundleSet::Bundles BundleSet::all() {
  const std::scoped_lock lock(mutex_, registry().mutex);
  Bundles bundles;
  for (File& file : files_) {
    file.update();
    bundles.push_back(file.read);
  }
  for (Embedded& one : registry().bundles) {
    if (!one.read)
      one.read = std::make_shared<const Bundle>(read_bundle(one.bytes, "the program's own bundle"));
    bundles.push_back(one.read);
  }
  return bundles;
}

bool BundleSet::is_empty() const {
  const std::lock_guard lock(registry().mutex);
  return paths_.empty() && registry().bundles.empty();
}

std::vector<std::string> BundleSet::names() {
  std::set<std::string> names;
  for (const auto& bundle : all()) {
    for (const BundledFile& file : bundle->files) names.insert(file.name);
  }
  return {names.begin(), names.end()};
}

std::optional<Recipe> BundleSet::recipe(const fs::path& name, const CompileOptions& options,
                                        const SearchPath& search, const std::string& here) {
  std::string plain = name.lexically_normal();
  const Bundles bundles = all();
  const auto has_it = [&](const auto& bundle) {
    return std::ranges::any_of(bundle->files, std::bind_front(is_called, plain));
  };
  // Its bytes then tell whether it is the packed file.
  if (!here.empty() && std::ranges::none_of(bundles, has_it)) plain = fs::path(here).filename();
  if (std::ranges::none_of(bundles, has_it)) return std::nullopt;
  auto request = std::make_shared<BundleRequest>(plain, options, search);
  request->here = here;
  if (!here.empty()) request->environment_dirs = folders_of_environment();
  return choose(bundles, request);
}

std::optional<Recipe> BundleSet::recipe(const std::shared_ptr<const BundleRequest>& request) {
  return choose(all(), request);
}

std::optional<Recipe> BundleSet::choose(const Bundles& bundles,
                                        const std::shared_ptr<const BundleRequest>& request) const {
  std::vector<BundleMatch> candidates;
  std::exception_ptr missing;
  for (const auto& bundle : bundles) {
    for (const BundledFile& file : bundle->files) {
      try {
        if (is_called(request->name, file))
          candidates.push_back(match_bundled(bundle, file, request));
      } catch (const NotFoundError&) {
        missing = std::current_exception();  // a file to link, which another bundle may have
      }
    }
  }
  if (candidates.empty() && missing) std::rethrow_exception(missing);
  if (candidates.empty()) return std::nullopt;

  const auto rank = [](const BundleMatch& one) {
    const Recipe::Bundled& from = one.recipe.bundled.value();
    return std::tuple(one.likeness, find_bundled(one.recipe) != nullptr,
                      !from.bundle->sources.empty(), from.mismatch.empty());
  };
  BundleMatch& best = *std::ranges::max_element(candidates, {}, rank);
  Recipe::Bundled& chosen = best.recipe.bundled.value();
  chosen.looked_at = paths_;
  for (const BundleMatch& one : candidates)
    chosen.looked_at.insert(chosen.looked_at.end(), one.looked_at.begin(), one.looked_at.end());
  // Bundle files have an order. Those that are built in have none that the user chose.
  const auto place = std::ranges::find(bundles, chosen.bundle) - bundles.begin();
  const bool ordered = place < std::ssize(paths_);
  if (ordered) chosen.path = *(paths_.begin() + place);
  const bool is_built = find_bundled(best.recipe) != nullptr;
  if (ordered || (!is_built && chosen.bundle->sources.empty())) return best.recipe;
  for (const BundleMatch& other : candidates) {
    const BundledFile& a = *chosen.file;
    const BundledFile& b = *other.recipe.bundled.value().file;
    const bool same =
        a.path == b.path && a.include_dirs == b.include_dirs && a.pre_includes == b.pre_includes;
    if (same || other.likeness != best.likeness ||
        (find_bundled(other.recipe) != nullptr) != is_built)
      continue;
    throw ArgumentError(fmt::format(
        "{} is built in twice, from {} and from {}, and these options do not tell which is meant. "
        "Give them different names with a base folder",
        a.name, a.path, b.path));
  }
  return best.recipe;
}

}  // namespace cukiln::detail
