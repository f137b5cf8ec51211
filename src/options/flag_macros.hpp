// The macros that nvcc and its host compiler define for a flag, and NVRTC does not.
#pragma once

#include "options/flags.hpp"

#include <array>
#include <map>

namespace cukiln::detail {

/// All that FlagMacros can define.
constexpr auto flag_macro_names = std::to_array<std::string_view>(
    {"CUDA_API_PER_THREAD_DEFAULT_STREAM", "_REENTRANT", "__CUDACC_EXTENDED_LAMBDA__",
     "__CUDACC_RDC__", "__CUDACC_RELAXED_CONSTEXPR__", "__NV_NO_HOST_COMPILER_CHECK",
     "__OPTIMIZE_SIZE__", "__OPTIMIZE__", "__PIC__", "__pic__"});

class FlagMacros {
public:
  /// True if that is all that the flag does. The host compiler's flags reach device code through
  /// the preprocessor, so one whose effect is not known adds a warning. Throws ArgumentError.
  bool add(const Flag& flag, std::vector<std::string>& warnings);

  /// As "NAME=VALUE". With `relocatable`, NVRTC is told to compile an object.
  [[nodiscard]] std::vector<std::string> definitions(bool relocatable) const;

private:
  void add_host_flag(const std::string& word, std::vector<std::string>& warnings);
  /// 0 leaves it undefined.
  void set(std::string_view name, int value) { values_[std::string(name)] = value; }

  std::map<std::string, int> values_;
};

}  // namespace cukiln::detail
