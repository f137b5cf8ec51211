#include "support/text.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace cukiln::detail {

bool has_word(std::string_view text, std::string_view word) {
  for (const char* at = text.data(); at != text.end(); ++at) {
    const auto left = static_cast<std::size_t>(text.end() - at);
    at = static_cast<const char*>(::memmem(at, left, word.data(), word.size()));
    if (!at) break;
    const char* const end = at + word.size();
    if ((at == text.data() || !is_name_char(at[-1])) && (end == text.end() || !is_name_char(*end)))
      return true;
  }
  return false;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const auto end = std::min(text.find(separator), text.size());
    parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string make_word(std::string_view path) {
  std::string word;
  for (const char c : path) {
    if (contains(" #:$", {&c, 1})) word += c == '$' ? '$' : '\\';
    word += c;
  }
  return word;
}

unsigned long long leading_number(std::string_view text) {
  unsigned long long number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace cukiln::detail
