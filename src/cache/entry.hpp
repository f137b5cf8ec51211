// What the cache keeps under a name, wherever it keeps it:
//
//     "cukiln1\n"   8 bytes
//     checksum      16 bytes: XXH3-128 of the payload, XORed with the key
//     payload
//
// A new format takes a new magic, folder and key prefix, so versions never read each other's.
#pragma once

#include "base/artifact.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace cukiln::detail {

struct EntryName {
  std::string_view kind;
  Hash key;
};

/// What goes before the payload.
std::string entry_header(const Hash& key, std::string_view payload);
/// Nothing if the bytes are damaged, or another key's.
std::optional<std::string> entry_payload(const Hash& key, std::string bytes);

/// Throws CorruptData for one that no compile could have made, and that a launch could trip over.
void validate(const Artifact& artifact);

/// A place for entries. Thread-safe. Nothing here throws for a fault of the place: the cache just
/// does less.
class Tier {
public:
  /// A damaged entry is logged, and counts as missing.
  virtual std::optional<std::string> get(const EntryName& name) = 0;
  /// The first failure is logged as a warning.
  virtual void put(const EntryName& name, std::string_view payload) = 0;

protected:
  ~Tier() = default;
};

}  // namespace cukiln::detail
