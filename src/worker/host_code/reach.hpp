// Decides what stays: all that device code can name, and every declaration of each such name.
//
// A declaration that nothing names can change no meaning, so this needs no knowledge of types. What
// is in a namespace can only be found by code that names the namespace, or lies within it.
#pragma once

#include "worker/host_code/names.hpp"

namespace cukiln::detail {

/// In order of how much is left out.
enum class Fate : std::uint8_t {
  whole,
  /// A const variable becomes constexpr. nvcc folds a floating one that is computed from another,
  /// and NVRTC only does so then.
  folded,
  /// A function loses its body, a data member its initial value, or a class the variables that are
  /// defined with it.
  bodiless,
  /// Only its names stay, as those of something that no code can use. They hide what they hid.
  hidden,
  dropped,
};

/// What the compile is for.
struct Purpose {
  /// Expressions whose names are in use.
  std::vector<std::string> expressions{};
  /// If false, it needs no variable, and the code of no kernel but any that is named `entry`.
  bool makes_image = true;
  std::string_view entry{};
  /// Other files may call its device functions.
  bool is_relocatable = false;
  /// A function with no mark is device code, as it is when host code is not skipped.
  bool has_no_host_code = false;
};

struct Reach {
  /// Ways in which a name is used. A plain use is a member's too.
  enum Use : std::uint8_t {
    plain = 1U << 0,
    member = 1U << 1,
    qualifier = 1U << 2,
    /// Its type is asked for, or it is a template's argument, so that a host function counts.
    inspected = 1U << 3,
  };

  /// For each declaration.
  std::vector<Fate> fates;
  /// For each name.
  std::vector<std::uint8_t> uses;
};

/// `at_least` has, for each declaration, what compile errors have shown to be needed.
Reach find_reach(const Outline& outline, const ProgramNames& names, const Purpose& purpose,
                 const std::vector<Fate>& at_least);

/// The `const` of a variable that could be constexpr instead; `none` if it could not.
std::size_t foldable_const(const Outline& outline, const Declaration& one);

}  // namespace cukiln::detail
