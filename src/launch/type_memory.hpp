#pragma once

#include "model/definitions.hpp"
#include "support/hash.hpp"

#include <functional>
#include <optional>

namespace cukiln::detail {

/// Where one module's definitions are kept, as each build of a program first met them. A key stands
/// for that build and one of its types.
struct TypeMemory {
  std::function<std::optional<Definitions>(const Hash& key)> recall;
  std::function<void(const Hash& key, const Definitions& met)> keep;
};

}  // namespace cukiln::detail
