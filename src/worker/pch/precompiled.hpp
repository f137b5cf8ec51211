// NVRTC's precompiled header spares most of a heavy compile, but NVRTC never checks whether it is
// stale, and reads none of its files. So one is kept with all that was observed while it was made:
// it is used only while that holds, and that then counts among the compile's own inputs.
#pragma once

#include "model/job.hpp"
#include "worker/compiler/nvrtc.hpp"
#include "worker/dialect/deferred_macros.hpp"
#include "worker/files/tracked_files.hpp"

#include <optional>

namespace cukiln::detail {

class Unit;

class Precompiled {
public:
  /// The directives that open `source`, up to each #include there that is in no #if, or to the
  /// #endif after one that is. The shortest comes first.
  static std::vector<std::string_view> prefixes_of(std::string_view source);

  /// One try, for a prefix of the job's source. If that gives no header, this still tells which
  /// jobs it would give none for.
  Precompiled(const Nvrtc& nvrtc, const Job& job, std::string_view prefix, DeferredMacros deferred);

  [[nodiscard]] bool has_header() const { return static_cast<bool>(file_); }
  /// If the files need one of the deferred macros: the others, for another try.
  [[nodiscard]] const std::optional<DeferredMacros>& fewer() const { return fewer_; }

  /// The prefix of the job's source that it stands for; empty if it does not.
  [[nodiscard]] std::string_view prefix_in(const Job& job) const;
  /// Before the unit's first compile.
  void lend(Unit& unit, std::string_view prefix) const;

private:
  [[nodiscard]] Hash identity_of(const Job& job) const;
  void find_ties(const Job& job, std::string read);

  std::vector<std::string> directives_;
  DeferredMacros deferred_;
  /// Those of them that the files may test, and that a job must therefore define.
  NameSet tested_;
  std::optional<DeferredMacros> fewer_;
  /// What of the main file's path it depends on.
  enum class Tie { none, folder, file } tie_ = Tie::file;
  Hash identity_;
  /// In memory, so that nothing is left behind however the worker ends.
  Descriptor file_;
  std::vector<TrackedFiles::File> files_;
  /// What the preprocessor made of them.
  std::string preprocessed_;
  /// Every path that the files asked for, in memory too.
  NameSet asked_;
};

}  // namespace cukiln::detail
