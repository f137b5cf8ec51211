// The compiler takes it that a function's static is used by no code that it does not see, and so
// replaces one that is only read with its value, and drops one that is only written. Beside another
// module that is wrong, so the statics of a variant or a late instance are marked as used.
#pragma once

#include <string>
#include <string_view>

namespace cukiln::detail {

/// Its lines stay where they are.
std::string with_statics_kept(std::string_view text);

}  // namespace cukiln::detail
