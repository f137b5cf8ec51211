#pragma once

#include "worker/source/edits.hpp"

namespace cukiln::detail {

/// g++ reads and writes UTF-8, and NVRTC takes each byte for a character. Spells names and literals
/// so that they mean the same to both, and parts a literal from a macro that touches it.
void respell_literals(const TokenRun& tokens, Edits& edits);

}  // namespace cukiln::detail
