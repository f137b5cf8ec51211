// A job's key selects a few manifests, and the one that still holds names an artifact.
//
// Kinds of entry, encoded as in support/archive.hpp unless said:
//
//     index      by the key: the keys of its manifests, newest first
//     manifest   by its own hash
//     code       by its own hash: an Artifact, as in model/artifact_sections.hpp
//     artifact   what version 1 had for `code`, as in model/artifact_v1.hpp; only listed and
//                evicted
//     stamps     by key, roots and machine: the manifest that held last, and KnownFiles
//     request    by main file: the parts of its last key, only to explain a miss
//     step       by all that NVRTC was given: what it made of a source whose host code was skipped
//     types      by build of a program, type, main file and options: the Definitions that it first
//     met history    by main file and options: KernelHistories in sections, the latest first asked
//     by main file and options: what programs have Asked of it variants   what earlier releases had
//     for `history`; only evicted
#pragma once

#include "cache/manifest.hpp"
#include "cache/remote.hpp"
#include "cache/settings.hpp"
#include "cache/store.hpp"
#include "model/history.hpp"

#include <deque>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace cukiln::detail {

struct CacheKey {
  struct Part {
    Hash hash;
    /// The reason to give if this is what differs from last time.
    std::string if_changed;
  };

  /// The main file.
  std::string subject;
  std::vector<Part> parts;
  Roots roots;

  [[nodiscard]] Hash hash() const;
};

/// An artifact under the roots of the key that found or made it, with the inputs that it needs.
struct TrackedArtifact {
  std::shared_ptr<const Artifact> artifact;
  /// Equal for equal artifacts.
  Hash id;
  /// Encoded, since most callers never look.
  std::string manifest{};
  Roots roots{};

  /// Absolute paths: of the files that were read, or of all that were looked at.
  [[nodiscard]] std::vector<std::string> paths(bool read_only) const;
  /// Checks the manifest again, reading every file.
  [[nodiscard]] bool holds() const;
};

/// What a bundle must have beside the plain build.
struct Asked {
  std::set<std::string> instances;
  /// Constants, and calls as model/call.hpp spells them.
  std::set<std::string> expressions;

  static auto fields(auto& s) { return std::tie(s.instances, s.expressions); }
};

struct Lookup {
  std::optional<TrackedArtifact> found;
  /// Why there is none.
  std::string reason;
};

/// The writable folder, then the read-only ones, then the server. Thread-safe.
class Cache {
public:
  /// The right to compile one key, as far as the folder and the server can give it.
  struct Claim {
    EntryLock here;
    std::unique_ptr<Remote::Lease> everywhere;
  };

  /// Throws ArgumentError for a server's address that makes no sense.
  explicit Cache(const CacheSettings& settings);

  Lookup find(const CacheKey& key);
  /// After a miss. Slower, but it sees what another machine has just put in a shared folder.
  Lookup find_again(const CacheKey& key);
  TrackedArtifact add(const CacheKey& key, ObservedArtifact observed);
  /// Waits for whoever else is compiling it, but no longer than `patience`.
  Claim claim(const Hash& hash, std::chrono::milliseconds patience);

  /// They only save time, and stay in the writable folder. Empty if there is none.
  std::string step(const Hash& key) { return store_.get({"step", key}).value_or(""); }
  void add_step(const Hash& key, std::string_view bytes) { store_.try_put({"step", key}, bytes); }

  std::optional<Definitions> met_types(const Hash& key);
  void add_met_types(const Hash& key, const Definitions& met);

  std::vector<KernelHistory> histories(const Hash& module);
  /// As add_to_histories. Of two processes that do so at the same instant, one may be lost.
  void add_history(const Hash& module, KernelHistory news);

  Asked asked(const Hash& module);
  /// Adds to what it has.
  void add_asked(const Hash& module, Asked news);

  [[nodiscard]] const Store& store() const { return store_; }
  /// Its places, where tuning keeps its results too. The server may be null.
  [[nodiscard]] const std::string& folder() const { return store_.folder(); }
  [[nodiscard]] std::vector<std::string> layer_folders() const;
  [[nodiscard]] Remote* server() { return remote_ ? &*remote_ : nullptr; }

private:
  /// `own` stands for the writable folder.
  Lookup find_from(Tier& own, const CacheKey& key);
  Lookup find_in(Tier& tier, const CacheKey& key);
  std::string explain_new_key(const CacheKey& key);

  Store store_;
  const std::uint64_t size_limit_;
  std::deque<Store> layers_;
  std::optional<Remote> remote_;
  std::mutex history_mutex_;
};

/// The payload of a "stamps" entry.
struct Stamps {
  std::string boot{};
  Hash manifest{};
  KnownFiles::Entries files{};

  static auto fields(auto& s) { return std::tie(s.boot, s.manifest, s.files); }
};

}  // namespace cukiln::detail
