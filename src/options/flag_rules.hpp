// What becomes of each flag of nvcc and NVRTC. tests/oracle/flags_test.cpp holds the table to
// `nvcc --help`.
#pragma once

#include <optional>
#include <string_view>

namespace cukiln::detail {

struct FlagRule {
  enum class Takes { nothing, value, attached_value };  // the last as in -Ifolder
  enum class Action {
    /// `text` is its name from here on, perhaps with the start of its value.
    translate,
    /// To NVRTC as it is spelled, which is how bundles keep it. With `text`, it is warned of too.
    pass,
    /// It is one of the host compiler's.
    forward,
    /// It has no effect on device code.
    ignore,
    /// For these two, `text` is the reason.
    warn,
    refuse,
  };

  /// Separated by spaces.
  std::string_view spellings;
  Takes takes;
  Action action;
  std::string_view text{};
};

struct FlagMatch {
  const FlagRule* rule;
  std::string_view spelling;
  /// If the word holds one.
  std::optional<std::string_view> value;
};

/// A whole spelling wins over one that takes an attached value: -lto is no library.
std::optional<FlagMatch> match_flag(std::string_view word);

/// The spelling that a word which reads as a library was more likely meant for; empty if none.
std::string_view near_miss(std::string_view word);

}  // namespace cukiln::detail
