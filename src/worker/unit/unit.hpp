#pragma once

#include "model/job.hpp"
#include "worker/compiler/nvrtc.hpp"
#include "worker/dialect/deferred_macros.hpp"
#include "worker/dialect/translator.hpp"
#include "worker/files/origins.hpp"
#include "worker/files/tracked_files.hpp"
#include "worker/host_code/skipper.hpp"
#include "worker/instance/caller.hpp"
#include "worker/source/scan.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace cukiln::detail {

/// It is included through the search path, so that reading it takes both of the observed calls.
constexpr std::string_view slots_header = "__cukiln_slots.h";

/// One job's source and its view of the files, which can be compiled several times over.
class Unit {
public:
  /// Throws CompileError for a source that is not text.
  Unit(const Nvrtc& nvrtc, const Job& job);
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  /// What every compile of it takes.
  [[nodiscard]] std::vector<std::string> flags() const;
  /// One call of NVRTC. With `slots`, the source ends by including the probes' templates and then
  /// what that gives. Throws as run_pass() does.
  NvrtcOutput compile(const std::vector<std::string>& flags, std::vector<std::string> names,
                      const std::function<std::string()>& slots);

  enum class Libraries { included, left_out };
  /// The main file, its in-memory headers, and all that was read so far outside the toolkit.
  [[nodiscard]] std::vector<std::string_view> user_texts(
      Libraries libraries = Libraries::included) const;
  [[nodiscard]] Origin origin_of(std::string_view path) const { return origins_.of(path); }
  [[nodiscard]] std::string_view below_root(std::string_view path) const {
    return origins_.below_root(path);
  }
  [[nodiscard]] bool is_library(std::string_view path) const {
    return origin_of(path) == Origin::toolkit || origin_of(path) == Origin::installed;
  }
  /// By path, the toolkit's files and the stand-ins that were read so far.
  [[nodiscard]] std::map<std::string_view, std::string_view> supplied_texts() const;
  /// Those of the toolkit and of installed libraries.
  [[nodiscard]] std::vector<std::string_view> library_texts() const;
  [[nodiscard]] bool has_read(std::string_view path_end) const;
  [[nodiscard]] std::vector<Observation> inputs() const;
  /// Those of inputs(), with their text.
  [[nodiscard]] std::vector<TrackedFiles::File> files() const;
  /// Before the first compile, which then uses the precompiled header that `flag` names.
  void use_precompiled(std::string flag, std::string_view prefix,
                       const std::vector<TrackedFiles::File>& files, DeferredMacros deferred);
  [[nodiscard]] TrackedFiles& tracked() { return tracked_; }
  [[nodiscard]] Translator& translator() { return translator_; }
  [[nodiscard]] const Translator& translator() const { return translator_; }
  /// From now on no remedy changes what the compiler reads, so that all passes see one program.
  void settle() { settled_ = true; }
  [[nodiscard]] bool is_settled() const { return settled_; }
  /// Null unless the job skips host code.
  [[nodiscard]] Skipper* skipper() const { return skipper_.get(); }
  /// Null unless the job is for a call.
  [[nodiscard]] Caller* caller() const { return caller_.get(); }
  /// Whether the job needs one of them edited, so that a header precompiled from them will not do.
  [[nodiscard]] bool edits_any(const std::vector<TrackedFiles::File>& files) const;
  /// Whether skipping host code would take away the first error of a compile that did not.
  [[nodiscard]] bool is_host_code(const Diagnostic& error) const;
  [[nodiscard]] const Nvrtc& nvrtc() const { return nvrtc_; }
  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const std::string& target() const { return target_; }

private:
  std::optional<std::string_view> virtual_file(std::string_view path);
  [[nodiscard]] std::string adapt(const std::string& path, std::string bytes) const;
  std::string_view translate(const std::string& path, std::string_view text);
  [[nodiscard]] std::optional<std::string> edit(const std::string& path,
                                                std::string_view text) const;
  [[nodiscard]] std::unique_ptr<Skipper> make_skipper() const;

  const Nvrtc& nvrtc_;
  const Job& job_;
  const std::string path_;
  const std::string target_;
  Origins origins_;
  std::string source_;
  std::map<std::string, std::string> memory_files_;
  Translator translator_;
  TrackedFiles tracked_;
  std::unique_ptr<Skipper> skipper_;
  std::unique_ptr<Caller> caller_;
  std::map<std::string, std::string> edited_;
  bool settled_ = false;
  std::string precompiled_;
  std::size_t precompiled_lines_ = 0;
  DeferredMacros deferred_;

  std::function<std::string()> make_slots_;
  std::optional<std::string> slots_;
};

}  // namespace cukiln::detail
