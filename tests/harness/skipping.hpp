// The passes that skip host code, run on one text with no compiler.
#pragma once

#include "worker/host_code/blank.hpp"

namespace test {

struct Skipped {
  explicit Skipped(std::string source, const std::vector<std::string_view>& roots = {})
      : text(std::move(source)) {
    using namespace cukiln::detail;
    for (const Token& token : tokenise(text)) {
      if (token.kind == Token::Kind::directive) macros.add(Directive(token.text));
    }
    macros.resolve();
    files.emplace_back("/k.cu", text, macros);
    decide(files, macros, roots);
    output = blank(files[0]);
  }
  Skipped(const Skipped&) = delete;
  Skipped& operator=(const Skipped&) = delete;

  /// What must hold for any bytes. Empty if it does.
  [[nodiscard]] std::string_view broken_property() const {
    if (output.size() != text.size()) return "the length changed";
    for (std::size_t i = 0; i < text.size(); ++i) {
      const bool breaks = text[i] == '\n' || text[i] == '\r' || output[i] == '\n';
      if (breaks && output[i] != text[i]) return "a line break changed";
    }
    const char* end = text.data();
    for (const auto& token : cukiln::detail::tokenise(text)) {
      if (token.text.empty() || token.text.data() < end) return "tokens overlap";
      end = token.text.data() + token.text.size();
      const auto at = static_cast<std::size_t>(token.text.data() - text.data());
      if (token.kind == cukiln::detail::Token::Kind::directive &&
          output.compare(at, token.text.size(), token.text) != 0)
        return "a directive changed";
    }
    std::size_t begin = 0;
    for (const auto& one : files[0].declarations) {
      if (one.begin < begin || one.begin >= one.end || one.body > one.end ||
          one.end > files[0].layout.items.size())
        return "a declaration is out of order";
      begin = one.begin + 1;
    }
    return {};
  }

  std::string text;
  cukiln::detail::Macros macros;
  std::vector<cukiln::detail::SplitFile> files;
  std::string output;
};

}  // namespace test
