// What one compile does to make NVRTC read a file as nvcc does. Some of it is too slow to do for
// every file, and some clashes with a file's own names, so a compile starts with the usual
// dialect, and its errors tell what to change. No change makes an #if take another branch.
#pragma once

#include "model/diagnostics.hpp"
#include "worker/dialect/gnu_syntax.hpp"
#include "worker/dialect/lineage.hpp"

#include <map>

namespace cukiln::detail {

/// What the rewriter has seen in the user's files, in any branch of their #if lines.
struct SourceFacts {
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
  /// If false, the file is read as plain NVRTC would, with stand-ins for the standard headers.
  bool nvcc_defaults = true;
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
  /// Names that the stand-ins leave out of namespace std, as a using-directive makes them clash.
  NameSet left_out{};
  /// The user's macros that are undefined for as long as a stand-in is being read.
  NameSet set_aside{};
  /// The toolkit's outermost namespaces that get another name, as the user has one of that name.
  NameSet renamed{};
  /// Those that keep theirs after all, as the file includes their headers just as under nvcc.
  NameSet included{};
  /// The sites of an `aligned` that g++ would ignore.
  std::set<std::size_t> low_alignments{};
  /// By path and line, the member templates that only their result and `static` tell from another.
  std::set<std::pair<std::string, std::size_t>> static_overloads{};

  [[nodiscard]] bool has_long_long() const { return own_int64 || !nvcc_defaults; }
  bool operator==(const Dialect&) const = default;

  /// With what the log shows to be missing.
  [[nodiscard]] Dialect supplying(std::string_view log, const SourceFacts& found) const;
  /// Without the names that it shows to clash with the user's own, but for macros that are
  /// `tested`.
  [[nodiscard]] Dialect withholding(std::string_view log, const NameSet& tested) const;
};

}  // namespace cukiln::detail
