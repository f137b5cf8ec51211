#include "bundle/words.hpp"

#include "options/flag_macros.hpp"
#include "options/flag_rules.hpp"
#include "options/flag_strings.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

std::string macro_definition(std::string_view name, const Settings& settings) {
  const auto found = std::ranges::find_if(settings.macros, [&](std::string_view macro) {
    return macro.substr(0, macro.find('=')) == name;
  });
  return found == settings.macros.end() ? "" : *found;
}

/// The flags as the packer of version 1 read them: it took each string for one flag, and -lto for a
/// library. Adds to `misread` those that mean more now.
std::vector<std::string> as_first_read(const std::vector<std::string>& flags,
                                       std::vector<std::string>& misread) {
  std::vector<std::string> read;
  std::vector<std::string> unused;
  bool is_value = false;
  for (const std::string& text : flags) {
    const auto flag = is_value ? std::nullopt : match_flag(text);
    is_value = flag && !flag->value && flag->rule->takes != FlagRule::Takes::nothing;
    const bool is_several = contains(text, " -") && words_of_flags(text, unused).size() > 1;
    if (!flag || (text != "-lto" && !is_several)) {
      read.push_back(text);
      continue;
    }
    misread.push_back(text);
    // A value in a string of its own is taken whole.
    if (flag->value && !flag->rule->text.starts_with("--compiler-options"))
      read.insert(read.end(), {std::string(flag->spelling), std::string(*flag->value)});
  }
  return read;
}

/// Version 1 kept a string of NVRTC's own, such as "-jtd 4", as it was.
bool are_same_words(std::vector<std::string> packed, const std::vector<std::string>& words) {
  for (std::string& word : packed) {
    if (!contains(word, "=")) std::ranges::replace(word, ' ', '=');
  }
  return packed == words;
}

bool would_pack(const CompileOptions& options, const BundledFile& file) {
  try {
    return are_same_words(file.options, bundle_options(make_recipe(options).job.settings));
  } catch (const ArgumentError&) {
    return false;
  }
}

}  // namespace

std::vector<std::string> bundle_options(const Settings& settings) {
  std::vector<std::string> words;
  std::ranges::copy_if(settings.flags, std::back_inserter(words), [](const std::string& flag) {
    const bool only_messages = flag == "--disable-warnings" || flag.starts_with("--diag-") ||
                               flag.starts_with("-Xcudafe=") || flag == "--ptxas-options=-v";
    return flag != "--std=c++17" && !flag.starts_with(pre_include) && !only_messages;
  });
  words.insert(words.end(), settings.switches.begin(), settings.switches.end());
  return words;
}

void note_flag_macros(std::string_view text, const Settings& settings, BundledFile& file) {
  for (const std::string_view name : flag_macro_names) {
    if (contains(text, name)) file.macros.emplace(name, macro_definition(name, settings));
  }
}

std::string other_options(const Bundle& bundle, const BundledFile& file,
                          const CompileOptions& options, Recipe& recipe) {
  const Settings& settings = recipe.job.settings;
  for (const auto& [name, packed] : file.macros) {
    if (macro_definition(name, settings) == packed) continue;
    return fmt::format("its sources test {}, and it was packed {} the flag that defines that", name,
                       packed.empty() ? "without" : "with");
  }
  const std::vector<std::string> words = bundle_options(settings);
  if (are_same_words(file.options, words)) return {};

  CompileOptions as_read = options;
  std::vector<std::string> lost;
  if (bundle.lost_flags) as_read.flags = as_first_read(options.flags, lost);
  if (lost.empty() || !would_pack(as_read, file))
    return fmt::format("its options are {}, not {}", listed(file.options), listed(words));
  recipe.warnings.push_back(without_effect(
      join(lost, " "), "the bundle is from a release that misread it. Pack it again"));
  return {};
}

std::string listed(const std::vector<std::string>& words) {
  return words.empty() ? "none" : join(words, " ");
}

}  // namespace cukiln::detail
