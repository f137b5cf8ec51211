#include "cache/entry.hpp"

#include "base/archive.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr std::string_view magic = "cukiln1\n";

bool is_possible(const DeviceTypeInfo& type) {
  const auto unheard_of = [](const TypeLevel& level) {
    return level.kind > TypeKind::unknown_bits;
  };
  if (type.empty() || std::ranges::any_of(type, unheard_of)) return false;
  const std::uint64_t size = type.front().size;
  switch (type.front().kind) {
    case TypeKind::boolean: return size == 1;
    case TypeKind::signed_integer:
    case TypeKind::unsigned_integer: return std::has_single_bit(size) && size <= 16;
    case TypeKind::floating: return size == 4 || size == 8 || size == 16;
    case TypeKind::reference: return type.size() > 1;
    default: return true;
  }
}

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

void validate(const Artifact& artifact) {
  if (!artifact.arch.starts_with("sm_") && !artifact.arch.starts_with("compute_"))
    throw CorruptData("it has no target");
  for (const KernelRecord& kernel : artifact.kernels) {
    if (!std::ranges::all_of(kernel.params, is_possible) ||
        (!kernel.param_names.empty() && kernel.param_names.size() != kernel.params.size()))
      throw CorruptData("a kernel's signature makes no sense");
  }
}

}  // namespace cukiln::detail
