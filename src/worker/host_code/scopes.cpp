#include "worker/host_code/scopes.hpp"

#include "support/text.hpp"

namespace cukiln::detail {

bool is_in_mere_scope(const Outline& outline, const Reach& reach, const Declaration& member) {
  const Preprocessed& text = outline.text();
  const Declaration& whole = outline[member.parent];
  if (whole.tag == none || !whole.declarators.empty()) return false;
  const std::string_view name = text[whole.tag].text;
  const auto is_member = [&](const Token& token) {
    return std::ranges::any_of(member.declarators,
                               [&](const Declarator& it) { return text[it.name] == token.text; });
  };
  for (const auto& line : text.expressions()) {
    const std::vector<Token> all = tokenise(line.second, false);
    const TokenRun tokens(all);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at] == name && (tokens[at + 1] != "::" || is_member(tokens[at + 2]))) return false;
    }
  }
  const auto can_tell = [&](const Declaration& one, std::size_t at, std::size_t end) {
    const bool is_within = (whole.body < at && at < whole.end) || one.owner != none;
    for (; at < end; ++at) {
      const bool declares = at == one.tag && (one.defines_type() || one.declarators.empty());
      if (text[at] == name && !declares &&
          text[text[at + 1] == "<" ? outline.grammar().past_arguments(at + 1) : at + 1] != "::")
        return true;
      if ((is_within || text[at - 1] == "::") && is_member(text[at])) return true;
    }
    return false;
  };
  return std::ranges::none_of(outline.all(), [&](const Declaration& one) {
    const Fate fate = reach.fates[outline.index_of(one)];
    // These need an object.
    const bool is_method =
        one.kind == Kind::function && !one.has(trait::is_static | trait::is_friend);
    if (fate >= Fate::hidden || one.kind == Kind::space || &one == &member ||
        (one.parent == member.parent && is_method))
      return false;
    if (one.kind == Kind::record)
      return can_tell(one, one.begin, one.body) || can_tell(one, text.after(one.body), one.end);
    return can_tell(one, one.begin, fate == Fate::bodiless ? std::min(one.body, one.end) : one.end);
  });
}

}  // namespace cukiln::detail
