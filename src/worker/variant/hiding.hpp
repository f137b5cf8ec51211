// ptxas is kept from knowing a value by joining it with a zero that only the device can know.
#pragma once

#include "worker/source/edits.hpp"
#include "worker/variant/body.hpp"

namespace cukiln::detail {

/// In bits, by the last declaration before `use`.
unsigned register_size(const Body& body, const Statement& use, std::string_view name);

/// A block of PTX that does so to a register.
std::string hiding(std::string_view name, unsigned bits);

/// Makes `one` read a hidden copy of `operand`, which is a register or a literal. Equal copies can
/// still share their work. `stem` starts the copy's name, and each pass over a text needs its own.
void hide_operand(const Statement& one, std::string_view operand, unsigned bits,
                  std::string_view stem, Edits& edits);

}  // namespace cukiln::detail
