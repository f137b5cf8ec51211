// Finds what may be kernels' definitions, without expanding macros.
#pragma once

#include "worker/source/edits.hpp"

#include <optional>

namespace cukiln::detail {

/// Of a function that gives void and is not marked __device__.
struct KernelHead {
  /// Empty if a macro call stands for it.
  std::string_view name;
  /// Between its parentheses.
  TokenRun list;
  /// That of its body.
  std::string_view brace;
  /// It says __global__ in so many words.
  bool is_global;
};

/// Leaves out those with a directive among or after their parameters.
std::vector<KernelHead> function_heads(const TokenRun& tokens);

/// Without their default values.
std::vector<TokenRun> split_parameters(const TokenRun& list);
bool is_pack(const TokenRun& param);
/// A view into the source. Empty if it has none; nothing if that is in doubt, or if `list`
/// mentions it later.
std::optional<std::string_view> parameter_name(const TokenRun& param, const TokenRun& list);

}  // namespace cukiln::detail
