#pragma once

#include "model/job.hpp"
#include "worker/compiler/nvrtc.hpp"
#include "worker/dialect/deferred_macros.hpp"
#include "worker/dialect/translator.hpp"
#include "worker/files/origins.hpp"
#include "worker/files/tracked_files.hpp"
#include "worker/host_code/libraries.hpp"
#include "worker/unit/edited_source.hpp"
#include "worker/unit/memo.hpp"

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
/// preprocessing.cpp has how it gets its outline, and unit.cpp the rest.
class Unit {
public:
  /// Throws CompileError for a source that is not text.
  Unit(const Nvrtc& nvrtc, const Job& job, Memo* memo = nullptr);
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  /// What every compile of it takes. They change when it has been preprocessed.
  [[nodiscard]] std::vector<std::string> flags() const;
  /// Before a compile, where the dialect has the source edited: preprocesses it, unless that is
  /// done. Gives the preprocessor's output if it fails.
  std::optional<NvrtcOutput> preprocess();
  /// After such a failure in a library's header, where host code is skipped: has it read as empty.
  bool leave_out_library(const LogEntry& error);
  /// One compile. With `slots`, the source ends by including the
  /// probes' templates and then what that gives. Throws as run_pass() does.
  NvrtcOutput compile(const std::vector<std::string>& flags, std::vector<std::string> names,
                      const std::function<std::string()>& slots);
  /// Of the latest compile, from the time that it asks for its slots, and then of the one that
  /// settled the unit. Unless the source is edited, it lacks the toolkit's text.
  [[nodiscard]] const Outline& outline();
  /// Whether the compile has that declaration.
  [[nodiscard]] bool compiles(const Declaration& one) const;
  /// One of the job's expressions, for a probe or a name expression.
  [[nodiscard]] std::string spelled(const std::string& expression) const;
  /// Whether a source that is not edited should be.
  [[nodiscard]] bool wants_editing();
  /// Null unless it is, and has been preprocessed.
  [[nodiscard]] EditedSource* edited() const { return edited_.get(); }
  void use(Dialect dialect);
  /// The output of the preprocessor in the latest compile of a source that is not edited.
  [[nodiscard]] std::string preprocessed() const;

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
  [[nodiscard]] bool has_read(std::string_view path_end) const;
  [[nodiscard]] std::vector<Observation> inputs() const;
  /// Those of inputs(), with their text.
  [[nodiscard]] std::vector<TrackedFiles::File> files() const;
  /// Before the first compile, which then uses the precompiled header that `flag` names.
  void use_precompiled(std::string flag, std::string_view prefix,
                       const std::vector<TrackedFiles::File>& files, DeferredMacros deferred,
                       std::string_view preprocessed);
  [[nodiscard]] TrackedFiles& tracked() { return tracked_; }
  [[nodiscard]] Translator& translator() { return translator_; }
  [[nodiscard]] const Translator& translator() const { return translator_; }
  /// From now on no remedy changes what the compiler reads, so that all passes see one program.
  void settle(bool is_settled = true) { settled_ = is_settled; }
  [[nodiscard]] bool is_settled() const { return settled_; }
  [[nodiscard]] bool skips_host_code() const {
    return job_.settings.has(&CompileOptions::skip_host_code);
  }
  /// Null unless code is left out.
  [[nodiscard]] const Skipper* skipper() const { return edited_ ? edited_->skipper() : nullptr; }
  [[nodiscard]] const LeftOutHeaders& left_out() const { return left_out_; }
  /// Null unless the job is for a call.
  [[nodiscard]] Caller* caller() const { return caller_.get(); }
  /// Whether skipping host code would take away the first error of a compile that did not.
  [[nodiscard]] bool is_host_code(const Diagnostic& error) const;
  /// A line of a file as it is written; empty if it is not known.
  [[nodiscard]] std::string_view written_line(const std::string& path, std::size_t line) const;
  [[nodiscard]] const Nvrtc& nvrtc() const { return nvrtc_; }
  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const std::string& target() const { return target_; }

private:
  [[noreturn]] void throw_unsupported() const;
  std::optional<std::string_view> virtual_file(std::string_view path);
  [[nodiscard]] std::string adapt(const std::string& path, std::string bytes) const;
  std::string_view translate(const std::string& path, std::string_view text);
  [[nodiscard]] std::vector<std::string> expressions() const;
  [[nodiscard]] std::string captured() const;
  [[nodiscard]] Editing editing() const;
  [[nodiscard]] std::vector<std::string> flags_for_edited() const;
  NvrtcOutput run(const std::string& text, const std::vector<std::string>& flags,
                  const std::vector<std::string>& names);
  NvrtcOutput compile_edited(const std::string& ending, const std::vector<std::string>& flags,
                             const std::vector<std::string>& names);

  const Nvrtc& nvrtc_;
  const Job& job_;
  Memo* const memo_;
  const std::string path_;
  const std::string target_;
  Origins origins_;
  std::string source_;
  std::map<std::string, std::string> memory_files_;
  Translator translator_;
  TrackedFiles tracked_;
  LeftOutHeaders left_out_;
  /// The library's header in which the preprocessor failed, and then what it had opened since.
  std::vector<std::string> failed_headers_;
  std::unique_ptr<Caller> caller_;
  /// By path, the texts whose raw strings were respelled.
  std::map<std::string, std::string> respelled_;
  std::unique_ptr<EditedSource> edited_;
  std::optional<Outline> outline_;
  bool settled_ = false;
  std::string precompiled_;
  std::size_t precompiled_lines_ = 0;
  std::string_view precompiled_text_;
  DeferredMacros deferred_;

  std::function<std::string()> make_slots_;
  std::optional<std::string> slots_;
};

}  // namespace cukiln::detail
