#include "worker/source/grammar.hpp"

#include "support/text.hpp"

namespace cukiln::detail {
namespace {

unsigned trait_of_attribute(std::string_view word) {
  if (word == "global") return trait::global;
  if (word == "host") return trait::host;
  if (word == "managed") return trait::device | trait::managed;
  if (word == "shared") return trait::device | trait::shared;
  return word == "device" || word == "constant" ? trait::device : 0U;
}

std::string_view without_underscores(std::string_view word) {
  const bool has_them = word.size() > 4 && word.starts_with("__") && word.ends_with("__");
  return has_them ? word.substr(2, word.size() - 4) : "";
}

}  // namespace

bool Grammar::ends_all(std::size_t at) const {
  const Token& token = text_[at];
  return token.kind == Token::Kind::mark && contains(";)]}", token.text.substr(0, 1));
}

std::size_t Grammar::past_attribute(std::size_t at) const {
  const Token& token = text_[at];
  if (token == "[") return text_[at + 1] == "[" ? text_.after(at) : at;
  if (token == "alignas" || token == "__attribute__" || token == "__attribute" ||
      token == "__declspec")
    return text_[at + 1] == "(" ? text_.after(at + 1) : at;
  const std::string_view word = without_underscores(token.text);
  return word == "grid_constant" || trait_of_attribute(word) != 0 ? at + 1 : at;
}

std::size_t Grammar::past_attributes(std::size_t at, unsigned& traits) const {
  for (std::size_t end = past_attribute(at); end != at; at = end, end = past_attribute(at)) {
    traits |= trait_of_attribute(without_underscores(text_[at].text));
    for (std::size_t i = at + 3; text_[at] == "__attribute__" && i < end; i = text_.after(i))
      traits |= trait_of_attribute(text_[i].text);
  }
  return at;
}

bool Grammar::opens_arguments(std::size_t at, bool trusts_templates) const {
  if (text_[at] != "<" || !text_.is_name(at - 1) || text_.spells(at, "<<") ||
      text_.spells(at, "<=") || text_[at - 1] == "operator")
    return false;
  const std::string_view name = text_[at - 1].text;
  return text_[at - 2] == "template" || !values_.contains(name) ||
         (trusts_templates && templates_.contains(name));
}

std::size_t Grammar::past_arguments(std::size_t at) const {
  constexpr std::size_t most_failures = 16;
  constexpr std::size_t short_search = 64;
  if (at < failures_.begin || at > failures_.end) failures_ = {at, at};
  // A name that is both a template and a value somewhere is first taken for the template.
  for (const bool trusts_templates : {true, false}) {
    int depth = 1;
    std::size_t steps = 0;
    std::size_t i = at + 1;
    for (; !ends_all(i); i = text_.after(i)) {
      if (++steps > short_search && failures_.count > most_failures) return none;
      if (opens_arguments(i, trusts_templates)) ++depth;
      if (text_[i] == ">" && !text_.spells(i - 1, "->") && !text_.spells(i, ">=") && --depth == 0)
        return i + 1;
    }
    if (steps <= short_search || trusts_templates) continue;
    failures_.end = std::max(failures_.end, i);
    ++failures_.count;
  }
  return none;
}

std::size_t Grammar::step(std::size_t at) const {
  const std::size_t end = opens_arguments(at, true) ? past_arguments(at) : none;
  return end == none ? text_.after(at) : end;
}

std::size_t Grammar::until(std::size_t at, std::string_view marks) const {
  while (!ends_all(at) && (text_[at].text.size() != 1 || !contains(marks, text_[at].text)))
    at = step(at);
  return at;
}

std::size_t Grammar::past_operator(std::size_t at) const {
  if (text_[++at] == "(") at = text_.after(at);
  while (!ends_all(at) && (text_[at] != "(" || text_[at - 1] == "decltype")) at = step(at);
  return at;
}

Grammar::Name Grammar::name_at(std::size_t at) const {
  Name name;
  if (text_[at] == "::") ++at;
  while (true) {
    if (text_[at] == "template") ++at;
    name.is_destructor = text_[at] == "~";
    if (name.is_destructor) ++at;
    name.end = at;
    if (!text_.is_name(at)) return name;
    name.owner = std::exchange(name.last, at);
    name.arguments = none;
    if (text_[at] == "operator") {
      name.end = past_operator(at);
      return name;
    }
    if (text_[++at] == "<") {
      name.arguments = at;
      at = past_arguments(at);
      if (at == none) return {};
    } else if (text_[at - 1] == "decltype") {
      at = text_.after(at);
    }
    name.end = at;
    if (text_[at++] != "::") return name;
  }
}

std::size_t Grammar::past_constraint(std::size_t at) const {
  for (;; at += text_.is_name(at) ? 1U : 2U) {
    if (text_[at] == "requires") {
      at = text_.after(text_[at + 1] == "(" ? text_.after(at + 1) : at + 1);
    } else {
      at = text_[at] == "(" ? text_.after(at) : name_at(at).end;
    }
    if (!text_.spells(at, "&&") && !text_.spells(at, "||") && text_[at] != "and" &&
        text_[at] != "or")
      return at;
  }
}

}  // namespace cukiln::detail
