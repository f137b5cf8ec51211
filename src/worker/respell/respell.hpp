// What g++ accepts and NVRTC lacks or reads otherwise, where it takes the preprocessed text to
// respell it. What cannot be given nvcc's meaning is refused. The toolkit's text is left alone.
#pragma once

#include "worker/source/draft.hpp"
#include "worker/source/outline.hpp"

#include <set>

namespace cukiln::detail {

/// NVRTC for Arm has the sign of `wchar_t` and the bit-fields of x86, where g++ has those of Arm.
#ifdef __aarch64__
constexpr bool is_arm_host = true;
#else
constexpr bool is_arm_host = false;
#endif

/// What only the compiler can tell. The sets have the tokens that its messages were about.
struct Corrections {
  /// An alignment that cukiln has written is lower than the natural one, so g++ would ignore it.
  std::set<std::size_t> low_alignments;
  /// `__restrict__` stands on what is no pointer, where g++ ignores it.
  std::set<std::size_t> idle_restricts;
  /// A call of `pow` has found an overload that only NVRTC has.
  std::set<std::size_t> pow_calls;
  /// Only its result and `static` tell a member template from another.
  std::set<std::size_t> static_overloads;
  /// NVRTC 13.5 takes no `__device__` on a lambda, which in device code needs none.
  bool refuses_marked_lambdas = false;

  bool operator==(const Corrections&) const = default;
};

/// Attributes that follow a class, alignments, `#pragma pack`, and trailing arrays.
void respell_classes(const Outline& outline, const Corrections& corrections, Draft& draft);
/// Designated initialisers, for the standards before C++20.
void respell_designators(const Outline& outline, Draft& draft);
/// Whether the program has nothing that C++20 gives another meaning than C++17 does, by the list in
/// the standard's annex on compatibility. What only becomes an error does not count.
bool means_the_same_in_cxx20(const Outline& outline);
/// Statement expressions, parameters of size 0, and the corrections that concern one token.
void respell_expressions(const Outline& outline, const Corrections& corrections, Draft& draft);
/// What a source needs before it for those.
std::string_view respelling_preamble();

/// The compiler takes it that a function's static is used by no code that it does not see, and so
/// replaces one that is only read with its value, and drops one that is only written. Beside
/// another module that is wrong, so those of a late instance are marked as used.
void keep_statics(const Outline& outline, Draft& draft);
/// Gives that ABI tag to the kernels and variables that no other file can name.
void tag_own_symbols(const Outline& outline, std::string_view tag, Draft& draft);

}  // namespace cukiln::detail
