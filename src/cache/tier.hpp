// A tier is a place where the cache keeps entries: a folder or a server. In each, an entry is:
//
//     "cukiln1\n"   8 bytes
//     checksum      16 bytes: XXH3-128 of the payload, XORed with the key
//     payload
//
// A payload of a new layout takes a new kind of entry, so that no release misreads another's.
#pragma once

#include "support/hash.hpp"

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

/// Thread-safe. Nothing here throws for a fault of the place: the cache just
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
