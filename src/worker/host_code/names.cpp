#include "worker/host_code/names.hpp"

#include "support/text.hpp"

namespace cukiln::detail {

ProgramNames::ProgramNames(const Outline& outline)
    : outline_(outline), text_(outline.text()), numbers_{{"", 0}}, ids_(text_.size()) {
  for (std::size_t at = 0; at < text_.size(); ++at) {
    std::string_view name = text_[at].text;
    if (text_[at].kind == Token::Kind::number && contains(name, "_")) {
      name.remove_prefix(name.find('_'));
    } else if (!text_.is_name(at)) {
      continue;
    }
    ids_[at] = numbers_.try_emplace(name, static_cast<NameId>(numbers_.size())).first->second;
  }
  facts_.resize(numbers_.size());
  for (const Declaration& one : outline.all()) learn(one);
  facts_[0] = 0;
}

NameId ProgramNames::find(std::string_view name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? 0 : found->second;
}

std::uint64_t ProgramNames::key_of(const Declaration& one, std::size_t name) const {
  std::size_t scope = one.owner;
  for (std::size_t outer = one.parent; scope == none && outer != none;) {
    const Declaration& around = outline_[outer];
    const bool is_named_space = around.kind == Kind::space && !around.declarators.empty();
    if (!one.has(trait::is_friend) || around.kind == Kind::space)
      scope = is_named_space ? around.declarators.back().name : around.tag;
    outer = around.parent;
  }
  return std::uint64_t{at(scope)} << 32 | at(name);
}

void ProgramNames::learn(const Declaration& one) {
  if (one.defines_type()) facts_[at(one.tag)] |= names_class;
  if (one.has(trait::is_template)) learn_parameters(one);
  const bool is_on_device = one.has(trait::device | trait::global) && one.kind != Kind::record;
  for (const Declarator& declarator : one.declarators) {
    std::uint8_t& facts = facts_[at(declarator.name)];
    // `typedef struct A A;` gives the name no other meaning.
    if (one.kind != Kind::function && one.kind != Kind::space && !one.has(trait::imports) &&
        at(declarator.name) != at(one.tag))
      learn_alias(one, declarator);
    if (one.has(trait::is_typedef) &&
        (one.has(trait::is_const) || text_[declarator.name + 2] == "const"))
      facts |= names_const_type;
    if (one.has(trait::is_virtual)) facts |= names_virtual;
    if (one.kind == Kind::space && one.has(trait::is_inline)) facts |= names_inline_namespace;
    if (one.kind == Kind::space && text_[declarator.name - 1] == "inline")
      facts |= names_inline_namespace;
    if (is_on_device) facts |= on_device;
    if (is_on_device && one.body == none) declared_on_device_.insert(key_of(one, declarator.name));
  }
}

void ProgramNames::learn_alias(const Declaration& one, const Declarator& declarator) {
  const bool is_using = text_[declarator.name - 1] == "using";
  const Grammar::Name type = type_at(is_using ? declarator.name + 2 : one.head + 1);
  const bool is_plain = one.has(trait::is_typedef) && type.last != none &&
                        (is_using ? text_[type.end] == ";"
                                  : type.end == declarator.name && type.end + 1 == declarator.end);
  if (is_plain && at(type.last) == at(declarator.name)) return;
  if (!is_plain ||
      at(aliases_.emplace(at(declarator.name), type.last).first->second) != at(type.last))
    facts_[at(declarator.name)] |= names_other;
}

std::size_t ProgramNames::class_behind(std::size_t token) const {
  for (int depth = 0; depth < 8 && !is(token, names_other); ++depth) {
    const auto alias = aliases_.find(at(token));
    if (alias == aliases_.end()) return is(token, names_class) ? token : none;
    if (is(token, names_class)) break;
    token = alias->second;
  }
  return none;
}

void ProgramNames::learn_parameters(const Declaration& one) {
  for (std::size_t i = one.begin; i < one.head && text_[i] == "template";) {
    for (const Declaration& parameter : outline_.parameters(i + 1))
      facts_[at(parameter.name())] |= names_other;
    i = outline_.grammar().past_arguments(i + 1);
  }
}

bool ProgramNames::is_marked(const Declaration& one) const {
  if (one.has(trait::device | trait::global)) return true;
  if (outline_.is_member(one) && !one.has(trait::is_friend)) return false;
  return std::ranges::any_of(one.declarators, [&](const Declarator& declarator) {
    return one.has(trait::specialisation) || one.kind == Kind::instantiation
               ? is(declarator.name, on_device)
               : declared_on_device_.contains(key_of(one, declarator.name));
  });
}

Grammar::Name ProgramNames::type_at(std::size_t at) const {
  unsigned traits = 0;
  for (at = outline_.grammar().past_attributes(at, traits);
       is_among(text_[at].text, "const volatile struct class enum union");)
    ++at;
  return outline_.grammar().name_at(at);
}

std::vector<std::size_t> ProgramNames::classes_in_arguments(std::size_t open) const {
  std::vector<std::size_t> found;
  constexpr std::size_t most = 16;
  for (std::vector lists{open}; !lists.empty() && found.size() < most;) {
    std::size_t at = lists.back();
    lists.pop_back();
    do {
      const Grammar::Name name = type_at(at + 1);
      if (class_behind(name.last) != none && is_among(text_[name.end].text, ", > * & const")) {
        found.push_back(class_behind(name.last));
        if (name.arguments != none && is_class(name.last)) lists.push_back(name.arguments);
      }
      at = outline_.grammar().until(at + 1, ",>");
    } while (text_[at] == ",");
  }
  return found;
}

std::vector<std::size_t> ProgramNames::classes_in_parameters(const Declaration& one,
                                                             bool deduced_only) const {
  std::vector<std::size_t> found;
  if (one.parameters == none || (deduced_only && !one.has(trait::is_template))) return found;
  std::unordered_set<NameId> own;
  for (const Declaration& parameter :
       deduced_only ? outline_.parameters(one.begin + 1) : std::vector<Declaration>())
    own.insert(at(parameter.name()));
  own.erase(0);
  const auto deduces = [&](std::size_t at) {
    do {
      if (own.contains(this->at(at + 1)) && is_among(text_[at + 2].text, ", > .")) return true;
      at = outline_.grammar().until(at + 1, ",>");
    } while (text_[at] == ",");
    return false;
  };
  for (const Declaration& parameter : outline_.parameters(one.parameters)) {
    if (parameter.kind == Kind::opaque || parameter.declarators.front().value != none ||
        parameter.declarators.front().is_pack)
      break;
    const Grammar::Name name = type_at(parameter.begin);
    if (class_behind(name.last) != none &&
        (!deduced_only || (name.arguments != none && deduces(name.arguments))))
      found.push_back(class_behind(name.last));
  }
  return found;
}

}  // namespace cukiln::detail
