// nvcc builds for each target that -gencode and -code name. cukiln builds for one at a time.
#pragma once

#include "options/flags.hpp"

namespace cukiln::detail {

/// The targets that these flags name, each once, and with the "a" or "f" of the architecture that
/// it is compiled from.
std::vector<std::string> generated_targets(const std::vector<Flag>& flags,
                                           std::vector<std::string>& warnings);

/// What to build where `wanted` is asked for: `wanted` itself, unless the one of `generated` that
/// would run there has a suffix.
std::string fitting_target(const std::string& wanted, const std::vector<std::string>& generated);

}  // namespace cukiln::detail
