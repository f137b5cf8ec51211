#pragma once

#include "worker/variant/body.hpp"

#include <functional>

namespace cukiln::detail {

/// The C++ variable that stands for a register.
struct LiftedRegister {
  std::string name;
  unsigned bits;
  /// An expression for its value as an integer.
  std::string value;
};

/// C++ that hands `run` to ptxas as it is, and tells the optimiser only what it reads and writes.
/// It is an instruction, whose guard is left out, or a block with its braces. `find` gives nothing
/// for a name that is not the kernel's own register. Throws CompileError for what it does not know.
std::string opaque_statement(
    std::span<const Statement> run,
    const std::function<std::optional<LiftedRegister>(std::string_view)>& find);

}  // namespace cukiln::detail
