// A lambda for the device that host code makes becomes an object of a class template, which stands
// before the function that it was in. Both compilers' texts get the same template under the same
// name, so an instance of a kernel that the host names is one that the device's compiler can name.
#pragma once

#include "worker/source/draft.hpp"
#include "worker/source/outline.hpp"

namespace cukiln::detail {

/// It starts the name of each such template.
constexpr std::string_view closure_prefix = "__cukiln_closure_";

/// Returns whether there was any. The draft's rendering must then be read anew.
bool lift_lambdas(const Outline& outline, Draft& draft);

}  // namespace cukiln::detail
