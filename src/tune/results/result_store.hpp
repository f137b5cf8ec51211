// Where results are kept: in a Store of their own, in the folder "tuning" of the cache and of each
// layer, where no release's eviction looks; and on the cache's server.
//
//     tuned      by Record::key: Records that differ in their inputs, the newest first
//     problems   by ResultKey::key: finished Records without trials or inputs, the newest first.
//                Of problems that are nearly alike it has the newest alone, so that it stays short.
#pragma once

#include "cache/cache.hpp"
#include "tune/results/record.hpp"

#include <functional>

namespace cukiln::detail::tuning {

/// Thread-safe. As with the cache, a fault of the place only makes it do less.
class ResultStore {
public:
  using Holds = std::function<bool(const Record&)>;

  /// `cache` must outlive it.
  explicit ResultStore(Cache& cache);

  /// Of the records under `key` that `holds`, the nearest that is finished, or else the one that
  /// has come furthest.
  std::optional<Record> find(const Hash& key, const Holds& holds);
  /// One in this folder that is not finished.
  std::optional<Record> find_begun(const Hash& key, const Holds& holds);
  std::vector<Record> problems(const ResultKey& family);
  /// In this folder only. It takes the place of one whose inputs agree with its own.
  void save(const Record& record);
  /// On the server too, and in the list of problems.
  void share(const Record& record);

  /// The right to search for `key`.
  Cache::Claim claim(const Hash& key);
  /// The right to time kernels on the current device.
  EntryLock claim_device();

  /// Those in this folder, the newest first.
  std::vector<Record> all();
  /// It and those that differ only in their inputs, here and on the server. Throws FileError.
  void forget(const Record& record);

private:
  std::vector<Tier*> tiers();
  void save_in(Tier& tier, const Record& record);
  /// Replaces the record's line with `line`, which may be null.
  void update_problems(const Record& record, const Record* line);

  Store store_;
  std::deque<Store> layers_;
  Remote* const server_;
};

}  // namespace cukiln::detail::tuning
