// Respells the user's files, in memory, so that NVRTC reads in them what nvcc would. Lines keep
// their numbers. The toolkit's files are left alone, as they know NVRTC and must not take it for
// g++: so the host's reserved macros are defined under other names, which only these files use.
#pragma once

#include "worker/dialect/dialect.hpp"
#include "worker/dialect/macro_stack.hpp"

namespace cukiln::detail {

class Rewriter {
public:
  /// `flags` may define macros.
  Rewriter(const Dialect& dialect, const std::vector<std::string>& flags);

  /// The text to compile, which stays until refresh() or until `text` changes.
  std::string_view serve(const std::string& path, std::string_view text, bool is_library);
  /// A later file can change how an earlier one is spelled. Returns whether one did.
  bool refresh();

  /// All that an #if of that text may depend on, in any branch.
  [[nodiscard]] NameSet tested_macros() const;

  /// A line of directives, such as a host macro's, with only its words respelled.
  [[nodiscard]] std::string respell_words(std::string_view line) const;
  /// The macros that the flags define or undefine, with their #define lines.
  [[nodiscard]] const auto& given() const { return given_; }
  [[nodiscard]] const MacroStacks& stacks() const { return stacks_; }

  /// A message of the compiler's, with the names that the user wrote.
  static std::string with_own_names(std::string_view log);

private:
  struct File {
    std::string path{};
    std::string before{};
    std::string plain{};
    std::string after{};
    bool is_library = false;
    /// knowledge() when it was made.
    std::size_t known = 0;
  };

  [[nodiscard]] std::size_t knowledge() const;
  [[nodiscard]] bool is_renamed(std::string_view name) const;
  void watch(std::string_view macro);
  void learn(const TokenRun& tokens, bool is_library);
  void learn_directive(const TokenRun& words, bool is_library);
  void rewrite(File& file, const std::vector<Token>& tokens);
  void rewrite_code(const TokenRun& tokens, const File& file, Edits& edits);
  void rewrite_directive(std::string_view text, const File& file, Edits& edits);
  void rename(const TokenRun& tokens, Edits& edits);
  void refuse_tests(const TokenRun& words, Edits& edits) const;

  const Dialect& dialect_;
  std::map<std::string, std::string, std::less<>> given_;
  std::map<std::string, File> files_;
  /// Among the maths functions whose calls are redirected, those that the user declares.
  NameSet own_functions_;
  /// The macros with "__" as a word of their own, or that use such a macro.
  NameSet reserved_pasters_;
  MacroStacks stacks_;
};

}  // namespace cukiln::detail
