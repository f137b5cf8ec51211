#include "cc/host/spaces.hpp"

#include "support/text.hpp"

#include <set>

namespace cukiln::detail {

ExecutionSpaces::ExecutionSpaces(const Outline& outline) : outline_(outline) {
  for (const Declaration& one : outline.all()) {
    if (one.kind == Kind::function && one.body == none && !one.has(trait::is_friend))
      declarations_.emplace(outline.text()[one.name()].text, &one);
  }
}

std::string ExecutionSpaces::signature(const Declaration& one) const {
  const Preprocessed& text = outline_.text();
  std::string words;
  const auto add = [&](std::size_t at, std::size_t end, std::size_t left_out) {
    for (unsigned traits = 0; (at = outline_.grammar().past_attributes(at, traits)) < end; ++at) {
      if (at != left_out && !is_among(text[at].text, "inline static extern"))
        words.append(text[at].text) += ' ';
    }
  };
  // Templates may differ in their results and their own parameters alone.
  if (one.has(trait::is_template) && one.owner == none && !outline_.is_member(one))
    add(one.begin, one.name(), none);
  add(one.name(), one.parameters, none);
  for (const Declaration& parameter : outline_.parameters(one.parameters)) {
    const Declarator its =
        parameter.declarators.empty() ? Declarator() : parameter.declarators.front();
    add(parameter.begin, std::min(parameter.end, its.type_end()), its.name);
    words += ',';
  }
  return text[text.after(one.parameters)] == "const" ? words + "const" : words;
}

unsigned ExecutionSpaces::of(const Declaration& definition) const {
  constexpr unsigned spaces = trait::host | trait::device;
  const unsigned own = definition.traits & spaces;
  if (own == spaces || definition.kind != Kind::function || definition.body == none ||
      outline_.is_member(definition) || definition.has(trait::specialisation))
    return own;
  const Preprocessed& text = outline_.text();
  const bool is_qualified = definition.owner != none;
  std::set<unsigned> of_namesakes;
  std::set<unsigned> of_twins;
  for (auto [next, end] = declarations_.equal_range(text[definition.name()].text); next != end;
       ++next) {
    const Declaration& other = *next->second;
    const std::string scope = outline_.scope_of(other);
    if (is_qualified ? !("::" + scope).ends_with(fmt::format("::{}::", text[definition.owner].text))
                     : scope != outline_.scope_of(definition))
      continue;
    // What the toolkit declares for the device, a program may define for the host.
    const unsigned its = other.traits & (text.is_for_nvcc(other.name()) ? spaces : trait::host);
    of_namesakes.insert(its);
    if (signature(other) == signature(definition)) of_twins.insert(its);
  }
  // A qualified name has been declared, however its types are spelled there.
  if (of_twins.empty() && is_qualified) of_twins = of_namesakes;
  if (is_qualified && of_twins.size() != 1) return own;
  unsigned all = own;
  for (const unsigned one : of_twins) all |= one;
  return all;
}

}  // namespace cukiln::detail
