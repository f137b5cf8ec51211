#pragma once

#include "worker/source/draft.hpp"
#include "worker/source/outline.hpp"

namespace cukiln::detail {

/// Turns each `k<<<config>>>(arguments)` that the draft still has into a call of the kernel's stub,
/// which finds the configuration on the CUDA runtime's stack.
void rewrite_launches(const Outline& outline, Draft& draft);

/// The body that a kernel has on the host. It gives a name to each parameter that lacks one.
std::string stub_body(const Outline& outline, const Declaration& kernel, Draft& draft);

}  // namespace cukiln::detail
