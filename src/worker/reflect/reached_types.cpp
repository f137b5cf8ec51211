#include "worker/reflect/reached_types.hpp"

#include <unordered_map>

namespace cukiln::detail {

std::vector<const Declaration*> reached_types(const Outline& outline,
                                              const std::vector<std::string>& hints, Start start) {
  const Preprocessed& text = outline.text();
  std::unordered_map<std::string_view, std::vector<const Declaration*>> by_name;
  std::vector<std::pair<std::size_t, std::size_t>> roots;
  for (const Declaration& one : outline.all()) {
    if (one.has(trait::local) || text.origin_of(one.begin) != Origin::user) continue;
    if (one.has(trait::global)) roots.emplace_back(one.begin, std::min(one.body, one.end));
    if (one.has(trait::device) && one.kind != Kind::function)
      roots.emplace_back(one.begin, one.end);
    const bool is_constant =
        one.kind == Kind::function
            ? one.has(trait::constant) && !one.has(trait::untyped | trait::is_operator)
            : one.kind == Kind::variable && !outline.is_data_member(one) &&
                  one.has(trait::constant | trait::is_const);
    if (one.defines_type()) by_name[text[one.tag].text].push_back(&one);
    for (const Declarator& declarator : one.declarators) {
      if (is_constant || one.has(trait::is_typedef) ||
          (one.defines_type() && one.has(trait::device)))
        by_name[text[declarator.name].text].push_back(&one);
    }
  }
  by_name.erase("");

  std::vector<const Declaration*> reached;
  std::vector<bool> is_reached(outline.all().size());
  const auto add = [&](const Declaration* one) {
    if (!is_reached[outline.index_of(*one)]) reached.push_back(one);
    is_reached[outline.index_of(*one)] = true;
  };
  const auto follow = [&](const TokenRun& tokens) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (const auto found = by_name.extract(tokens[at].text))
        std::ranges::for_each(found.mapped(), add);
    }
  };
  for (const std::string& hint : hints) follow(TokenRun(tokenise(hint, false)));
  if (start == Start::at_hints) roots.clear();
  for (const auto& [begin, end] : roots) follow(text.run(begin, end));
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Declaration& one = *reached[next];
    if (one.parent != none && outline[one.parent].kind == Kind::enumeration)
      add(&outline[one.parent]);
    follow(text.run(one.begin, one.kind == Kind::record ? one.body : one.end));
    if (one.kind == Kind::function) continue;
    for (const std::size_t child : outline.children(outline.index_of(one))) {
      const Declaration& member = outline[child];
      if (!outline.is_data_member(member)) continue;
      if (member.defines_type()) add(&member);
      if (!member.defines_type()) follow(text.run(member.begin, member.declarators.front().begin));
      for (const Declarator& declarator : member.declarators)
        follow(text.run(declarator.name == none ? declarator.begin : declarator.name + 1,
                        declarator.type_end()));
    }
  }
  return reached;
}

}  // namespace cukiln::detail
