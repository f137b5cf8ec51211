#pragma once

#include "worker/source/edits.hpp"

#include <optional>

namespace cukiln::detail {

/// g++ reads and writes UTF-8, and NVRTC takes each byte for a character. Spells names and literals
/// so that they mean the same to both, and parts a literal from a macro that touches it.
void respell_literals(const TokenRun& tokens, Edits& edits);

/// The preprocessor writes a line break in a raw string as "\n". So each that has one becomes an
/// ordinary string, on the same lines, with `joint` between them. Nothing if there is none.
std::optional<std::string> without_long_raw_strings(std::string_view text,
                                                    std::string_view joint = "\\\n");

}  // namespace cukiln::detail
