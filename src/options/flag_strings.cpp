#include "options/flag_strings.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace cukiln::detail {
namespace {

constexpr std::string_view shell_blanks = " \t\r\n";

bool is_macro(const FlagMatch& flag) { return flag.rule->text == "--define-macro"; }

bool is_for_ptxas(const FlagMatch& first, const FlagMatch& later) {
  constexpr std::string_view ptxas_has_too =
      "-O -g -v -w -c -e -m -m64 -Werror -lineinfo -maxrregcount -fmad -Ofc -split-compile "
      "--verbose --device-debug --disable-warnings --generate-line-info --maxrregcount --fmad "
      "--Ofast-compile --split-compile";
  return first.rule->text == "--ptxas-options" && is_among(later.spelling, ptxas_has_too);
}

/// As in "n -g" and "n -len".
bool reads_as_subtraction(const FlagMatch& flag) {
  return flag.spelling == "-l" || flag.spelling == "-L" ||
         (flag.spelling.size() == 2 && flag.rule->takes == FlagRule::Takes::nothing);
}

}  // namespace

std::vector<std::string> shell_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const std::string_view rest = text.substr(i + 1);
    if (c == '\\' && quote != '\'' && (rest.starts_with('\n') || rest.starts_with("\r\n"))) {
      i += rest.find('\n') + 1;
      continue;
    }
    if (!quote && contains(shell_blanks, {&c, 1})) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && quote != '\'' && !rest.empty() &&
        (!quote || contains("\"\\$`", rest.substr(0, 1)))) {
      words.back() += text[++i];
    } else if (quote ? c == quote : (c == '"' || c == '\'') && contains(rest, {&c, 1})) {
      quote = quote ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

bool takes_text(const FlagMatch& flag) {
  return is_macro(flag) || flag.spelling.starts_with("-X") || flag.spelling.ends_with("-options") ||
         is_among(flag.rule->text, "--include-path --system-include --pre-include");
}

std::vector<std::string> words_of_flags(std::string_view text, std::vector<std::string>& warnings) {
  // As getline leaves it, of a file that was saved on Windows.
  if (text.ends_with('\r')) text.remove_suffix(1);
  if (!text.empty() && text.find_first_of(shell_blanks) == std::string_view::npos)
    return {std::string(text)};
  std::vector<std::string> words = shell_words(text);
  const auto first = words.empty() ? std::nullopt : match_flag(words[0]);
  const auto whole = match_flag(text);
  if (!first || !whole || first->rule != whole->rule || !takes_text(*first)) return words;

  const auto later = std::span(words).subspan(first->value || words.size() == 1 ? 1 : 2);
  const std::string& start = words[words.size() - later.size() - 1];
  // "-DNAME" has no value to go on with, and any other value is whole if it is in quotes.
  if (is_macro(*first) ? start.find_first_of("=(") == std::string::npos
                       : trim(whole->value.value_or("")).find_first_of("\"'") == 0)
    return words;

  std::vector<std::string> doubtful;
  for (const std::string& word : later) {
    const auto flag = match_flag(word);
    if (!flag || is_for_ptxas(*first, *flag)) continue;
    if (!is_macro(*first) || !reads_as_subtraction(*flag)) return words;
    doubtful.push_back(word);
  }
  for (const std::string& word : doubtful) {
    warnings.push_back(fmt::format(
        "in \"{}\", {} is taken as part of the value. If it is a flag, give it a string of its own",
        text, word));
  }
  return {std::string(text)};
}

}  // namespace cukiln::detail
