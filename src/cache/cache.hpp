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
#include "cache/store.hpp"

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

/// Thread-safe.
class Cache {
public:
  explicit Cache(std::string folder) : store_(std::move(folder)) {}

  Lookup find(const CacheRequest& request);
  Entry add(const CacheRequest& request, Outcome outcome);

  [[nodiscard]] Store& store() { return store_; }

private:
  template <class T>
  T get(const EntryName& name) const;
  [[nodiscard]] std::string explain_new_key(const CacheRequest& request) const;

  Store store_;
};

}  // namespace cukiln::detail
