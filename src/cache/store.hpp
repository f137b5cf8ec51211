// A folder of entries that any number of processes and machines share.
//
// An entry is the file "v1/<2 hex digits>/<30 hex digits>.<kind>", named by its key. It is written
// under another name and renamed, so a reader needs no lock. Its mtime is that of its last use.
// The length of "v1/cukiln-usage" counts the blocks that were there at the last trim or written
// since. The folder "sources" has copies of texts for debuggers, which count as entries.
#pragma once

#include "cache/rights.hpp"
#include "cache/tier.hpp"
#include "support/files.hpp"

#include <atomic>
#include <chrono>

namespace cukiln::detail {

/// Sizes are counted in these, as a disk does.
constexpr std::uint64_t block_bytes = 4096;
constexpr std::uint64_t blocks_of(std::uint64_t bytes) {
  return (bytes + block_bytes - 1) / block_bytes;
}

/// The name of each folder within "sources" starts with it.
constexpr char copies_mark = '@';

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

class Store final : public Tier {
public:
  enum class Access { read_only, writable };
  /// With an empty `cache` folder it holds nothing. `part` is the path of its own within that.
  explicit Store(const std::string& cache, Access access = Access::writable,
                 std::string_view part = "")
      : cache_(cache),
        folder_(cache.empty() ? "" : cache + std::string(part)),
        writable_(access == Access::writable) {}

  std::optional<std::string> get(const EntryName& name) override;
  void put(const EntryName& name, std::string_view payload) override;
  /// As `get`, but it sees what another machine has just written. An NFS client goes on saying
  /// that a file is missing until it next fetches its folder's attributes, for up to a minute.
  std::optional<std::string> get_afresh(const EntryName& name);
  /// For an entry that only saves time, so that a failure is worth no warning.
  void try_put(const EntryName& name, std::string_view payload);
  /// A file with those very bytes, under sources_folder(). Throws FileError.
  void put_source(const std::string& name, std::string_view text) const;
  /// Whether it is gone. If not, errno says why.
  bool remove(const EntryName& name);
  /// Only saves work, so it is given up after `patience` or where the file system has no locks.
  [[nodiscard]] EntryLock lock(const Hash& key, std::chrono::milliseconds patience) const;

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string path_of(const EntryName& name) const;
  [[nodiscard]] Rights rights() const { return Rights(cache_); }
  [[nodiscard]] std::string sources_folder() const { return folder_ + "/sources"; }
  [[nodiscard]] std::string usage_path() const { return folder_ + "/v1/cukiln-usage"; }

private:
  void publish(const EntryName& name, std::string_view payload) const;
  void write(const std::string& path, std::string_view header, std::string_view payload) const;

  const std::string cache_;
  const std::string folder_;
  const bool writable_;
  std::atomic<bool> warned_ = false;
};

/// What keeps this user from reading the folder as a layer; empty if nothing does.
std::string layer_problem(const std::string& folder);

}  // namespace cukiln::detail
