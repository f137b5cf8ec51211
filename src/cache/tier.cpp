#include "cache/tier.hpp"

#include "support/archive.hpp"

namespace cukiln::detail {
namespace {

constexpr std::string_view magic = "cukiln1\n";

}  // namespace

std::string entry_header(const Hash& key, std::string_view payload) {
  const Hash sum = hash_bytes(payload);
  return std::string(magic) + encode(sum.high ^ key.high, sum.low ^ key.low);
}

std::optional<std::string> entry_payload(const Hash& key, std::string bytes) {
  constexpr std::size_t size = magic.size() + sizeof(Hash);
  if (bytes.size() < size ||
      !bytes.starts_with(entry_header(key, std::string_view(bytes).substr(size))))
    return std::nullopt;
  return std::move(bytes.erase(0, size));
}

}  // namespace cukiln::detail
