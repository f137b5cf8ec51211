// A variant or a late instance is a module of its own, and yet must use the variables of the first.
#pragma once

#include "image/ptx.hpp"
#include "model/job.hpp"

namespace cukiln::detail {

/// Gives PTX with the artifact's instances alone, which reach the variables through `shared_table`,
/// and sets Artifact::shared. An instance may be the first to have a variable, so it keeps its own
/// of all but the module's `large_variables`.
std::string share_with_module(const Ptx& ptx, std::span<const std::string> large_variables,
                              Artifact& artifact);

/// The same for a variant, which finds every variable where its plain kernel does. With
/// `copies_constants` it also sets Artifact::copied, unless the code can see the address of one.
std::string share_with_plain(const Ptx& ptx, bool copies_constants, Artifact& artifact);

/// Whether the kernels call through pointers, or take the address of a function.
bool uses_function_addresses(const Ptx& ptx, const std::set<std::string_view>& kernels);

}  // namespace cukiln::detail
