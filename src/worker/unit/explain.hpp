// Puts failures in the user's terms, with a remedy where one is known.
#pragma once

#include <cukiln/error.hpp>

#include "image/ptx.hpp"
#include "worker/unit/unit.hpp"

namespace cukiln::detail {

/// Whether a file that the compiler's front end has refused would do without nvcc's defaults. It
/// compiles again to find out, and that answer only ever goes into the message.
bool is_for_plain_nvrtc(const Unit& unit, std::string_view log);

CompileError explain_failure(const Unit& unit, const std::string& log,
                             bool for_plain_nvrtc = false);
CompileError explain_link_failure(const Job& job, std::string_view log);

/// Leaves out the warnings that come of how cukiln compiles, and not of what the user wrote.
std::string without_noise(const Unit& unit, std::string_view log, const Artifact& artifact);

/// Lists what the PTX defines, and what it needs that the driver will not supply.
void list_symbols(const Ptx& ptx, Artifact& artifact);

/// Both throw CompileError with each symbol that nothing defines: in one file, or in the objects to
/// link.
void refuse_undefined(const Unit& unit, const Artifact& artifact);
void refuse_undefined(const Job& job, const LinkTask& task);
/// Link-time optimisation would pick one of two definitions in silence.
void refuse_duplicates(const Job& job, const LinkTask& task);

/// Throws CompileError if a kernel uses one of `host_variables`, which are symbols.
void refuse_host_variables(const Job& job, const Artifact& artifact,
                           const std::set<std::string>& host_variables);

}  // namespace cukiln::detail
