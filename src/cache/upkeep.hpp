// Looks over a whole cache folder. It knows the cache's own files by their names and places, and
// touches no other.
#pragma once

#include "cache/store.hpp"
#include "model/artifact.hpp"

namespace cukiln::detail {

struct StoredFile {
  std::string path;
  /// "temporary" for an entry that is not yet, or never was, written to its end, and "source" for a
  /// copy of a text.
  std::string_view kind;
  Hash key;
  std::uint64_t bytes;
  /// Nanoseconds since 1970.
  std::int64_t used;

  [[nodiscard]] bool is_entry() const { return kind != "lock" && kind != "temporary"; }
};

struct Removed {
  std::size_t files = 0;
  std::uint64_t bytes = 0;
};

/// The least recently used first. Sizes are in whole blocks.
std::vector<StoredFile> stored_files(const Store& store);

/// Removes what dead processes left behind, and then entries until `limit` bytes are left.
Removed trim(const Store& store, std::uint64_t limit);
/// Trims to nine tenths of a nonzero `limit`, if it may have been passed. Otherwise it costs one
/// `stat`.
void keep_within(const Store& store, std::uint64_t limit);

/// From an entry of the kind "code". Throws CorruptData.
Artifact stored_artifact(std::string_view payload);
/// Throws CorruptData unless the payload is one of this kind.
void check_payload(std::string_view kind, std::string_view payload);
/// Its payload, without counting as a use; nothing if it has gone, or is a later release's.
/// Throws CorruptData and FileError.
std::optional<std::string> inspect(const StoredFile& file);

}  // namespace cukiln::detail
