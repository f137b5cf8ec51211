#include "model/definitions.hpp"

#include "model/layout_difference.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

std::string spelled_out(const Definition& one) {
  constexpr std::size_t longest = 400;
  std::string text;
  std::size_t member = 0;
  for (const char c : one.text)
    text += c == '@' && member < one.members.size() ? one.members[member++] : std::string(1, c);
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

bool has_moved_members(const Definition& before, const Definition& now) {
  if (before.members.size() != now.members.size()) return true;
  for (std::size_t i = 0; i < now.members.size(); ++i) {
    const std::string& old = before.members[i];
    if (old == now.members[i]) continue;
    // What was padding is not set by the host.
    if (std::ranges::count(now.members, old) != 0 ||
        std::ranges::count(before.members, now.members[i]) != 0 ||
        (is_padding(old, true) && !is_padding(now.members[i], true)))
      return true;
  }
  return false;
}

}  // namespace

Definitions definitions_of(const Definitions& all, const std::string& type) {
  // Each name in it, as `a::B`, `C` and `a::B::D` are in `a::B<C>::D`.
  std::vector<std::string> pending;
  std::vector<std::string> open{""};
  for (const char c : replace_all(type, "(anonymous namespace)::", "") + ' ') {
    if (is_name_char(c) || c == ':') {
      open.back() += c;
      continue;
    }
    pending.push_back(open.back());
    if (c == '<') {
      open.emplace_back();
    } else if (c == '>' && open.size() > 1) {
      open.pop_back();
    } else {
      open.back().clear();
    }
  }
  Definitions found;
  while (!pending.empty()) {
    const auto one = all.find(pending.back());
    pending.pop_back();
    if (one != all.end() && found.insert(*one).second)
      pending.insert(pending.end(), one->second.uses.begin(), one->second.uses.end());
  }
  return found;
}

std::vector<std::string> changed_definitions(const Definitions& before, const Definitions& now) {
  std::vector<std::string> lines;
  for (const auto& [name, old] : before) {
    const auto found = now.find(name);
    if (found == now.end() ||
        (old.text == found->second.text && !has_moved_members(old, found->second)))
      continue;
    lines.push_back(fmt::format("{} was `{}`, and is now `{}`", name, spelled_out(old),
                                spelled_out(found->second)));
  }
  return lines;
}

}  // namespace cukiln::detail
