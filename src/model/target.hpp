#pragma once

#include "support/text.hpp"

namespace cukiln::detail {

/// The device's own target, with the suffix "a" if it has one. Among Job::generated, it stands for
/// that target of whichever device the job comes to be for.
constexpr std::string_view native_with_features = "native_a";

/// The parts of a name such as "sm_90a" or "compute_80".
struct Target {
  explicit Target(std::string_view arch)
      : is_ptx(arch.starts_with("compute_")),
        number(static_cast<unsigned>(leading_number(arch.substr(arch.find('_') + 1)) % 10'000)),
        suffix(arch.empty() || is_digit(arch.back()) ? '\0' : arch.back()) {}

  /// Whether a cubin of the older one, or code with its family's features, suits the newer. NVIDIA
  /// promises that within a major version, but not from or to any of its embedded parts (Tegra).
  [[nodiscard]] bool is_kin(const Target& other) const {
    return number == other.number ||
           (number / 10 == other.number / 10 && !is_embedded() && !other.is_embedded());
  }
  /// Whether there is a target of this number with the suffix "a".
  [[nodiscard]] bool has_own_features() const { return number >= 90; }
  [[nodiscard]] bool is_embedded() const {
    return is_among(std::to_string(number), "53 62 72 87 88 101 110");
  }

  bool is_ptx;
  unsigned number;
  /// 'a' for the features of one architecture, 'f' for those of its family, or none.
  char suffix;
};

}  // namespace cukiln::detail
