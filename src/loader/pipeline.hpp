#pragma once

#include <cukiln/options.hpp>

#include "cache/cache.hpp"
#include "compile/pool.hpp"
#include "compile/toolchain.hpp"
#include "loader/request.hpp"

namespace cukiln::detail {

/// Of an error that an edit to one of `inputs` might mend, which is what a watch needs to know.
struct HasInputs {
  std::shared_ptr<const std::vector<std::string>> inputs;
};
template <class E>
struct Failed : E, HasInputs {
  Failed(const E& error, std::vector<std::string> paths)
      : E(error), HasInputs{std::make_shared<const std::vector<std::string>>(std::move(paths))} {}
};

struct Built {
  /// One compiled file.
  struct Part {
    /// Empty for a Source.
    std::string path;
    Hash source;
    Entry entry;
  };

  Entry entry;
  /// Why it was compiled; empty if it was not.
  std::string reason{};
  std::vector<Part> parts{};

  /// As Entry::paths, of all the parts, each after its main file.
  [[nodiscard]] std::vector<std::string> paths(bool read_only) const;
  /// Equal only if the same inputs gave the same result. The artifact alone would not do, as it has
  /// nothing of a template that is not yet instantiated.
  [[nodiscard]] Hash identity() const;
};

/// Whether the files are still as they were compiled.
bool is_current(const Built& built);

/// From a request to an artifact, through the cache or a worker. Thread-safe.
class Pipeline {
public:
  explicit Pipeline(const LoaderOptions& options);

  Built build(const Request& request);
  /// As Reply::texts, from a compile of the main file that is not cached and may fail.
  std::map<std::string, std::string> texts(const Request& request);

  [[nodiscard]] bool debug() const { return debug_; }

private:
  /// The threads of this process that want one key. The cache may be unable to tell them what the
  /// first has made.
  struct Flight {
    std::mutex mutex;
    /// If it failed, this has only the manifest.
    std::optional<Entry> result;
    std::exception_ptr failure;
  };

  std::shared_ptr<Flight> join_flight(const Hash& key);
  Job complete(const Request& request);
  Built produce(const Request& request, const Job& job, const CacheRequest& wanted);
  Built compile(const Request& request, Job job);
  Built link(const Request& request, Job job);

  const bool debug_;
  const std::chrono::milliseconds lock_patience_;
  ToolchainFinder toolchain_;
  Cache cache_;
  WorkerPool pool_;
  std::mutex mutex_;
  std::map<Hash, std::weak_ptr<Flight>> flights_;
};

}  // namespace cukiln::detail
