// Compiler flags in any of the spellings of nvcc and NVRTC.
#pragma once

#include <string>
#include <vector>

namespace cukiln::detail {

struct Flag {
  /// The name that its rule gives it, else the flag as given.
  std::string name;
  std::string value;
};

/// Leaves out those that mean nothing to device code, and with a warning those that have no effect
/// here. Throws ArgumentError for one that is refused or lacks its value.
std::vector<Flag> parse_flags(const std::vector<std::string>& strings,
                              std::vector<std::string>& warnings);

/// The words of what is meant for another tool, as in "-Xptxas -v,-O2".
std::vector<std::string> tool_words(std::string_view list);

/// nvcc runs its tools through a shell, so builds write such as -Xcompiler "'-fPIC'".
std::string without_quotes(std::string_view text);

/// The wording of a warning, and of an ArgumentError.
std::string without_effect(std::string_view flag, std::string_view reason);
[[noreturn]] void refuse_flag(std::string_view flag, std::string_view reason);

}  // namespace cukiln::detail
