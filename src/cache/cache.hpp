// A request's key selects a few manifests, and the one that still holds names an artifact.
//
// Kinds of entry, all encoded as in base/archive.hpp:
//
//     index      by the request's key: the keys of its manifests, newest first
//     manifest   by its own hash
//     artifact   by its own hash
//     stamps     by key, roots and machine: the manifest that held last, and KnownFiles
//     request    by main file: the parts of its last key, only to explain a miss
#pragma once

#include "cache/manifest.hpp"
#include "cache/remote.hpp"
#include "cache/settings.hpp"
#include "cache/store.hpp"

#include <deque>
#include <memory>
#include <string>
#include <vector>

namespace cukiln::detail {

struct CacheRequest {
  struct Part {
    Hash hash;
    /// The reason to give if this is what differs from last time.
    std::string if_changed;
  };

  /// The main file.
  std::string subject;
  std::vector<Part> parts;
  Roots roots;

  [[nodiscard]] Hash key() const;
};

/// An artifact under the roots of the request that found or made it.
struct Entry {
  std::shared_ptr<const Artifact> artifact;
  /// Equal for equal artifacts.
  Hash id;
  /// Encoded, since most callers never look.
  std::string manifest;
  Roots roots;

  /// Absolute paths: of the files that were read, or of all that were looked at.
  [[nodiscard]] std::vector<std::string> paths(bool read_only) const;
  /// Checks the manifest again, reading every file.
  [[nodiscard]] bool holds() const;
};

struct Lookup {
  std::optional<Entry> entry;
  /// Why there is none.
  std::string reason;
};

/// The writable folder, then the read-only ones, then the server. Thread-safe.
class Cache {
public:
  /// The right to compile one key, as far as the folder and the server can give it.
  struct Turn {
    EntryLock here;
    std::unique_ptr<Remote::Lease> everywhere;
  };

  /// Throws ArgumentError for a server's address that makes no sense.
  explicit Cache(const CacheSettings& settings);

  Lookup find(const CacheRequest& request);
  Entry add(const CacheRequest& request, Outcome outcome);
  /// Waits for whoever else is compiling it, but no longer than `patience`.
  Turn wait_for_turn(const Hash& key, std::chrono::milliseconds patience);

private:
  Lookup find_in(Tier& tier, const CacheRequest& request);
  std::string explain_new_key(const CacheRequest& request);

  Store store_;
  const std::uint64_t size_limit_;
  std::deque<Store> layers_;
  std::optional<Remote> remote_;
};

/// The payload of a "stamps" entry.
struct Stamps {
  std::string boot{};
  Hash manifest{};
  KnownFiles::Entries files{};

  static auto fields(auto& s) { return std::tie(s.boot, s.manifest, s.files); }
};

}  // namespace cukiln::detail
