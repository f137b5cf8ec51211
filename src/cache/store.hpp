// A folder of entries that any number of processes share.
//
// An entry is the file "v1/<2 hex digits>/<30 hex digits>.<kind>", named by its key:
//
//     "cukiln1\n"   8 bytes
//     checksum      16 bytes: XXH3-128 of the payload, XORed with the key
//     payload
//
// It is written under another name and renamed, so a reader needs no lock. A new format takes a new
// folder and magic, so versions never read each other's entries.
#pragma once

#include "base/files.hpp"
#include "base/hash.hpp"

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace cukiln::detail {

struct EntryName {
  std::string_view kind;
  Hash key;
};

/// Held until destroyed, or until the process dies.
class EntryLock {
public:
  EntryLock() = default;
  EntryLock(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}
  EntryLock(EntryLock&&) noexcept = default;
  EntryLock& operator=(EntryLock&&) = delete;
  ~EntryLock();

private:
  Descriptor file_;
  std::string path_;
};

/// Thread-safe. Nothing here throws for a fault of the folder: the cache just does less.
class Store {
public:
  /// With an empty `folder` it holds nothing.
  explicit Store(std::string folder) : folder_(std::move(folder)) {}

  /// A damaged entry is logged, and counts as missing.
  [[nodiscard]] std::optional<std::string> get(const EntryName& name) const;
  /// The first failure to write a required entry is logged as a warning.
  enum class Need { required, optional };
  void put(const EntryName& name, std::string_view payload, Need need = Need::required);
  /// Only saves work, so it is given up after `patience` or where the file system has no locks.
  [[nodiscard]] EntryLock lock(const Hash& key, std::chrono::milliseconds patience) const;

  [[nodiscard]] const std::string& folder() const { return folder_; }

private:
  [[nodiscard]] std::string path_of(const EntryName& name) const;

  const std::string folder_;
  std::atomic<bool> warned_ = false;
};

/// `chosen`, else CUKILN_CACHE_DIR, else the XDG folder. Empty if there is no home either.
std::string cache_folder(const std::filesystem::path& chosen);

/// Creates the missing folders above `path`, for the user alone.
void make_parents(const std::string& path);

}  // namespace cukiln::detail
