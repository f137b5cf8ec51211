#include "worker/source/tokens.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <string>

namespace cukiln::detail {
namespace {

class Lexer {
public:
  explicit Lexer(std::string_view source) : source_(source) {}

  void run(bool directives, std::vector<Token>& tokens) {
    bool line_start = true;
    while (at_ < source_.size()) {
      if (peek() == '\n') line_start = true;
      if (skip_blank()) continue;
      const std::size_t start = at_;
      const Token::Kind kind = directives && line_start && peek() == '#' ? directive() : token();
      tokens.push_back({kind, source_.substr(start, at_ - start)});
      line_start = false;
    }
  }

private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < source_.size() ? source_[at_ + ahead] : '\n';
  }

  void skip_past(std::string_view end, std::size_t from) {
    const auto found = source_.find(end, from);
    at_ = found == std::string_view::npos ? source_.size() : found + end.size();
  }

  /// A backslash that ends a line joins it to the next.
  bool skip_splice() {
    if (peek() != '\\') return false;
    const std::size_t length = peek(1) == '\r' ? 3 : 2;
    if (peek(length - 1) != '\n') return false;
    at_ = std::min(at_ + length, source_.size());
    return true;
  }

  bool skip_blank() {
    if (peek() == '/' && peek(1) == '*') {
      skip_past("*/", at_ + 2);
    } else if (peek() == '/' && peek(1) == '/') {
      while (peek() != '\n') {
        if (!skip_splice()) ++at_;
      }
    } else if (static_cast<unsigned char>(peek()) <= ' ') {
      ++at_;
    } else {
      return skip_splice();
    }
    return true;
  }

  Token::Kind directive() {
    while (peek() != '\n') {
      if (!skip_blank()) token();
    }
    return Token::Kind::directive;
  }

  /// An unclosed quote, as in the prose of an `#if 0`, ends with its line.
  void quoted() {
    const char quote = source_[at_++];
    while (peek() != '\n') {
      if (skip_splice()) continue;
      const char c = source_[at_++];
      if (c == quote) return;
      if (c == '\\') ++at_;
    }
  }

  void raw_string() {
    constexpr std::size_t longest_delimiter = 16;
    const std::string_view head = source_.substr(at_ + 1, longest_delimiter + 1);
    const auto open = head.find('(');
    if (open == std::string_view::npos) return quoted();
    skip_past(')' + std::string(head.substr(0, open)) + '"', at_ + open + 2);
  }

  void number() {
    for (++at_; true; ++at_) {
      const bool exponent_sign =
          (peek() == '+' || peek() == '-') && contains("eEpP", source_.substr(at_ - 1, 1));
      const bool separator = peek() == '\'' && is_name_char(peek(1));
      if (!is_name_char(peek()) && peek() != '.' && !exponent_sign && !separator) return;
    }
  }

  Token::Kind token() {
    const std::size_t start = at_;
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      number();
      return Token::Kind::number;
    }
    while (is_name_char(peek())) ++at_;
    const std::string_view word = source_.substr(start, at_ - start);
    if (peek() == '"' &&
        (word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R")) {
      raw_string();
      return Token::Kind::literal;
    }
    if (!word.empty()) return Token::Kind::name;
    if (peek() == '"' || peek() == '\'') {
      quoted();
      return Token::Kind::literal;
    }
    at_ += (peek() == ':' || peek() == '#') && peek(1) == peek() ? 2U : 1U;
    return Token::Kind::mark;
  }

  std::string_view source_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenise(std::string_view source, bool directives) {
  std::vector<Token> tokens;
  Lexer(source).run(directives, tokens);
  return tokens;
}

void append_tokens(std::string_view line, std::vector<Token>& tokens) {
  Lexer(line).run(false, tokens);
}

}  // namespace cukiln::detail
