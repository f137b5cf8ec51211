// What one compile does to make NVRTC read a file as nvcc does. Some of it is too slow to do for
// every file, and some clashes with files that were written for NVRTC, so a compile starts with the
// usual dialect, and its errors tell what to change.
#pragma once

#include "model/diagnostics.hpp"
#include "worker/dialect/gnu_syntax.hpp"
#include "worker/dialect/lineage.hpp"

#include <array>
#include <map>

namespace cukiln::detail {

/// The ways of being like nvcc that a file may not compile with.
struct Likeness {
  enum Kind {
    /// __GNUC__ and the other reserved macros of the host.
    macros,
    /// int64_t, std::tuple and the like as on the host, not as in libcu++.
    types,
    /// All else that the rewriter does.
    syntax,
  };
  using Set = std::array<bool, 3>;
};

/// What the rewriter has seen in the user's files, in any branch of their #if lines.
struct SourceFacts {
  Likeness::Set used{};
  bool borrows_cxx20 = false;
  bool tests_counter = false;
  /// An #if uses a macro that makes a reserved name with "##", which then is not renamed.
  bool tests_pasted_name = false;
  /// push_macro within a _Pragma, which has no stand-in.
  bool has_inline_macro_stack = false;
  /// A template `pow(T, int)`, to which NVRTC prefers its own overloads.
  bool has_generic_pow = false;
  Lineage lineage{};
};

struct Dialect {
  /// The user's standard, which __cplusplus and the headers' macros go by, and NVRTC's.
  int standard = 17;
  int compiled_as = 17;
  bool nvcc_defaults = true;
  /// Whether the functions and types that nvcc supplies unasked are declared.
  bool prelude = true;
  Likeness::Set likeness{true, true, true};
  /// The file itself says that int64_t is long long.
  bool own_int64 = false;
  /// Whether a lambda may be marked __device__ or __host__.
  bool marked_lambdas = false;
  /// Whether std::is_floating_point and its like are templates that the file can specialise.
  bool own_traits = false;
  /// Headers that are included first.
  NameSet supplied{};
  /// Macros and typedefs that the stand-ins leave out, and of those the ones that are constants.
  NameSet withheld{};
  NameSet demoted{};
  /// The sites of an `aligned` that g++ would ignore.
  std::set<std::size_t> low_alignments{};
  /// By path and line, the member templates that only their result and `static` tell from another.
  std::set<std::pair<std::string, std::size_t>> static_overloads{};

  [[nodiscard]] bool has(Likeness::Kind kind) const { return likeness[kind]; }
  [[nodiscard]] bool has_long_long() const { return own_int64 || !has(Likeness::types); }
  bool operator==(const Dialect&) const = default;

  /// With what the log shows to be missing.
  [[nodiscard]] Dialect supplying(std::string_view log, const SourceFacts& found) const;
  /// Without the names that it shows to clash with the user's own.
  [[nodiscard]] Dialect withholding(std::string_view log) const;
  /// What else might compile, the most like nvcc first.
  [[nodiscard]] std::vector<Dialect> retreats(const std::vector<LogEntry>& errors,
                                              const SourceFacts& found) const;
  /// After a retreat has compiled: those that give up only a part of what it did.
  [[nodiscard]] std::vector<Dialect> advances() const;
  /// For a warning, how it is unlike nvcc; empty if it is not.
  [[nodiscard]] std::string differences() const;
};

}  // namespace cukiln::detail
