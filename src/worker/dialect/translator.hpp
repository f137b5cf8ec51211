#pragma once

#include "model/job.hpp"
#include "worker/dialect/stand_ins.hpp"

namespace cukiln::detail {

/// A job's dialect, and the flags and texts that come of it.
class Translator {
public:
  /// `source` is the main file's text.
  Translator(const Job& job, std::string_view source);
  Translator(const Translator&) = delete;
  Translator& operator=(const Translator&) = delete;

  [[nodiscard]] const Dialect& dialect() const { return dialect_; }
  void use(Dialect dialect);
  /// Whether every compile so far has read the same texts.
  [[nodiscard]] bool is_unchanged() const { return unchanged_; }
  /// After a compile: whether a file that it read would now be spelled otherwise.
  bool refresh();

  /// The job's own flags, as this dialect has them, with those that it adds.
  [[nodiscard]] std::vector<std::string> flags() const;
  /// What the compiler gets for one of the user's files, or a library's outside the toolkit.
  std::string_view serve(const std::string& path, std::string_view text, bool is_library);
  /// `name` is the path below its include folder.
  std::string_view serve_toolkit(const std::string& path, std::string_view name,
                                 std::string_view text);
  /// The headers in a renamed namespace's folder that any file but its own has really included.
  [[nodiscard]] const NameSet& asked_for() const { return asked_for_; }
  /// By path, those that were read so far.
  [[nodiscard]] std::map<std::string_view, std::string_view> stand_ins() const;
  /// Whether the options set that macro, which then keeps its name.
  [[nodiscard]] bool is_given(std::string_view macro) const {
    return rewriter_->given().contains(macro);
  }
  [[nodiscard]] NameSet tested_macros() const { return rewriter_->tested_macros(); }
  /// An expression of the user's, for the end of the source.
  [[nodiscard]] std::string respell(std::string_view expression) const {
    return dialect_.nvcc_defaults ? rewriter_->respell_words(expression) : std::string(expression);
  }
  /// The text of a stand-in, or of a step of push_macro.
  std::optional<std::string_view> virtual_file(std::string_view path);
  /// Lines for the log, on flags that act otherwise under nvcc.
  [[nodiscard]] std::string warnings() const;

private:
  std::string_view keep(const std::string& path, std::string text);

  const Job& job_;
  /// With the macros that they imply.
  std::vector<std::string> flags_;
  Dialect dialect_;
  std::optional<Rewriter> rewriter_;
  /// Every word that the compile can use, if no header or "##" can bring more.
  std::optional<NameSet> mentioned_;
  std::map<std::string, std::optional<std::string>, std::less<>> files_;
  NameSet asked_for_;
  bool unchanged_ = true;
};

}  // namespace cukiln::detail
