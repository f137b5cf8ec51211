#include "tune/results/result_store.hpp"

#include "cache/upkeep.hpp"
#include "driver/context.hpp"
#include "support/log.hpp"

#include <cmath>

namespace cukiln::detail::tuning {
namespace {

/// After this, a search goes ahead beside one that may have been suspended.
constexpr std::chrono::minutes search_patience(30);
constexpr std::chrono::seconds list_patience(5);
constexpr std::size_t most_versions = 16;
constexpr std::size_t most_problems = 512;

constexpr std::string_view tuning_folder = "/tuning";

/// Nothing if it is a later release's, which must not be written over.
std::optional<std::vector<Record>> records_in(Tier& tier, const EntryName& name) {
  try {
    if (const auto payload = tier.get(name)) return read_payload(*payload);
  } catch (const UnknownSection& error) {
    log(LogLevel::info, "the tuning result {} needs a newer cukiln: {}", name.key.hex(),
        error.what());
    return std::nullopt;
  } catch (const CorruptData& error) {
    log(LogLevel::warning, "the tuning result {} is damaged: {}", name.key.hex(), error.what());
  }
  return std::vector<Record>();
}

std::vector<Record> readable_in(Tier& tier, const EntryName& name) {
  return records_in(tier, name).value_or(std::vector<Record>());
}

/// A search that has only begun has not yet met the input in which another may differ.
bool supersedes(const Record& record, const Record& other) {
  const bool may_lack = record.is_finished() || !other.is_finished();
  return std::ranges::all_of(other.inputs, [&](const auto& input) {
    const auto own = record.inputs.find(input.first);
    return own == record.inputs.end() ? may_lack : own->second == input.second;
  });
}

/// Each size is within the same quarter of a doubling.
bool are_nearly_alike(const Record& a, const Record& b) {
  const auto step = [](std::int64_t size) {
    return std::lround(4 * std::asinh(size) / std::log(2));
  };
  return a.source == b.source && a.setup == b.setup &&
         std::ranges::equal(a.problem, b.problem, {}, step, step);
}

}  // namespace

ResultStore::ResultStore(Cache& cache)
    : store_(cache.folder(), Store::Access::writable, tuning_folder), server_(cache.server()) {
  for (const std::string& layer : cache.layer_folders())
    layers_.emplace_back(layer, Store::Access::read_only, tuning_folder);
}

std::vector<Tier*> ResultStore::tiers() {
  std::vector<Tier*> all{&store_};
  for (Store& layer : layers_) all.push_back(&layer);
  if (server_) all.push_back(server_);
  return all;
}

std::optional<Record> ResultStore::find(const Hash& key, const Holds& holds) {
  std::optional<Record> furthest;
  for (Tier* tier : tiers()) {
    for (Record& record : readable_in(*tier, {"tuned", key})) {
      if (record.key() != key || !holds(record)) continue;
      if (record.is_finished()) {
        if (server_ && tier == server_) save(record);
        return std::move(record);
      }
      if (!furthest || record.trials.size() > furthest->trials.size()) furthest = std::move(record);
    }
  }
  return furthest;
}

std::optional<Record> ResultStore::find_begun(const Hash& key, const Holds& holds) {
  for (Record& record : readable_in(store_, {"tuned", key})) {
    if (!record.is_finished() && record.key() == key && holds(record)) return std::move(record);
  }
  return std::nullopt;
}

std::vector<Record> ResultStore::problems(const ResultKey& family) {
  std::vector<Record> all;
  for (Tier* tier : tiers())
    std::ranges::move(readable_in(*tier, {"problems", family.key()}), std::back_inserter(all));
  std::ranges::stable_sort(all, std::greater(), &Record::date);
  return all;
}

void ResultStore::save_in(Tier& tier, const Record& record) {
  const EntryName name{"tuned", record.key()};
  auto versions = records_in(tier, name);
  if (!versions) return;
  std::erase_if(*versions, [&](const Record& other) { return supersedes(record, other); });
  versions->insert(versions->begin(), record);
  versions->resize(std::min(versions->size(), most_versions));
  tier.put(name, write_payload(*versions));
}

void ResultStore::save(const Record& record) { save_in(store_, record); }

void ResultStore::share(const Record& record) {
  save(record);
  if (server_) save_in(*server_, record);
  if (!record.is_finished()) return;
  Record line = record;
  line.trials.clear();
  line.inputs.clear();
  update_problems(record, &line);
}

void ResultStore::update_problems(const Record& record, const Record* line) {
  const EntryName name{"problems", record.family.key()};
  const EntryLock here = store_.lock(name.key, list_patience);
  const auto everywhere =
      server_ ? server_->lease(name.key, std::chrono::steady_clock::now() + list_patience)
              : nullptr;
  for (Tier* tier : std::initializer_list<Tier*>{&store_, server_}) {
    auto lines = tier ? records_in(*tier, name) : std::nullopt;
    if (!lines) continue;
    std::erase_if(*lines, [&](const Record& other) {
      return are_nearly_alike(record, other) && (line || other.problem == record.problem);
    });
    if (line) lines->insert(lines->begin(), *line);
    lines->resize(std::min(lines->size(), most_problems));
    tier->put(name, write_payload(*lines));
  }
}

Cache::Claim ResultStore::claim(const Hash& key) {
  const auto end = std::chrono::steady_clock::now() + search_patience;
  Cache::Claim claim{store_.lock(key, search_patience),
                     server_ ? server_->lease(key, end) : nullptr};
  store_.get_afresh({"tuned", key});
  return claim;
}

EntryLock ResultStore::claim_device() {
  return store_.lock(hash_bytes(device_uuid(current_device())), search_patience);
}

std::vector<Record> ResultStore::all() {
  std::vector<Record> found;
  for (const StoredFile& file : stored_files(store_)) {
    if (file.kind == "tuned")
      std::ranges::move(readable_in(store_, {file.kind, file.key}), std::back_inserter(found));
  }
  std::ranges::stable_sort(found, {},
                           [](const Record& one) { return std::pair(-one.date, one.key()); });
  return found;
}

void ResultStore::forget(const Record& record) {
  const EntryName name{"tuned", record.key()};
  if (!store_.remove(name))
    throw FileError(fmt::format("cannot remove {}: {}", store_.path_of(name), error_text(errno)));
  if (server_) server_->remove(name);
  update_problems(record, nullptr);
}

}  // namespace cukiln::detail::tuning
