// What a cubin or PTX says of itself. The compiler's own answers are fuller: see
// worker/unit/probes.hpp.
#pragma once

#include "image/ptx.hpp"
#include "model/artifact.hpp"

#include <array>
#include <string>

namespace cukiln::detail {

/// Names, symbols and sizes, with no types and no image. Both throw CorruptData.
Artifact outline_ptx(const Ptx& ptx);
Artifact outline_cubin(std::string_view cubin);

/// The symbols that a relocatable cubin offers, as Artifact::defined. Throws CorruptData.
std::map<std::string, bool> cubin_definitions(std::string_view cubin);

/// What `__block_size__` demands of a kernel's launches, and the driver does not tell.
struct RequiredShape {
  /// Zeros if any block will do.
  std::array<unsigned, 3> block{};
  bool grid_counts_clusters = false;
};
/// From a cubin or PTX; nothing from any other image. Throws CorruptData.
RequiredShape required_shape(std::string_view image, std::string_view symbol);

/// The instructions of a kernel in a cubin; empty if it has none. Throws CorruptData.
std::string_view machine_code(std::string_view cubin, std::string_view symbol);

/// Gives its parameters the types that its mangled name spells.
void add_mangled_types(KernelRecord& kernel);

/// A ready-made image, with the types that its mangled names give. Throws CompileError.
Artifact read_image(const std::string& path, std::string bytes);

}  // namespace cukiln::detail
