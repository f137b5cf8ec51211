// The aggregates here are for designated initialisers. Later releases only append members.
#pragma once

#include <cukiln/detail/export.h>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace cukiln {

enum class Rebuild {
  if_changed,  ///< Compile unless the cache holds a result for exactly these inputs.
  always,      ///< Compile, and replace what the cache holds.
  never,       ///< Compile nothing: a miss is a NotFoundError.
};

/// A macro: `{"FAST"}`, `{"TYPE", "float"}`, `{"TILE", 64}` or `{"GAIN", 0.5f}`. An integer of any
/// type, or a constant of an unscoped enum, is written as plain digits.
struct CUKILN_API Define {
  Define(std::string macro, std::string text = "1")
      : name(std::move(macro)), value(std::move(text)) {}
  template <std::integral T>
  Define(std::string macro, T number) : name(std::move(macro)), value(std::to_string(number)) {}
  template <class T>
  requires(std::is_enum_v<T>&& std::is_convertible_v<T, long long>)
      Define(std::string macro, T constant)
      : Define(std::move(macro), static_cast<std::underlying_type_t<T>>(constant)) {}
  /// The macro has the type and the exact value of `number`, whatever the locale.
  /// Throws ArgumentError unless it is finite.
  Define(std::string macro, float number);
  Define(std::string macro, double number);

  std::string name;
  std::string value;
};

struct CompileOptions {
  std::vector<Define> defines{};
  /// Searched in order, before the toolkit's folders. Relative to the working directory.
  std::vector<std::filesystem::path> include_paths{};
  /// "sm_90" or "sm_90a" for a cubin, "compute_90" for PTX. Empty or "native": the current device.
  /// "native_a": the same, with the suffix "a" if it has one.
  std::string arch{};
  /// The C++ standard: 11, 14, 17, 20, or 23 where NVRTC has it.
  int standard = 17;
  bool fast_math = false;
  bool line_info = false;
  /// Template instances to build into the module, such as "scale<float, 4>".
  std::vector<std::string> kernels{};
  /// Further compiler flags, as nvcc spells them, which win over the members above. A string may
  /// hold several. One that cannot take effect is refused, or named in a warning.
  std::vector<std::string> flags{};
  /// Further .cu files, found as the main one is, whose `extern __device__` functions, variables
  /// and kernels join the module. Each is compiled with these options, and cached alone.
  /// A .ptx, .cubin or .fatbin file of relocatable code is linked as it is.
  std::vector<std::filesystem::path> link{};
  /// Optimise across those files when linking.
  bool lto = false;
  /// Supply what nvcc does unasked: INFINITY, uint, std::sqrt, __int128, the system's include
  /// folders, the host's macros, and functions without __device__. False is for files that were
  /// written for plain NVRTC, in which int64_t is long long.
  bool nvcc_defaults = true;
  /// Leave out `main`, `<<<>>>` launches and all else that no kernel can reach, so that a file
  /// written for nvcc loads unedited. A file where that might change a result is refused.
  bool skip_host_code = false;
  /// CUKILN_REBUILD overrides this.
  Rebuild rebuild = Rebuild::if_changed;
};

struct LoaderOptions {
  /// Where files are looked for by name, in order. Empty: CUKILN_PATH, else the working directory.
  std::vector<std::filesystem::path> search_paths{};
  /// Empty: CUKILN_CACHE_DIR, else `cukiln` in the XDG cache folder.
  std::filesystem::path cache_dir{};
  /// The toolkit. Empty: CUKILN_CUDA_HOME, else CUDA_HOME, else the usual places.
  std::filesystem::path cuda_home{};
  /// Synchronise after every launch and check every raw pointer. Unset: CUKILN_DEBUG.
  std::optional<bool> debug{};
  /// How many compiles may run at once. 0: one for each core that the process may use.
  unsigned jobs = 0;
  /// A compile that passes either limit is stopped and reported as a CompileError. 0: no limit.
  std::chrono::milliseconds compile_time_limit = std::chrono::minutes(10);
  std::size_t compile_memory_limit = std::size_t{16} << 30;
  /// Files made by `cukiln bundle`, for names that are not on the search path. Those built into the
  /// program come after these. Empty: CUKILN_BUNDLES.
  std::vector<std::filesystem::path> bundles{};
  /// Further cache folders, which are read in order and never written. Empty: CUKILN_CACHE_LAYERS.
  std::vector<std::filesystem::path> cache_layers{};
  /// Bytes in `cache_dir` past which the least recently used entries go; 0 for no limit.
  /// Unset: CUKILN_CACHE_SIZE_LIMIT, else 5 GiB.
  std::optional<std::size_t> cache_size_limit{};
  /// A Redis or Valkey server that machines share results through, as in
  /// "redis://:password@host:6379". Unset: CUKILN_REMOTE. Empty: none.
  std::optional<std::string> remote{};
  /// Compile faster variants of the kernels that use the most time, in the background. They leave
  /// the same bytes. Unset: CUKILN_SPECIALISE, else on.
  std::optional<bool> specialise{};
};

/// Source text that is in no file.
struct Source {
  /// What diagnostics call it.
  std::string name = "source.cu";
  std::string text{};
  /// Name to text. Found by #include, before the include paths.
  std::map<std::string, std::string> headers{};
};

}  // namespace cukiln
