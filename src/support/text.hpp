#pragma once

#include <spdlog/fmt/fmt.h>
#if FMT_VERSION >= 110000  // where fmt::join moved
#include <spdlog/fmt/ranges.h>
#endif

#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Whether it is one of `words`, which single spaces separate.
inline bool is_among(std::string_view word, std::string_view words) {
  for (auto at = words.find(word); at < words.size(); at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

/// Bytes past ASCII count, as they may be part of a UTF-8 name. Independent of the locale.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_name_char(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

/// What a C function left in a buffer.
inline std::string up_to_zero(const std::string& bytes) {
  return bytes.substr(0, bytes.find('\0'));
}

/// Even in a comment. It is made for many megabytes.
bool has_word(std::string_view text, std::string_view word);
std::string_view trim(std::string_view text);
/// Keeps empty parts, but for one after a final separator.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
/// A path as a rule for make spells it.
std::string make_word(std::string_view path);
/// The number that `text` starts with, or 0.
unsigned long long leading_number(std::string_view text);

template <class Range>
std::string join(const Range& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

}  // namespace cukiln::detail
