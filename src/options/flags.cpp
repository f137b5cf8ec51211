#include "options/flags.hpp"

#include <cukiln/error.hpp>

#include "options/flag_rules.hpp"
#include "options/flag_strings.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <deque>
#include <utility>

namespace cukiln::detail {
namespace {

/// nvcc splits at commas. One that is escaped, quoted or in brackets stays.
std::vector<std::string> list_items(std::string_view list) {
  std::vector<std::string> items(1);
  int depth = 0;
  bool quoted = false;
  for (const char c : list) {
    quoted = quoted != (c == '"');
    if (!quoted)
      depth +=
          static_cast<int>(contains("(<{", {&c, 1})) - static_cast<int>(contains(")>}", {&c, 1}));
    if (c == ',' && items.back().ends_with('\\')) {
      items.back().back() = c;
    } else if (c == ',' && !quoted && depth <= 0) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  return items;
}

class FlagReader {
public:
  FlagReader(const std::vector<std::string>& strings, std::vector<std::string>& warnings)
      : strings_(strings.begin(), strings.end()), warnings_(warnings) {}

  std::vector<Flag> read() {
    while (!words_.empty() || !strings_.empty()) {
      if (!words_.empty()) {
        read_flag(take());
      } else {
        const std::vector<std::string> words = words_of_flags(take(), warnings_);
        words_.assign(words.begin(), words.end());
      }
    }
    settle_unknown();
    return std::move(flags_);
  }

private:
  /// A string is split only where a flag is due, so a value is taken whole.
  std::string take() {
    auto& from = words_.empty() ? strings_ : words_;
    std::string word = std::move(from.front());
    from.pop_front();
    return word;
  }

  [[nodiscard]] const std::string* peek() const {
    return !words_.empty() ? &words_.front() : !strings_.empty() ? &strings_.front() : nullptr;
  }

  [[nodiscard]] bool is_value_next() const {
    return peek() && !trim(*peek()).empty() && !trim(*peek()).starts_with('-');
  }

  void read_flag(const std::string& word) {
    using enum FlagRule::Action;
    const auto found = match_flag(word);
    if (!found) return read_unknown(word);
    const FlagRule& rule = *found->rule;
    if (rule.action == refuse) refuse_flag(word, rule.text);
    const std::string value = rule.takes == FlagRule::Takes::nothing ? "" : value_of(*found);

    if (rule.text == "--machine" && value == "32" && word != "-m=32")
      refuse_flag("-m32", "kernels are 64-bit");
    if (rule.action == translate) add(rule.text, value);
    if (rule.action == forward) flags_.push_back({"--compiler-options", word});
    if (rule.action == pass) flags_.push_back({std::string(found->spelling), value});
    if (rule.action == pass && !rule.text.empty())
      warnings_.push_back(fmt::format("the flag {} is of little use: {}", word, rule.text));
    if (rule.action == warn) warnings_.push_back(without_effect(word, rule.text));
    if (rule.action == ignore && rule.takes == FlagRule::Takes::attached_value) check_library(word);
  }

  std::string value_of(const FlagMatch& flag) {
    // g++ takes these two bare, so what follows them may be another flag.
    const bool may_be_bare = flag.spelling == "-O" || flag.rule->text == "--Werror";
    if (!flag.value && may_be_bare && !is_value_next()) return {};
    if (!flag.value && !peek())
      throw ArgumentError(fmt::format("the flag {} needs a value", flag.spelling));
    std::string value = flag.value ? std::string(*flag.value) : take();
    // What has no dash in a string of several flags goes on with a value.
    while (takes_text(flag) && !words_.empty() && is_value_next()) value += ' ' + take();
    return value;
  }

  /// NVRTC has flags of its own, and refuses what it does not know.
  void read_unknown(const std::string& word) {
    if (!word.starts_with('-')) throw ArgumentError(fmt::format("\"{}\" is not a flag", word));
    unknown_.push_back(flags_.size());
    flags_.push_back({word, !contains(word, "=") && is_value_next() ? take() : ""});
  }

  void add(std::string_view translation, const std::string& value) {
    const std::string name(translation.substr(0, translation.find('=')));
    const std::string start(translation.substr(std::min(name.size() + 1, translation.size())));
    const bool is_list = name.ends_with("fine-macro") || contains(name, "include");
    for (const std::string& item : is_list ? list_items(value) : std::vector{value})
      flags_.push_back({name, start + item});
  }

  void check_library(const std::string& word) {
    const std::string_view meant = near_miss(word);
    if (meant.empty()) return;
    warnings_.push_back(
        without_effect(word, fmt::format("it is for the host's linker. Was {} meant?", meant)));
  }

  /// -forward-unknown-to-host-compiler may come after the flags that it is for.
  void settle_unknown() {
    const bool forwards = std::ranges::count(flags_, "--forward-unknown", &Flag::name) != 0;
    for (const std::size_t index : unknown_) {
      Flag& flag = flags_[index];
      if (forwards && flag.name.find_first_of("fgmpW") == 1)
        flag = {"--compiler-options", flag.name};
    }
    std::erase_if(flags_, [](const Flag& flag) { return flag.name == "--forward-unknown"; });
  }

  std::deque<std::string> strings_;
  /// What is left of the string that was split last.
  std::deque<std::string> words_;
  std::vector<std::string>& warnings_;
  std::vector<Flag> flags_;
  /// The indices of those that have no rule.
  std::vector<std::size_t> unknown_;
};

}  // namespace

std::vector<Flag> parse_flags(const std::vector<std::string>& strings,
                              std::vector<std::string>& warnings) {
  return FlagReader(strings, warnings).read();
}

std::vector<std::string> tool_words(std::string_view list) {
  const std::string spaced = replace_all(list, ",", " ");
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

std::string without_quotes(std::string_view text) {
  return replace_all(replace_all(text, "'", ""), "\"", "");
}

std::string without_effect(std::string_view flag, std::string_view reason) {
  return fmt::format("the flag {} has no effect: {}", flag, reason);
}

void refuse_flag(std::string_view flag, std::string_view reason) {
  throw ArgumentError(fmt::format("the flag {} cannot be honoured: {}", flag, reason));
}

}  // namespace cukiln::detail
