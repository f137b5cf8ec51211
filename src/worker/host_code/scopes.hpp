#pragma once

#include "worker/host_code/reach.hpp"

namespace cukiln::detail {

/// Whether no code that stays can tell what a data member is. That is so if it names the member's
/// class only to reach the types, constants and static functions in it, and so has no object of it.
bool is_in_mere_scope(const Outline& outline, const Reach& reach, const Declaration& member);

}  // namespace cukiln::detail
