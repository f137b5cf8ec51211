#include "cc/program/record.hpp"

#include "pool/worker_process.hpp"
#include "support/text.hpp"

namespace cukiln::detail {
namespace {

/// A record is this, the hash of its payload, and the payload as a string. The payload starts with
/// the identity of the release.
constexpr std::string_view record_magic = "cukilnP\n";

}  // namespace

std::string write_record(const ImageRecord& record) {
  const std::string payload = encode(worker_identity(), record);
  return std::string(record_magic) + encode(hash_bytes(payload), payload);
}

std::vector<ImageRecord> find_records(std::string_view bytes, std::string_view label) {
  std::vector<ImageRecord> records;
  for (auto at = bytes.find(record_magic); at < bytes.size(); at = bytes.find(record_magic)) {
    bytes.remove_prefix(at + record_magic.size());
    std::string_view rest = bytes;
    std::tuple<Hash, std::string_view> stored;
    auto& [sum, payload] = stored;
    try {
      read_value(rest, stored);
    } catch (const CorruptData&) {
      continue;
    }
    if (sum != hash_bytes(payload)) continue;
    std::string_view identity;
    read_value(payload, identity);
    if (identity != worker_identity())
      throw SetupError(fmt::format("{} is from another release of cukiln: build it again", label));
    records.push_back(decode<ImageRecord>(payload));
    bytes = rest;
  }
  return records;
}

}  // namespace cukiln::detail
