// What one compile does to make NVRTC read a file as nvcc does. Some of it is too slow to do for
// every file, and some clashes with a file's own names, so a compile starts with the usual
// dialect, and its errors tell what to change. No change makes an #if take another branch.
#pragma once

#include "model/diagnostics.hpp"
#include "worker/dialect/gnu_syntax.hpp"

#include <map>

namespace cukiln::detail {

struct Dialect {
  /// The user's standard, which __cplusplus and the headers' macros go by, and NVRTC's.
  int standard = 17;
  int compiled_as = 17;
  /// If false, the file is read as plain NVRTC would, with stand-ins for the standard headers.
  bool nvcc_defaults = true;
  /// The file is preprocessed first, and that text is edited and compiled.
  bool is_edited = false;
  /// The user's files are read as nvcc's pass for the host reads them, without __CUDA_ARCH__.
  bool is_host_pass = false;
  /// The file itself says that int64_t is long long.
  bool own_int64 = false;
  /// Whether a lambda may be marked __device__ or __host__.
  bool marked_lambdas = false;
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

  [[nodiscard]] bool has_long_long() const { return own_int64 || !nvcc_defaults; }
  bool operator==(const Dialect&) const = default;

  /// With what the log shows to be missing.
  [[nodiscard]] Dialect supplying(std::string_view log) const;
  /// Without the names that it shows to clash with the user's own, but for macros that are
  /// `tested`.
  [[nodiscard]] Dialect withholding(std::string_view log, const NameSet& tested) const;
};

}  // namespace cukiln::detail
