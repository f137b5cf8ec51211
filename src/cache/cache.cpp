#include "cache/cache.hpp"

#include "base/archive.hpp"
#include "base/log.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

constexpr std::size_t manifests_per_key = 64;

struct Stamps {
  std::string boot{};
  Hash manifest{};
  KnownFiles::Entries files{};

  static auto fields(auto& s) { return std::tie(s.boot, s.manifest, s.files); }
};

/// Device and inode numbers mean something within one boot of one machine. Empty if unknown.
const std::string& boot_id() {
  static const auto* const id = [] {
    std::array<char, 64> text{};
    const Descriptor file(::open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC));
    return new std::string(::read(file.get(), text.data(), text.size() - 1) > 0 ? text.data() : "");
  }();
  return *id;
}

EntryName stamps_name(const Hash& key, const Roots& roots) {
  utsname machine{};
  ::uname(&machine);
  return {"stamps", hash_of(key, roots, std::string_view(machine.nodename))};
}

std::vector<Hash> part_hashes(const CacheRequest& request) {
  std::vector<Hash> hashes;
  hashes.reserve(request.parts.size() + 1);
  for (const auto& part : request.parts) hashes.push_back(part.hash);
  hashes.push_back(hash_bytes(nesting_of(request.roots)));
  return hashes;
}

}  // namespace

Hash CacheRequest::key() const { return hash_of(part_hashes(*this)); }

std::vector<std::string> Entry::paths(bool read_only) const {
  std::vector<std::string> all;
  if (manifest.empty()) return all;
  const auto decoded = decode<Manifest>(manifest);
  for (const Input& input : decoded.inputs) {
    if (input.seen == Seen::read || !read_only) all.push_back(input.under(roots));
  }
  return all;
}

bool Entry::holds() const {
  KnownFiles none;
  return manifest.empty() || !find_change(decode<Manifest>(manifest), roots, none);
}

/// An empty T if the entry is missing or makes no sense.
template <class T>
T Cache::get(const EntryName& name) const {
  try {
    if (const auto payload = store_.get(name)) return decode<T>(*payload);
  } catch (const CorruptData& error) {
    log(LogLevel::warning, "the cache's {} {} is damaged: {}", name.kind, name.key.hex(),
        error.what());
  }
  return {};
}

std::string Cache::explain_new_key(const CacheRequest& request) const {
  const auto last = get<std::vector<Hash>>({"request", hash_bytes(request.subject)});
  const auto now = part_hashes(request);
  if (last.size() != now.size() || last == now) return "it is not in the cache";
  std::vector<std::string_view> reasons;
  for (std::size_t i = 0; i < request.parts.size(); ++i) {
    if (last[i] != now[i]) reasons.push_back(request.parts[i].if_changed);
  }
  return reasons.empty() ? "the include folders changed" : join(reasons, ", ");
}

Lookup Cache::find(const CacheRequest& request) {
  const Hash key = request.key();
  auto index = get<std::vector<Hash>>({"index", key});
  if (index.empty()) return {std::nullopt, explain_new_key(request)};

  const EntryName stamps_entry = stamps_name(key, request.roots);
  auto stamps = get<Stamps>(stamps_entry);
  if (stamps.boot != boot_id() || stamps.boot.empty()) stamps.files.clear();
  KnownFiles known(std::move(stamps.files));
  // Trying it first is quickest, and gives the reason that goes with the latest edit.
  if (const auto last = std::ranges::find(index, stamps.manifest); last != index.end()) {
    std::rotate(index.begin(), last, last + 1);
  }

  std::optional<std::string> reason;
  for (const Hash& id : index) {
    auto bytes = store_.get({"manifest", id});
    if (!bytes) continue;
    try {
      const auto manifest = decode<Manifest>(*bytes);
      if (auto change = find_change(manifest, request.roots, known)) {
        if (!reason) reason = std::move(change);
        continue;
      }
      auto artifact = get<Artifact>({"artifact", manifest.artifact});
      if (artifact.arch.empty()) continue;
      artifact.log = with_roots(std::move(artifact.log), request.roots);
      if (known.has_news() || stamps.manifest != id) {
        store_.put(stamps_entry, encode(Stamps{boot_id(), id, known.in_use()}),
                   Store::Need::optional);
      }
      return {Entry{std::make_shared<const Artifact>(std::move(artifact)), manifest.artifact,
                    std::move(*bytes), request.roots},
              ""};
    } catch (const CorruptData& error) {
      log(LogLevel::warning, "the cache's manifest {} is damaged: {}", id.hex(), error.what());
    }
  }
  return {std::nullopt, reason.value_or("its cache entry was damaged or removed")};
}

Entry Cache::add(const CacheRequest& request, Outcome outcome) {
  const Hash key = request.key();
  std::string log = outcome.artifact.log;
  outcome.artifact.log = without_roots(log, request.roots);
  const std::string artifact = encode(outcome.artifact);
  outcome.artifact.log = std::move(log);
  const Hash artifact_id = hash_bytes(artifact);
  std::string manifest = encode(make_manifest(outcome, artifact_id, request.roots));
  const Hash manifest_id = hash_bytes(manifest);

  auto index = get<std::vector<Hash>>({"index", key});
  std::erase(index, manifest_id);
  index.insert(index.begin(), manifest_id);
  index.resize(std::min(index.size(), manifests_per_key));
  KnownFiles known;
  for (const Observation& seen : outcome.inputs) {
    if (seen.settled) known.learn(seen.stamp, seen.hash);
  }

  // In this order, nothing names an entry that is not there yet.
  store_.put({"artifact", artifact_id}, artifact);
  store_.put({"manifest", manifest_id}, manifest);
  store_.put(stamps_name(key, request.roots),
             encode(Stamps{boot_id(), manifest_id, known.in_use()}));
  store_.put({"index", key}, encode(index));
  store_.put({"request", hash_bytes(request.subject)}, encode(part_hashes(request)));
  return {std::make_shared<const Artifact>(std::move(outcome.artifact)), artifact_id,
          std::move(manifest), request.roots};
}

}  // namespace cukiln::detail
