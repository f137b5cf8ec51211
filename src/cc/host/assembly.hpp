// The assembly that the host's compiler makes of a HostHalf. Only there can it be seen which
// instances of kernel templates a source uses.
#pragma once

#include "cc/host/host_half.hpp"

namespace cukiln::detail {

/// A kernel or a variable that the host names.
struct HostSymbol {
  std::string symbol;
  /// What the device's compiler takes for its address.
  std::string expression;
  /// Nothing for a kernel.
  std::optional<HostHalf::Space> space{};
  /// Of each parameter, or of the variable unless it is managed.
  std::vector<std::uint64_t> sizes{};
};

/// Which symbols other objects can see, as with nvcc.
struct Sharing {
  bool variables = false;
  bool instances = false;
  /// Whether they can from another shared library too.
  bool across_libraries = false;
};

struct HostAssembly {
  std::string text;
  std::vector<HostSymbol> symbols;
  /// As UnitRecord has it.
  bool inspects_kernels = false;
};

/// Gives each stub its own address, and hides what is not to be shared.
HostAssembly finish_assembly(std::string_view text, const HostHalf& host, const Sharing& sharing);

}  // namespace cukiln::detail
