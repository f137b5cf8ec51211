#include "cache/cache.hpp"

#include "cache/upkeep.hpp"
#include "model/artifact_sections.hpp"
#include "support/log.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

constexpr std::size_t manifests_per_key = 64;

/// Device and inode numbers mean something within one boot of one machine. Empty if unknown.
const std::string& boot_id() {
  static const auto* const id = [] {
    std::array<char, 64> text{};
    const Descriptor file(::open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC));
    return new std::string(::read(file.get(), text.data(), text.size() - 1) > 0 ? text.data() : "");
  }();
  return *id;
}

EntryName stamps_name(const Hash& hash, const Roots& roots) {
  utsname machine{};
  ::uname(&machine);
  return {"stamps", hash_of(hash, roots, std::string_view(machine.nodename))};
}

std::vector<Hash> part_hashes(const CacheKey& key) {
  std::vector<Hash> hashes;
  hashes.reserve(key.parts.size() + 1);
  for (const auto& part : key.parts) hashes.push_back(part.hash);
  hashes.push_back(hash_bytes(nesting_of(key.roots)));
  return hashes;
}

/// An empty T if the entry is missing or makes no sense.
template <class T>
T get(Tier& tier, const EntryName& name) {
  try {
    if (const auto payload = tier.get(name)) return decode<T>(*payload);
  } catch (const CorruptData& error) {
    log(LogLevel::warning, "the cache's {} {} is damaged: {}", name.kind, name.key.hex(),
        error.what());
  }
  return {};
}

/// In this order, nothing names an entry that is not there yet.
void publish(Tier& tier, const Hash& hash, std::string_view manifest, std::string_view artifact) {
  const Hash id = hash_bytes(manifest);
  tier.put({"code", hash_bytes(artifact)}, artifact);
  tier.put({"manifest", id}, manifest);
  auto index = get<std::vector<Hash>>(tier, {"index", hash});
  std::erase(index, id);
  index.insert(index.begin(), id);
  index.resize(std::min(index.size(), manifests_per_key));
  tier.put({"index", hash}, encode(index));
}

class Afresh final : public Tier {
public:
  explicit Afresh(Store& store) : store_(store) {}
  std::optional<std::string> get(const EntryName& name) override { return store_.get_afresh(name); }
  void put(const EntryName& name, std::string_view payload) override { store_.put(name, payload); }

private:
  Store& store_;
};

}  // namespace

Hash CacheKey::hash() const { return hash_of(part_hashes(*this)); }

std::vector<std::string> TrackedArtifact::paths(bool read_only) const {
  std::vector<std::string> all;
  if (manifest.empty()) return all;
  const auto decoded = decode<Manifest>(manifest);
  for (const Input& input : decoded.inputs) {
    if (input.seen == Seen::read || !read_only) all.push_back(input.under(roots));
  }
  return all;
}

bool TrackedArtifact::holds() const {
  KnownFiles none;
  return manifest.empty() || !find_change(decode<Manifest>(manifest), roots, none);
}

Cache::Cache(const CacheSettings& settings)
    : store_(settings.folder), size_limit_(settings.size_limit) {
  for (const std::string& layer : settings.layers) {
    // It is asked all the same, as it may be mounted later.
    if (const std::string problem = layer_problem(layer); !problem.empty())
      log(LogLevel::warning, "{}", problem);
    layers_.emplace_back(layer, Store::Access::read_only);
  }
  if (!settings.remote.empty()) remote_.emplace(settings.remote);
}

std::vector<std::string> Cache::layer_folders() const {
  std::vector<std::string> folders;
  std::ranges::transform(layers_, std::back_inserter(folders), &Store::folder);
  return folders;
}

std::string Cache::explain_new_key(const CacheKey& key) {
  const auto last = get<std::vector<Hash>>(store_, {"request", hash_bytes(key.subject)});
  const auto now = part_hashes(key);
  if (last.size() != now.size() || last == now) return "it is not in the cache";
  std::vector<std::string_view> reasons;
  for (std::size_t i = 0; i < key.parts.size(); ++i) {
    if (last[i] != now[i]) reasons.push_back(key.parts[i].if_changed);
  }
  return reasons.empty() ? "the include folders changed" : join(reasons, ", ");
}

Lookup Cache::find(const CacheKey& key) { return find_from(store_, key); }

Lookup Cache::find_again(const CacheKey& key) {
  Afresh own(store_);
  return find_from(own, key);
}

Lookup Cache::find_from(Tier& own, const CacheKey& key) {
  Lookup lookup = find_in(own, key);
  const auto ask = [&](Tier& tier) {
    if (lookup.found) return;
    Lookup other = find_in(tier, key);
    if (other.found || lookup.reason.empty()) lookup = std::move(other);
  };
  std::ranges::for_each(layers_, ask);
  if (remote_) ask(*remote_);
  if (!lookup.found && lookup.reason.empty()) lookup.reason = explain_new_key(key);
  return lookup;
}

/// It gives no reason if the tier has never seen the key.
Lookup Cache::find_in(Tier& tier, const CacheKey& key) {
  const Hash hash = key.hash();
  auto index = get<std::vector<Hash>>(tier, {"index", hash});
  if (index.empty()) return {};
  index.resize(std::min(index.size(), manifests_per_key));

  const EntryName stamps_entry = stamps_name(hash, key.roots);
  auto stamps = get<Stamps>(store_, stamps_entry);
  if (stamps.boot != boot_id() || stamps.boot.empty()) stamps.files.clear();
  KnownFiles known(std::move(stamps.files));
  // Trying it first is quickest, and gives the reason that goes with the latest edit.
  if (const auto last = std::ranges::find(index, stamps.manifest); last != index.end()) {
    std::rotate(index.begin(), last, last + 1);
  }

  std::optional<std::string> reason;
  for (const Hash& id : index) {
    auto bytes = tier.get({"manifest", id});
    if (!bytes) continue;
    try {
      const auto manifest = decode<Manifest>(*bytes);
      if (auto change = find_change(manifest, key.roots, known)) {
        if (!reason) reason = std::move(change);
        continue;
      }
      const auto stored = tier.get({"code", manifest.artifact});
      if (!stored) continue;
      auto artifact = decode_sections<Artifact>(*stored);
      validate(artifact);
      artifact.log = with_roots(std::move(artifact.log), key.roots);
      if (known.has_news() || stamps.manifest != id)
        store_.try_put(stamps_entry, encode(Stamps{boot_id(), id, known.in_use()}));
      if (remote_ && &tier == &*remote_) {
        publish(store_, hash, *bytes, *stored);
        keep_within(store_, size_limit_);
      }
      return {TrackedArtifact{std::make_shared<const Artifact>(std::move(artifact)),
                              manifest.artifact, std::move(*bytes), key.roots},
              ""};
    } catch (const CorruptData& error) {
      log(LogLevel::warning, "the cache's manifest {} is damaged: {}", id.hex(), error.what());
    }
  }
  return {std::nullopt, reason.value_or("its cache entry was damaged or removed")};
}

TrackedArtifact Cache::add(const CacheKey& key, ObservedArtifact observed) {
  const Hash hash = key.hash();
  std::string log = observed.artifact.log;
  observed.artifact.log = without_roots(log, key.roots);
  const std::string artifact = encode_sections(observed.artifact);
  observed.artifact.log = std::move(log);
  const Hash artifact_id = hash_bytes(artifact);
  Manifest made = make_manifest(observed, artifact_id, key.roots);
  made.name = std::string_view(key.subject).substr(key.subject.rfind('/') + 1);
  std::string manifest = encode(made);

  KnownFiles known;
  for (const Observation& seen : observed.inputs) {
    if (seen.settled) known.learn(seen.stamp, seen.hash);
  }

  store_.put(stamps_name(hash, key.roots),
             encode(Stamps{boot_id(), hash_bytes(manifest), known.in_use()}));
  store_.put({"request", hash_bytes(key.subject)}, encode(part_hashes(key)));
  publish(store_, hash, manifest, artifact);
  if (remote_) publish(*remote_, hash, manifest, artifact);
  keep_within(store_, size_limit_);
  return {std::make_shared<const Artifact>(std::move(observed.artifact)), artifact_id,
          std::move(manifest), key.roots};
}

std::optional<Definitions> Cache::met_types(const Hash& key) {
  const std::optional<std::string> payload = store_.get({"types", key});
  try {
    if (payload) return decode_sections<Definitions>(*payload);
  } catch (const CorruptData& error) {
    log(LogLevel::info, "the cache's record of a type cannot be read: {}", error.what());
  }
  return std::nullopt;
}

void Cache::add_met_types(const Hash& key, const Definitions& met) {
  store_.try_put({"types", key}, encode_sections(met));
}

std::vector<KernelHistory> Cache::histories(const Hash& module) {
  std::optional<std::string> payload = store_.get({"history", module});
  for (Store& layer : layers_) {
    if (!payload) payload = layer.get({"history", module});
  }
  try {
    if (payload) return decode_sections<std::vector<KernelHistory>>(*payload);
  } catch (const CorruptData& error) {
    log(LogLevel::info, "the cache's history of a file's kernels cannot be read: {}", error.what());
  }
  return {};
}

void Cache::add_history(const Hash& module, KernelHistory news) {
  const std::lock_guard lock(history_mutex_);
  std::vector<KernelHistory> all = histories(module);
  add_to_histories(all, std::move(news));
  store_.try_put({"history", module}, encode_sections(all));
}

Asked Cache::asked(const Hash& module) {
  try {
    if (const auto payload = store_.get({"asked", module})) return decode<Asked>(*payload);
  } catch (const CorruptData& error) {
    log(LogLevel::info, "the cache's list of a file's calls cannot be read: {}", error.what());
  }
  return {};
}

void Cache::add_asked(const Hash& module, Asked news) {
  Asked all = asked(module);
  if (std::ranges::includes(all.instances, news.instances) &&
      std::ranges::includes(all.expressions, news.expressions))
    return;
  const EntryLock lock = store_.lock(module, std::chrono::seconds(1));
  all = asked(module);
  all.instances.merge(news.instances);
  all.expressions.merge(news.expressions);
  store_.try_put({"asked", module}, encode(all));
}

Cache::Claim Cache::claim(const Hash& hash, std::chrono::milliseconds patience) {
  const auto end = std::chrono::steady_clock::now() + patience;
  return {store_.lock(hash, patience), remote_ ? remote_->lease(hash, end) : nullptr};
}

}  // namespace cukiln::detail
