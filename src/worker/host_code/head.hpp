// Reads one declaration, as far as that can be done without knowing which names are types.
#pragma once

#include "worker/host_code/declarations.hpp"

namespace cukiln::detail {

struct Head {
  Declaration declaration;
  /// The brace that opens a record's members.
  std::size_t members = Declaration::none;
};

/// The declaration that starts at `begin`, which ends before `limit` at the latest.
Head read_declaration(const Layout& layout, const Macros& macros, std::size_t begin,
                      std::size_t limit, bool is_member);

}  // namespace cukiln::detail
