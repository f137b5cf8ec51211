// What can be left out of a declaration that does not compile. Each remedy either changes nothing
// for device code, or makes its use an error: none lets a name come to mean something else.
#pragma once

#include "worker/host_code/reach.hpp"

#include <optional>

namespace cukiln::detail {

struct Remedy {
  /// The declaration that has the error, or the class around it.
  std::size_t index;
  Fate fate;
};

/// For the compiler's `error` at that token. Nothing if device code may need what fails.
std::optional<Remedy> find_remedy(const Outline& outline, const ProgramNames& names,
                                  const Reach& reach, std::size_t token, std::string_view error);

}  // namespace cukiln::detail
