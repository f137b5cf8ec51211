#pragma once

#include "worker/source/outline.hpp"

namespace cukiln::detail {

enum class Start { everywhere, at_hints };

/// The user's classes, enums, aliases and constants that the parameters of kernels and the types of
/// device variables may be made of, the nearest first. It goes by names, so there may be too many.
/// `hints` are texts that name further types.
std::vector<const Declaration*> reached_types(const Outline& outline,
                                              const std::vector<std::string>& hints,
                                              Start start = Start::everywhere);

}  // namespace cukiln::detail
