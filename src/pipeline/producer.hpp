#pragma once

#include "pipeline/product.hpp"
#include "pool/pool.hpp"
#include "support/weak_map.hpp"

namespace cukiln::detail {

/// Gets a job's result from the cache, or else from a worker. Threads, processes and machines that
/// miss together run the job once. Thread-safe.
class Producer {
public:
  explicit Producer(const LoaderOptions& options);

  /// With no parts. While the error of a miss under Rebuild::never is kept, so is the outcome of
  /// the next run of that job, which a later call then takes even if the cache lacks it.
  Product produce(const Job& job, const CacheKey& key, Rebuild rebuild);

  [[nodiscard]] Cache& cache() { return cache_; }

private:
  /// The threads of this process that want one key. The cache may be unable to tell them what the
  /// first has made.
  struct PendingCompile {
    /// Whose turn it is. Guarded by the Producer's mutex, and the rest by that turn.
    bool is_taken = false;
    std::condition_variable_any freed;
    /// If it failed, this has only the manifest.
    std::optional<TrackedArtifact> result;
    std::exception_ptr failure;
  };

  class CompileTurn;
  struct Miss;

  enum class Look { first, again };

  Lookup find(const Job& job, const CacheKey& key, Rebuild rebuild, Look look);
  std::shared_ptr<PendingCompile> join_pending(const Job& job, const CacheKey& key);
  Cache::Claim claim(const Job& job, const CacheKey& key);
  TrackedArtifact run(const Job& job, const CacheKey& key, Rebuild rebuild,
                      PendingCompile& pending);

  const std::chrono::milliseconds lock_patience_;
  Cache cache_;
  WorkerPool pool_;
  std::mutex mutex_;
  WeakMap<Hash, PendingCompile> pending_;
};

}  // namespace cukiln::detail
