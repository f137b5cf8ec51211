#include "worker/dialect/macro_stack.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr int deepest_push = 8;

std::string include_step(std::string_view name, std::string_view step) {
  return fmt::format("#include \"{}{}/{}\"", macro_stack_folder, name, step);
}

/// Level 0 holds the number of the last change, and the others those that are saved. Numbers start
/// at 1, so that an empty level reads as 0.
std::string level_macro(std::string_view name, int level) {
  return fmt::format("__ck_level{}_{}", level, name);
}

std::string set_level(std::string_view name, int level, std::size_t number) {
  return fmt::format("#undef {0}\n#define {0} {1}\n", level_macro(name, level), number);
}

std::string copy_level(std::string_view name, int from, int to, std::size_t numbers) {
  std::string text = set_level(name, to, 0);
  for (std::size_t number = 1; number <= numbers; ++number) {
    text += fmt::format("#if {} == {}\n{}#endif\n", level_macro(name, from), number,
                        set_level(name, to, number));
  }
  return text;
}

}  // namespace

void MacroStacks::watch(std::string_view name, std::string before) {
  if (before.empty())
    before = fmt::format("#error pop_macro cannot put back the toolkit's definition of {}", name);
  changes_.emplace(name, std::vector{std::move(before), fmt::format("#undef {}", name)});
}

std::string MacroStacks::change(std::string_view name, const std::string& directive) {
  std::vector<std::string>& changes = changes_.find(name)->second;
  const auto index = std::ranges::find(changes, directive) - changes.begin();
  if (index == std::ssize(changes)) changes.push_back(directive);
  return include_step(name, std::to_string(index + 1));
}

std::string MacroStacks::push(std::string_view name) { return include_step(name, "push"); }
std::string MacroStacks::pop(std::string_view name) { return include_step(name, "pop"); }

std::string MacroStacks::without(std::string_view name, std::string_view text) {
  return fmt::format("{}\n{}{}\n", include_step(name, "aside"), text, include_step(name, "back"));
}

std::string MacroStacks::file(std::string_view path) const {
  const auto parts = split(path.substr(macro_stack_folder.size()), '/');
  const auto found = parts.size() == 2 ? changes_.find(parts[0]) : changes_.end();
  if (found == changes_.end()) return {};
  const auto& [name, changes] = *found;
  const std::size_t count = changes.size();
  if (const auto number = leading_number(parts[1]); number - 1 < count)
    return changes[number - 1] + '\n' + set_level(name, 0, number);

  const std::string now = level_macro(name, 0);
  std::string text;
  const std::string aside = fmt::format("__ck_aside_{}", name);
  if (parts[1] == "aside") {
    return fmt::format("#if defined {0} && ({1} > 2 || {2})\n#undef {0}\n#define {3}\n#endif\n",
                       name, now, static_cast<int>(changes[0].starts_with("#define")), aside);
  }
  if (parts[1] == "back") {
    text = fmt::format("#ifdef {0}\n#undef {0}\n#undef {1}\n#if {2} <= 2\n{3}\n", aside, name, now,
                       changes[0]);
    for (std::size_t number = 3; number <= count; ++number)
      text += fmt::format("#elif {} == {}\n{}\n", now, number, changes[number - 1]);
    return text + "#endif\n#endif\n";
  }
  if (parts[1] == "push") {
    text = fmt::format("#if !defined {}\n{}#elif {} == 0\n{}#endif\n", name, set_level(name, 0, 2),
                       now, set_level(name, 0, 1));
    text += fmt::format("#if {}\n#error push_macro is nested more than {} deep\n#endif\n",
                        level_macro(name, deepest_push), deepest_push);
    for (int level = deepest_push; level > 0; --level)
      text += copy_level(name, level - 1, level, count);
    return text;
  }
  const std::string saved = level_macro(name, 1);
  text = fmt::format("#if {}\n", saved);
  for (std::size_t number = 1; number <= count; ++number) {
    text += fmt::format("#if {0} == {1} && {2} != {1}\n#undef {3}\n{4}\n#endif\n", saved, number,
                        now, name, changes[number - 1]);
  }
  for (int level = 0; level <= deepest_push; ++level)
    text += copy_level(name, level + 1, level, count);
  return text + "#endif\n";
}

}  // namespace cukiln::detail
