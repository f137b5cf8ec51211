#pragma once

#include "worker/source/tokens.hpp"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

namespace cukiln::detail {

/// Tokens of one text, with an empty one on either side of them.
class TokenRun {
public:
  explicit TokenRun(std::span<const Token> tokens) : tokens_(tokens) {}

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  const Token& operator[](std::size_t at) const { return at < size() ? tokens_[at] : outside; }
  [[nodiscard]] bool is_name(std::size_t at) const { return (*this)[at].kind == Token::Kind::name; }
  /// Whether nothing stands between the token at `at` and the next.
  [[nodiscard]] bool is_joined(std::size_t at) const {
    return at + 1 < size() && at < size() && tokens_[at].text.end() == tokens_[at + 1].text.begin();
  }
  [[nodiscard]] TokenRun from(std::size_t at) const {
    return TokenRun(tokens_.subspan(std::min(at, size())));
  }
  [[nodiscard]] TokenRun upto(std::size_t end) const {
    return TokenRun(tokens_.first(std::min(end, size())));
  }
  /// On one line, without comments.
  [[nodiscard]] std::string spelling() const {
    std::string text;
    for (std::size_t at = 0; at < size(); ++at)
      text.append(tokens_[at].text).append(is_joined(at) || at + 1 == size() ? "" : " ");
    return text;
  }
  /// The bracket that closes the one at `at`; size() if a directive comes first, or there is none
  /// near enough to keep a whole pass linear.
  [[nodiscard]] std::size_t closer(std::size_t at) const {
    constexpr std::size_t farthest = 256;
    const std::string_view open = (*this)[at].text;
    const std::string_view close = open == "(" ? ")" : open == "[" ? "]" : ">";
    int depth = 0;
    for (std::size_t i = at; i < std::min(size(), at + farthest); ++i) {
      depth += static_cast<int>(tokens_[i] == open) - static_cast<int>(tokens_[i] == close);
      if (tokens_[i].kind == Token::Kind::directive) break;
      if (depth == 0) return i;
    }
    return size();
  }

private:
  static constexpr Token outside{Token::Kind::mark, ""};
  std::span<const Token> tokens_;
};

/// Calls `visit` with the words of each directive, from its name on.
void for_each_directive(std::string_view text, auto visit) {
  for (const Token& token : tokenise(text)) {
    if (token.kind == Token::Kind::directive)
      visit(TokenRun(tokenise(token.text.substr(1), false)));
  }
}

/// Changes to a text, each of which names its place by a view into it.
class Edits {
public:
  explicit Edits(std::string_view text) : text_(text) {}

  void replace(std::string_view part, std::string with) {
    all_.emplace_back(part, std::move(with));
  }
  void insert_before(std::string_view part, std::string text) {
    replace(part.substr(0, 0), std::move(text));
  }
  void insert_after(std::string_view part, std::string text) {
    replace(part.substr(part.size()), std::move(text));
  }
  /// Removes the tokens, and gives their spelling.
  std::string take(const TokenRun& tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at) replace(tokens[at].text, "");
    return tokens.spelling();
  }
  [[nodiscard]] std::size_t count() const { return all_.size(); }

  /// Of two that overlap, the one that starts first counts, or else the one made first.
  std::string apply() {
    std::ranges::stable_sort(all_, {}, [](const auto& edit) {
      return std::pair(edit.first.data(), !edit.first.empty());
    });
    std::string result;
    const char* at = text_.data();
    for (const auto& [part, with] : all_) {
      if (part.data() < at) continue;
      result.append(at, part.data()).append(with);
      at = part.data() + part.size();
    }
    return result.append(at, text_.data() + text_.size());
  }

private:
  std::string_view text_;
  std::vector<std::pair<std::string_view, std::string>> all_;
};

}  // namespace cukiln::detail
