#include "support/text.hpp"
#include "worker/respell/respell.hpp"

namespace cukiln::detail {

void keep_statics(const Outline& outline, Draft& draft) {
  for (const Declaration& one : outline.all()) {
    if (!one.has(trait::local) || !one.has(trait::is_static) || outline.is_member(one) ||
        one.has(trait::constant | trait::shared) || one.declarators.empty() ||
        (one.has(trait::is_const) && !one.declarators.front().is_indirect) ||
        outline.text().origin_of(one.begin) != Origin::user)
      continue;
    std::size_t at = one.begin;
    while (outline.text()[at] != "static") ++at;
    draft.insert_after(at, " __attribute__((used))");
  }
}

void tag_own_symbols(const Outline& outline, std::string_view tag, Draft& draft) {
  const Preprocessed& text = outline.text();
  const std::string attribute = fmt::format(" __attribute__((abi_tag(\"{}\")))", tag);
  // A later declaration must have the tags of the first.
  std::set<std::string_view> declared;
  for (const Declaration& one : outline.all()) {
    if (one.has(trait::local) || outline.is_member(one)) continue;
    const bool is_static = one.has(trait::is_static);
    if (one.kind == Kind::function && one.has(trait::global) && is_static) {
      for (std::size_t at = one.head; at < one.name(); ++at) {
        if (text[at] == "static") draft.insert_after(at, attribute);
      }
    }
    if (one.kind == Kind::function || !one.has(trait::device) || !outline.scope_of(one).empty())
      continue;
    const bool is_constant = one.has(trait::is_const | trait::constant) &&
                             !one.has(trait::is_extern | trait::is_inline | trait::is_template);
    for (const Declarator& declarator : one.declarators) {
      if (declarator.name != none && declared.insert(text[declarator.name].text).second &&
          (is_static || (is_constant && !declarator.is_indirect)))
        draft.insert_after(declarator.type_end() - 1, attribute);
    }
  }
}

}  // namespace cukiln::detail
