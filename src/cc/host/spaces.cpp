#include "cc/host/spaces.hpp"

#include "support/text.hpp"

#include <set>

namespace cukiln::detail {

ExecutionSpaces::ExecutionSpaces(const Outline& outline) : outline_(outline) {
  for (const Declaration& one : outline.all()) {
    if (one.kind == Kind::function && (one.body == none || outline.is_generic(one)))
      declarations_.emplace(outline.text()[one.name()].text, &one);
  }
}

std::string ExecutionSpaces::signature(const Declaration& one) const {
  const Preprocessed& text = outline_.text();
  const bool is_free_template =
      one.has(trait::is_template) && one.owner == none && !outline_.is_member(one);
  std::vector<std::string_view> renamed;
  for (const Declaration& parameter :
       is_free_template ? outline_.parameters(one.begin + 1) : std::vector<Declaration>())
    renamed.push_back(text[parameter.name()].text);
  std::string words;
  const auto add = [&](std::size_t at, std::size_t end, std::size_t left_out) {
    for (unsigned traits = 0; (at = outline_.grammar().past_attributes(at, traits)) < end; ++at) {
      const std::string_view word = text[at] == "class" ? "typename" : text[at].text;
      if (at == left_out || is_among(word, "inline static extern") ||
          (word == "int" && is_among(text[at - 1].text, "unsigned short long")))
        continue;
      const auto place = std::ranges::find(renamed, word);
      words += place == renamed.end() ? fmt::format("{} ", word)
                                      : fmt::format("#{} ", place - renamed.begin());
    }
  };
  // Templates may differ in their results and their own parameters alone.
  if (is_free_template) add(one.begin, one.name(), none);
  add(one.name(), one.parameters, none);
  for (const Declaration& parameter : outline_.parameters(one.parameters)) {
    const Declarator its =
        parameter.declarators.empty() ? Declarator() : parameter.declarators.front();
    add(parameter.begin, std::min(parameter.end, its.type_end()), its.name);
    words += ',';
  }
  return text[text.after(one.parameters)] == "const" ? words + "const" : words;
}

bool ExecutionSpaces::may_declare(const Declaration& other, const Declaration& definition) const {
  const bool specialises = definition.has(trait::specialisation);
  if (&other == &definition || (other.body != none && !specialises)) return false;
  const Declaration* placed = &other;
  while (other.has(trait::is_friend) && outline_.is_member(*placed))
    placed = &outline_[placed->parent];
  const std::string scope = outline_.scope_of(*placed);
  if (definition.owner == none)
    return scope == outline_.scope_of(definition) && other.owner == none &&
           (!specialises || other.has(trait::is_template));
  return ("::" + scope).ends_with(fmt::format("::{}::", outline_.text()[definition.owner].text));
}

unsigned ExecutionSpaces::of(const Declaration& definition) const {
  constexpr unsigned spaces = trait::host | trait::device;
  const unsigned own = definition.traits & spaces;
  const bool specialises = definition.has(trait::specialisation);
  if (own == spaces || definition.kind != Kind::function || definition.body == none ||
      outline_.is_member(definition) || (specialises && own != 0))
    return own;
  const Preprocessed& text = outline_.text();
  // Such a one has been declared, however its types are spelled there.
  const bool is_declared = definition.owner != none || specialises;
  std::set<unsigned> of_namesakes;
  std::set<unsigned> of_twins;
  for (auto [next, end] = declarations_.equal_range(text[definition.name()].text); next != end;
       ++next) {
    const Declaration& other = *next->second;
    if (!may_declare(other, definition)) continue;
    // What the toolkit declares for the device, a program may define for the host.
    const unsigned its = other.traits & (text.is_for_nvcc(other.name()) ? spaces : trait::host);
    of_namesakes.insert(its);
    if (signature(other) == signature(definition)) of_twins.insert(its);
  }
  if (is_declared && (of_twins.empty() || specialises)) of_twins = of_namesakes;
  if (is_declared && of_twins.size() != 1) return own;
  unsigned all = own;
  for (const unsigned one : of_twins) all |= one;
  return all;
}

}  // namespace cukiln::detail
