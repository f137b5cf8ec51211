#include "options/flag_strings.hpp"

#include "options/flag_rules.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace cukiln::detail {
namespace {

constexpr std::string_view shell_blanks = " \t\r\n";

/// With no expansion. A quote that is never closed stands for itself, as in 1'000.
std::vector<std::string> shell_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = '\0';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const std::string_view rest = text.substr(i + 1);
    if (!quote && contains(shell_blanks, {&c, 1})) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == '\\' && quote != '\'' && !rest.empty() &&
        (!quote || rest[0] == '"' || rest[0] == '\\')) {
      words.back() += text[++i];
    } else if (quote ? c == quote : (c == '"' || c == '\'') && contains(rest, {&c, 1})) {
      quote = quote ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

/// What the value of a flag is made of, which decides what else it can be mistaken for.
enum class ValueKind { word, macro, path, tool_flags };

ValueKind kind_of_value(const FlagMatch& flag) {
  if (flag.rule->text == "--define-macro") return ValueKind::macro;
  if (contains(flag.rule->text, "include")) return ValueKind::path;
  return flag.spelling.starts_with("-X") || flag.spelling.ends_with("-options")
             ? ValueKind::tool_flags
             : ValueKind::word;
}

bool looks_like_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && !is_digit(word[1]);
}

/// Whether `word` can only be a flag of its own, where it follows a value of this kind.
bool ends_value(ValueKind kind, std::string_view word, std::string_view next) {
  constexpr std::string_view tools_have =
      " -O -l -L -g -v -w -c -e -r -m -m64 -std -shared -pg -pthread -fPIC -Wall -Wextra -Werror "
      "-Wreorder -Wno-deprecated-declarations -lineinfo -maxrregcount -fmad -Ofc -split-compile "
      "--verbose --device-debug --disable-warnings --generate-line-info --maxrregcount --fmad "
      "--Ofast-compile --split-compile ";
  const auto flag = match_flag(word);
  if (!flag || kind == ValueKind::path) return flag.has_value();
  if (kind == ValueKind::tool_flags)
    return !contains(tools_have, fmt::format(" {} ", flag->spelling));
  // "n -g", "n -len" and "n -t * 2" are subtractions, where "n -U B" is not.
  const bool has_operand = next.size() > 1 || (!next.empty() && is_name_char(next[0]));
  if (!flag->value && flag->rule->takes != FlagRule::Takes::nothing && has_operand) return true;
  // Words go on after a flag in prose, as in "use -O3 here", but not in a list of flags.
  const bool takes_words = flag->value && kind_of_value(*flag) != ValueKind::word;
  if (!next.empty() && !looks_like_flag(next) && !takes_words) return false;
  return word.size() > 2 && flag->spelling != "-l" && flag->spelling != "-L";
}

}  // namespace

std::vector<std::string> words_of_flags(std::string_view text, std::vector<std::string>& warnings) {
  if (!text.empty() && text.find_first_of(shell_blanks) == std::string_view::npos)
    return {std::string(text)};
  std::vector<std::string> words = shell_words(text);
  const auto first = words.empty() ? std::nullopt : match_flag(words[0]);
  const auto whole = match_flag(text);
  if (!first || !whole || first->rule != whole->rule) return words;

  ValueKind kind = kind_of_value(*first);
  const auto later = std::span(words).subspan(first->value || words.size() == 1 ? 1 : 2);
  const std::string& start = words[words.size() - later.size() - 1];
  // "-DNAME" has no value to go on with, where "-DNAME(a, b)=..." has.
  if (kind == ValueKind::macro && start.find_first_of("=(") == std::string::npos)
    kind = ValueKind::word;
  const bool is_quoted =
      kind != ValueKind::macro && whole->value && trim(*whole->value).find_first_of("\"'") == 0;
  if (is_quoted || kind == ValueKind::word) return words;
  for (std::size_t i = 0; i < later.size(); ++i) {
    if (ends_value(kind, later[i], i + 1 < later.size() ? later[i + 1] : "")) return words;
  }

  for (const std::string& word : later) {
    if (kind == ValueKind::macro ? match_flag(word).has_value()
                                 : kind == ValueKind::path && looks_like_flag(word)) {
      warnings.push_back(
          fmt::format("in \"{}\", {} is taken as part of the value. If it is a flag, give it a "
                      "string of its own",
                      text, word));
    }
  }
  return {std::string(text)};
}

}  // namespace cukiln::detail
