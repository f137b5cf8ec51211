#pragma once

#include <cukiln/error.hpp>

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

namespace cukiln {

struct Parameter {
  /// With typedefs resolved: "const float*". Empty where a ready-made image does not tell.
  std::string type{};
  std::size_t size = 0;
  /// Empty where it has none, or a macro or an overload hides it.
  std::string name{};
};

struct KernelInfo {
  /// As in the source: "phys::drift", "scale<float, 4>".
  std::string name{};
  /// As in the image.
  std::string symbol{};
  std::vector<Parameter> params{};
};

/// The result of a compile, whether made now or found in the cache.
struct Compiled {
  /// The main file, or the name of the Source.
  std::filesystem::path file{};
  /// Whether the compiler was spared.
  bool cached = false;
  /// Why it was compiled, such as "inc/sizes.cuh changed". Empty if cached.
  std::string reason{};
  /// "sm_..." if `image` is a cubin, "compute_..." if it is PTX.
  std::string arch{};
  std::string image{};
  std::vector<KernelInfo> kernels{};
  /// The names of the kernel templates. An instance is among `kernels` only if the source or
  /// CompileOptions::kernels asks for it.
  std::vector<std::string> templates{};
  /// Every file that was read, the main file first.
  std::vector<std::filesystem::path> dependencies{};
  /// The compiler's warnings, as it printed them and parsed.
  std::string log{};
  std::vector<Diagnostic> diagnostics{};
};

}  // namespace cukiln
