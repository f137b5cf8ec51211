#include "worker/unit/path_dependence.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <functional>
#include <set>

namespace cukiln::detail {
namespace {

using SourceTexts = std::vector<std::string_view>;

/// The name and the rest of each #define, in any branch or comment.
std::vector<std::pair<std::string_view, std::string_view>> definitions_in(
    const SourceTexts& texts) {
  std::vector<std::pair<std::string_view, std::string_view>> all;
  const auto skip = [](std::string_view& text, std::size_t count) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t", count), text.size()));
  };
  for (std::string_view text : texts) {
    for (auto at = text.find('#'); at != std::string_view::npos; at = text.find('#')) {
      skip(text, at + 1);
      if (!text.starts_with("define")) continue;
      skip(text, std::string_view("define").size());
      std::size_t end = text.find('\n');
      while (end < text.size() &&
             (text.substr(0, end).ends_with('\\') || text.substr(0, end).ends_with("\\\r")))
        end = text.find('\n', end + 1);
      const std::string_view name(text.begin(), std::ranges::find_if_not(text, is_name_char));
      if (!name.empty()) all.emplace_back(name, text.substr(0, end));
    }
  }
  return all;
}

/// Whether the user's code can get at the path of one of its files.
bool can_fold_path(const Unit& unit, const SourceTexts& from_job) {
  const auto any_has = [&](const SourceTexts& texts, std::string_view word) {
    const auto has = [&](std::string_view text) { return has_word(text, word); };
    return std::ranges::any_of(texts, has) || std::ranges::any_of(from_job, has);
  };
  // As a default argument these give the caller's path, so a library's use of one counts too. The
  // toolkit offers them only as source_location, and in macros.
  SourceTexts words{"__builtin_FILE", "__builtin_source_location", "source_location",
                    "__BASE_FILE__"};
  if (std::ranges::any_of(words, std::bind_front(any_has, unit.user_texts()))) return true;

  // A library's __FILE__ is the user's only where the user expands the macro that holds it.
  words.emplace_back("__FILE__");
  const SourceTexts own = unit.user_texts(Unit::Libraries::left_out);
  const auto definitions = definitions_in(unit.library_texts());
  // An assertion only prints its path, which then shows in the image.
  std::set<std::string_view> known{"assert"};
  while (!words.empty()) {
    const std::string_view word = words.back();
    words.pop_back();
    if (any_has(own, word)) return true;
    for (const auto& [name, rest] : definitions) {
      if (has_word(rest, word) && known.insert(name).second) words.push_back(name);
    }
  }
  return false;
}

}  // namespace

bool is_path_dependent(const Unit& unit, const NvrtcOutput& output) {
  const Job& job = unit.job();
  SourceTexts texts(job.settings.flags.begin(), job.settings.flags.end());
  texts.insert(texts.end(), job.instances().begin(), job.instances().end());
  texts.push_back(job.expression());
  if (contains(output.ptx, "\t.file\t") || can_fold_path(unit, texts)) return true;

  std::ranges::copy(unit.user_texts(), std::back_inserter(texts));
  texts.insert(texts.end(), {output.ptx, output.cubin});
  return std::ranges::any_of(job.roots(), [&](const std::string& root) {
    const std::string path = root.empty() ? "/" : root;
    const std::vector<unsigned char> codes(path.begin(), path.end());  // as PTX writes a string
    const auto has_path = [&](std::string_view text) { return contains(text, path); };
    return std::ranges::any_of(texts, has_path) || contains(output.ptx, join(codes, ", "));
  });
}

}  // namespace cukiln::detail
