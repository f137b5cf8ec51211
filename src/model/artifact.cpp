#include "model/artifact.hpp"

#include "model/type_name.hpp"
#include "support/archive.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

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

void validate(const Artifact& artifact) {
  if (!artifact.arch.starts_with("sm_") && !artifact.arch.starts_with("compute_"))
    throw CorruptData("it has no target");
  for (const KernelRecord& kernel : artifact.kernels) {
    if (!std::ranges::all_of(kernel.params, is_possible) ||
        (!kernel.param_names.empty() && kernel.param_names.size() != kernel.params.size()))
      throw CorruptData("a kernel's signature makes no sense");
  }
  if (!artifact.shapes.is_sound()) throw CorruptData("the members of its structs make no sense");
}

std::vector<const KernelRecord*> kernels_named(const Artifact& artifact, std::string_view name) {
  std::vector<const KernelRecord*> found;
  const auto collect = [&](auto matches) {
    for (const KernelRecord& kernel : artifact.kernels) {
      if (matches(kernel)) found.push_back(&kernel);
    }
    return !found.empty();
  };
  const std::string wanted = canonical_name(name);
  const auto instance = std::ranges::find_if(
      artifact.instances, [&](const auto& entry) { return canonical_name(entry.first) == wanted; });
  const std::string_view symbol = instance == artifact.instances.end() ? name : instance->second;
  // Exact spellings go first, since the canonical form takes f<long> for f<long long>.
  if (collect([&](const auto& kernel) { return kernel.name == name; })) return found;
  if (collect([&](const auto& kernel) { return kernel.symbol == symbol; })) return found;
  if (collect([&](const auto& kernel) { return canonical_name(kernel.name) == wanted; }))
    return found;
  if (collect([&](const auto& kernel) { return signature_text(kernel) == name; })) return found;
  collect([&](const auto& kernel) { return canonical_name(signature_text(kernel)) == wanted; });
  return found;
}

}  // namespace cukiln::detail
