#pragma once

#include "worker/unit/pass.hpp"

namespace cukiln::detail {

/// For a unit that has a Caller. Throws CompileError unless the fault is the call's own.
void find_callee(Unit& unit, ObservedArtifact& observed);

/// Whether all that a failed compile says is that an instance's name fits no single kernel.
bool is_partly_named(std::string_view log);

}  // namespace cukiln::detail
