#include "tune/shelf.hpp"

#include "cache/upkeep.hpp"
#include "driver/context.hpp"
#include "support/log.hpp"

#include <sys/utsname.h>

namespace cukiln::detail::tuning {
namespace {

/// After this, a search goes ahead beside one that may have been suspended.
constexpr std::chrono::minutes search_patience(30);
constexpr std::chrono::seconds list_patience(5);
constexpr std::size_t most_versions = 16;
constexpr std::size_t most_problems = 4096;

std::string tuning_folder(const std::string& cache) {
  return cache.empty() ? "" : cache + "/tuning";
}

/// Nothing if it is a later release's, which must not be written over.
std::optional<std::vector<Record>> records_in(Tier& tier, const EntryName& name) {
  try {
    if (const auto payload = tier.get(name)) return read_payload<std::vector<Record>>(*payload);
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

}  // namespace

Shelf::Shelf(Cache& cache) : store_(tuning_folder(cache.folder())), server_(cache.server()) {
  for (const std::string& layer : cache.layer_folders())
    layers_.emplace_back(tuning_folder(layer), Store::Access::read_only);
}

std::vector<Tier*> Shelf::tiers() {
  std::vector<Tier*> all{&store_};
  for (Store& layer : layers_) all.push_back(&layer);
  if (server_) all.push_back(server_);
  return all;
}

std::optional<Record> Shelf::find(const Hash& key, const Holds& holds) {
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

std::optional<Record> Shelf::find_begun(const Hash& key, const Holds& holds) {
  for (Record& record : readable_in(store_, {"tuned", key})) {
    if (!record.is_finished() && record.key() == key && holds(record)) return std::move(record);
  }
  return std::nullopt;
}

std::vector<Record> Shelf::problems(const Family& family) {
  std::vector<Record> all;
  for (Tier* tier : tiers())
    std::ranges::move(readable_in(*tier, {"problems", family.key()}), std::back_inserter(all));
  std::ranges::stable_sort(all, std::greater(), &Record::date);
  return all;
}

void Shelf::save_in(Tier& tier, const Record& record) {
  const EntryName name{"tuned", record.key()};
  auto versions = records_in(tier, name);
  if (!versions) return;
  std::erase_if(*versions, [&](const Record& other) { return supersedes(record, other); });
  versions->insert(versions->begin(), record);
  versions->resize(std::min(versions->size(), most_versions));
  tier.put(name, write_payload(*versions));
}

void Shelf::save(const Record& record) { save_in(store_, record); }

void Shelf::share(const Record& record) {
  save(record);
  if (server_) save_in(*server_, record);
  if (!record.is_finished()) return;
  Record line = record;
  line.trials.clear();
  line.inputs.clear();
  update_problems(record, &line);
}

void Shelf::update_problems(const Record& record, const Record* line) {
  const EntryName name{"problems", record.family.key()};
  const EntryLock here = store_.lock(name.key, list_patience);
  const auto everywhere =
      server_ ? server_->lease(name.key, std::chrono::steady_clock::now() + list_patience)
              : nullptr;
  for (Tier* tier : std::initializer_list<Tier*>{&store_, server_}) {
    auto lines = tier ? records_in(*tier, name) : std::nullopt;
    if (!lines) continue;
    std::erase_if(*lines, [key = record.key()](const Record& other) { return other.key() == key; });
    if (line) lines->insert(lines->begin(), *line);
    lines->resize(std::min(lines->size(), most_problems));
    tier->put(name, write_payload(*lines));
  }
}

Cache::Claim Shelf::claim(const Hash& key) {
  const auto end = std::chrono::steady_clock::now() + search_patience;
  Cache::Claim claim{store_.lock(key, search_patience),
                     server_ ? server_->lease(key, end) : nullptr};
  store_.get_afresh({"tuned", key});
  return claim;
}

EntryLock Shelf::claim_device() {
  utsname machine{};
  ::uname(&machine);
  const auto attribute = [](int which) { return device_attribute(which, current_device()); };
  return store_.lock(hash_of(std::string_view(machine.nodename), attribute(cu::device_pci_domain),
                             attribute(cu::device_pci_bus), attribute(cu::device_pci_slot)),
                     search_patience);
}

std::optional<Running> Shelf::running(const Hash& key) {
  try {
    if (const auto payload = store_.get({"running", key})) return read_payload<Running>(*payload);
  } catch (const CorruptData& error) {
    log(LogLevel::info, "the note of a running candidate cannot be read: {}", error.what());
  }
  return std::nullopt;
}

void Shelf::set_running(const Hash& key, const Running& running) {
  store_.try_put({"running", key}, write_payload(running));
}

void Shelf::clear_running(const Hash& key) { store_.remove({"running", key}); }

std::vector<Record> Shelf::all() {
  std::vector<Record> found;
  for (const StoredFile& file : stored_files(store_)) {
    if (file.kind == "tuned")
      std::ranges::move(readable_in(store_, {file.kind, file.key}), std::back_inserter(found));
  }
  std::ranges::stable_sort(found, {},
                           [](const Record& one) { return std::pair(-one.date, one.key()); });
  return found;
}

void Shelf::forget(const Record& record) {
  const EntryName name{"tuned", record.key()};
  if (!store_.remove(name))
    throw FileError(fmt::format("cannot remove {}: {}", store_.path_of(name), error_text(errno)));
  if (server_) server_->remove(name);
  clear_running(name.key);
  update_problems(record, nullptr);
}

}  // namespace cukiln::detail::tuning
