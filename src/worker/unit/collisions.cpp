#include "worker/unit/collisions.hpp"

#include "worker/compiler/messages.hpp"
#include "worker/dialect/host_macros.hpp"

namespace cukiln::detail {
namespace {

using TextsByPath = std::map<std::string_view, std::string_view>;

NameSet users_macros(const Unit& unit) {
  NameSet names;
  for (const std::string& flag : unit.job().settings.flags) {
    if (flag.starts_with("-D")) names.insert(flag.substr(2, flag.find_first_of("(=") - 2));
  }
  for (const std::string_view text : unit.user_texts()) {
    for_each_directive(text, [&](const TokenRun& words) {
      if (words[0] == "define") names.emplace(words[1].text);
    });
  }
  std::erase_if(names, [](const std::string& name) {
    return name == "assert" || find_host_macro(name).has_value();
  });
  return names;
}

NameSet named_in(std::string_view text, const NameSet& names) {
  NameSet found;
  for (const Token& token : tokenise(text, false)) {
    if (names.contains(token.text)) found.emplace(token.text);
  }
  return found;
}

/// The user's macros that reach into supplied text, if an error lies in a file that one does.
NameSet intruding_macros(const Unit& unit, std::string_view log) {
  std::set<std::string> blamed;
  for (const LogEntry& error : errors_in(log)) {
    const Origin origin = unit.origin_of(error.diagnostic.file);
    if (origin == Origin::stand_in || origin == Origin::toolkit)
      blamed.insert(std::filesystem::path(error.diagnostic.file).lexically_normal());
  }
  const NameSet macros = blamed.empty() ? NameSet() : users_macros(unit);
  if (macros.empty()) return {};
  const TextsByPath supplied = unit.supplied_texts();
  const auto is_reached = [&](const std::string& path) {
    return supplied.contains(path) && !named_in(supplied.at(path), macros).empty();
  };
  if (std::ranges::none_of(blamed, is_reached)) return {};

  NameSet intruding;
  NameSet settings;
  for (const auto& [path, text] : supplied) {
    NameSet found = named_in(text, macros);
    if (found.empty()) continue;
    intruding.merge(found);
    for_each_directive(text, [&](const TokenRun& words) {
      const TokenRun about = contains(words[0].text, "if") ? words : words.upto(2);
      for (std::size_t at = 1; at < about.size(); ++at) settings.emplace(about[at].text);
    });
  }
  // A macro that they test or define, such as NDEBUG or __host__, is meant for them.
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  std::erase_if(intruding, [&](const std::string& name) {
    return settings.contains(name) && !is_lower(name.front());
  });
  return intruding;
}

struct UseOfName {
  bool is_declared = false;
  bool is_namespace = false;
};

UseOfName use_of(std::string_view name, const std::vector<std::string_view>& texts) {
  UseOfName use;
  for (const std::string_view text : texts) {
    if (!has_word(text, name)) continue;
    const std::vector<Token> all = tokenise(text, false);
    const TokenRun tokens(all);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at] != name) continue;
      const bool is_header = tokens[at - 1] == "<" && tokens[at - 2] == "include";
      std::size_t first = at;
      while (tokens[first - 1] == "::" && tokens.is_name(first - 2)) first -= 2;
      const bool opens = tokens[first - 1] == "namespace" && tokens[first - 2] != "using";
      use.is_namespace |= opens && first == at;
      use.is_declared |= opens || (!is_header && tokens[at + 1] != "::");
    }
  }
  return use;
}

/// Whether an #include that the compiler reached has led to the toolkit's folder of that name.
bool includes_toolkits(const Unit& unit, std::string_view folder) {
  const NameSet& asked = unit.translator().asked_for();
  return std::ranges::any_of(unit.supplied_texts(), [&](const auto& file) {
    const std::string_view name = unit.below_root(file.first).substr(1);
    return lies_under(name, folder) && asked.contains(name);
  });
}

}  // namespace

Dialect without_collisions(const Unit& unit, const NvrtcOutput& output) {
  Dialect apart = unit.translator().dialect();
  if (!output.ok) apart.set_aside.merge(intruding_macros(unit, output.log));
  const TextsByPath supplied = unit.translator().stand_ins();
  const auto needs_libcudacxx = [](const auto& file) {
    return contains(file.second, "<cuda/std/");
  };
  if (std::ranges::none_of(supplied, needs_libcudacxx)) return apart;

  for (const std::string_view name : {"cuda", "nv"}) {
    if (apart.renamed.contains(name) && includes_toolkits(unit, name)) {
      apart.renamed.erase(*apart.included.emplace(name).first);
    }
    // Within the user's own namespace cuda, `std` would be libcu++'s, and that need not be an
    // error.
    if (apart.included.contains(name) || (output.ok && name != "cuda")) continue;
    const UseOfName use = use_of(name, unit.user_texts());
    if (!use.is_declared) continue;
    const auto is_clash = [&](const LogEntry& error) {
      const std::string& text = error.diagnostic.text;
      return has_word(text, name) &&
             (is_about(text, Topic::ambiguous_name) || is_about(text, Topic::redeclared));
    };
    if (std::ranges::any_of(errors_in(output.log), is_clash) ||
        (name == "cuda" && use.is_namespace))
      apart.renamed.emplace(name);
  }
  return apart;
}

}  // namespace cukiln::detail
