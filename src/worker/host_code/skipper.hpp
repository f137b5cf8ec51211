// Leaves the host code out of a compile. It learns the files as the compiler opens them, and what
// more has to go from the compiler's errors, so a file may take several compiles.
#pragma once

#include "model/diagnostics.hpp"
#include "model/origin.hpp"
#include "worker/host_code/blank.hpp"
#include "worker/host_code/libraries.hpp"
#include "worker/host_code/namespaces.hpp"

#include <deque>
#include <functional>

namespace cukiln::detail {

class Skipper {
public:
  /// `flags` may define macros, and the names in `expressions` must stay declared.
  Skipper(std::function<Origin(std::string_view path)> origin,
          const std::vector<std::string>& flags, const std::vector<std::string>& expressions);
  Skipper(const Skipper&) = delete;
  Skipper& operator=(const Skipper&) = delete;

  /// Starts a compile, and gives the main file's text for it.
  std::string_view start(const std::string& path, std::string_view text);
  /// What the compiler gets for a file. `text` must outlive this, but for a stand-in's.
  std::string_view serve(const std::string& path, std::string_view text);
  /// After a compile: whether the files that it was the first to read change any text.
  bool analyse_news() { return has_news_ && analyse(); }
  /// After that: whether its errors show more to leave out. Throws CompileError where leaving
  /// code out might have changed the result.
  bool revise(bool ok, std::string_view log);
  /// If the first error in `log` is a library's, the next compile stops after that library. Mending
  /// one can take many tries, and the code after it may be slow to compile.
  void aim(std::string_view log);
  /// Whether the last compile did.
  [[nodiscard]] bool has_stopped() const { return libraries_.has_stopped(); }
  /// Puts back what revise() has left out.
  void forget_errors();

  /// What this compile needs besides the texts.
  [[nodiscard]] std::vector<std::string> flags() const;
  /// Whether the line that the message is about is left out, in whole or part.
  [[nodiscard]] bool is_skipped(const Diagnostic& said) const;
  /// Whether a warning is about code that no kernel uses, or comes of leaving code out.
  [[nodiscard]] bool is_noise(const Diagnostic& said) const;
  /// For a failed compile: what was left out or not understood that may be the cause.
  [[nodiscard]] std::string notes(std::string_view log) const;
  /// "FILE(LINE)" of a function of this name whose body is left out; empty if there is none.
  [[nodiscard]] std::string host_function(std::string_view name) const;
  /// By path, the files that are analysed, as they are compiled.
  [[nodiscard]] const std::map<std::string, std::string>& texts() const { return texts_; }

private:
  struct Line {
    std::size_t file;
    std::size_t begin;
    std::size_t end;
  };

  /// The path and offset of a declaration.
  using Site = std::pair<std::string, std::size_t>;

  /// Both return whether any text has changed.
  bool analyse();
  bool rewrite();
  bool mend_libraries(const std::vector<LogEntry>& errors);
  bool mend(const LogEntry& error);
  [[nodiscard]] std::optional<Site> unnamed_function(const LogEntry& error) const;
  bool leave_out_namespace(const LogEntry& error);
  void check_overloads(const SplitFile& file) const;
  void check_result() const;
  [[nodiscard]] std::optional<Line> locate(std::string_view path, std::size_t line) const;
  [[nodiscard]] std::vector<std::size_t> declarations_on(const Line& line) const;
  static std::string place(const SplitFile& file, std::size_t offset);

  std::function<Origin(std::string_view)> origin_;
  std::deque<std::string> given_;
  std::vector<std::string_view> expression_names_;
  Libraries libraries_;
  /// In the order of first sight, the main file first.
  std::vector<std::string> paths_;
  bool has_news_ = false;
  int repairs_ = 0;

  Macros macros_;
  std::vector<std::string_view> roots_;
  /// The macros that the user's #if lines test.
  std::set<std::string_view> tested_;
  std::vector<SplitFile> files_;
  Reach reach_;
  /// What errors have shown to be needed.
  std::map<Site, Fate> remedies_;
  HostNamespaces host_namespaces_;
  std::map<std::string, std::string> texts_;

  ShortNames short_names_;
};

}  // namespace cukiln::detail
