#include "cache/upkeep.hpp"

#include "cache/cache.hpp"
#include "model/artifact_sections.hpp"
#include "support/limits.hpp"
#include "support/log.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace cukiln::detail {
namespace {

namespace fs = std::filesystem;

/// "artifact" and "variants" are from earlier releases. They are never read, but take room until
/// they are evicted.
constexpr auto kinds = std::to_array<std::string_view>(
    {"index", "manifest", "code", "artifact", "stamps", "request", "step", "types", "history",
     "asked", "variants", "tuned", "lock"});

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != end(at); at.increment(error))
    names.push_back(at->path().filename());
  return names;
}

StoredFile stored_file(std::string path, std::string_view kind, Hash key,
                       const struct stat& status) {
  return {std::move(path), kind, key,
          blocks_of(static_cast<std::uint64_t>(status.st_size)) * block_bytes,
          Stamp::of(status).mtime_ns};
}

std::optional<StoredFile> recognise(const Store& store, const std::string& folder,
                                    const std::string& name) {
  const std::string whole = folder + name;
  const auto parts = split(whole, '.');
  if (parts.size() < 2 || parts[0].size() != 32) return std::nullopt;
  Hash key;
  std::from_chars(whole.data(), whole.data() + 16, key.high, 16);
  std::from_chars(whole.data() + 16, whole.data() + 32, key.low, 16);
  const auto* kind = std::ranges::find(kinds, parts[1]);
  if (kind == kinds.end()) return std::nullopt;

  const std::string path = fmt::format("{}/v1/{}/{}", store.folder(), folder, name);
  const std::string entry = store.path_of({*kind, key});
  const bool temporary = path.starts_with(entry + ".tmp") && path.size() == entry.size() + 10;
  struct stat status {};
  if ((path != entry && !temporary) || ::lstat(path.c_str(), &status) != 0 ||
      !S_ISREG(status.st_mode))
    return std::nullopt;
  return stored_file(path, temporary ? "temporary" : *kind, key, status);
}

/// Only those in a folder that is named as cukiln names one.
void add_sources(const std::string& top, std::vector<StoredFile>& files) {
  for (const std::string& name : names_in(top)) {
    std::error_code error;
    const std::string folder = fmt::format("{}/{}", top, name);
    if (!name.starts_with(copies_mark) || fs::is_symlink(folder, error)) continue;
    for (fs::recursive_directory_iterator at(folder, error); !error && at != end(at);
         at.increment(error)) {
      struct stat status {};
      if (::lstat(at->path().c_str(), &status) == 0 && S_ISREG(status.st_mode))
        files.push_back(stored_file(at->path(), "source", {}, status));
    }
  }
}

/// A lock or a temporary file, whose owner has gone.
bool is_abandoned(const StoredFile& file) {
  const auto hour_ago = std::chrono::system_clock::now() - std::chrono::hours(1);
  if (std::chrono::nanoseconds(file.used) < hour_ago.time_since_epoch()) return true;
  if (file.kind != "lock") return false;
  const Descriptor lock(::open(file.path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  return lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
}

}  // namespace

std::vector<StoredFile> stored_files(const Store& store) {
  std::vector<StoredFile> files;
  if (store.folder().empty()) return files;
  const std::string top = store.folder() + "/v1/";
  for (const std::string& folder : names_in(top)) {
    std::error_code error;
    if (folder.size() != 2 || fs::is_symlink(top + folder, error)) continue;
    for (const std::string& name : names_in(top + folder)) {
      if (auto file = recognise(store, folder, name)) files.push_back(std::move(*file));
    }
  }
  std::error_code error;
  if (!fs::is_symlink(store.sources_folder(), error)) add_sources(store.sources_folder(), files);
  std::ranges::sort(files, {}, &StoredFile::used);
  return files;
}

Removed trim(const Store& store, std::uint64_t limit) {
  const std::vector<StoredFile> files = stored_files(store);
  std::uint64_t total = 0;
  for (const StoredFile& file : files) total += file.bytes;
  Removed removed;
  for (const StoredFile& file : files) {
    if (file.is_entry() ? total <= limit : !is_abandoned(file)) continue;
    // Another process may be trimming too.
    if (::unlink(file.path.c_str()) != 0 && errno != ENOENT) continue;
    for (fs::path above = file.path;
         file.kind == "source" && (above = above.parent_path()) != store.sources_folder();)
      ::rmdir(above.c_str());
    total -= file.bytes;
    ++removed.files;
    removed.bytes += file.bytes;
  }
  if (files.empty()) return removed;
  const Descriptor usage(::open(store.usage_path().c_str(),
                                O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600));
  if (usage) store.rights().give(usage.get());
  const QuietSizeLimit quiet;
  if (!usage || ::ftruncate(usage.get(), static_cast<off_t>(total / block_bytes)) != 0)
    log(LogLevel::debug, "cannot write {}: {}", store.usage_path(), error_text(errno));
  return removed;
}

void keep_within(const Store& store, std::uint64_t limit) {
  const auto usage = stamp_file(store.usage_path().c_str());
  if (limit == 0 || (usage && static_cast<std::uint64_t>(usage->size) <= limit / block_bytes))
    return;
  if (const Removed removed = trim(store, limit / 10 * 9); removed.files != 0)
    log(LogLevel::info, "the cache was trimmed by {} bytes", removed.bytes);
}

Artifact stored_artifact(std::string_view payload) {
  auto artifact = decode_sections<Artifact>(payload);
  validate(artifact);
  return artifact;
}

void check_payload(std::string_view kind, std::string_view payload) {
  if (kind == "code") {
    stored_artifact(payload);
  } else if (kind == "manifest") {
    decode<Manifest>(payload);
  } else if (kind == "history") {
    decode_sections<std::vector<KernelHistory>>(payload);
  } else if (kind == "types") {
    decode_sections<Definitions>(payload);
  } else if (kind == "asked") {
    decode<Asked>(payload);
  } else if (kind == "stamps") {
    decode<Stamps>(payload);
  } else if (kind != "artifact" && kind != "variants" && kind != "step") {
    decode<std::vector<Hash>>(payload);
  }
}

std::optional<std::string> inspect(const StoredFile& file) {
  auto content = file.kind == "source" ? std::nullopt : read_file(file.path, max_blob_bytes);
  if (!content) return std::nullopt;
  auto payload = entry_payload(file.key, std::move(content->bytes));
  if (!payload) throw CorruptData("its checksum is wrong");
  try {
    check_payload(file.kind, *payload);
  } catch (const UnknownSection&) {
    return std::nullopt;
  }
  return payload;
}

}  // namespace cukiln::detail
