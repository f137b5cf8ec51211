#include "worker/source/outline.hpp"

#include "support/text.hpp"

namespace cukiln::detail {

Outline::Outline(std::string_view output, const Preprocessed::OriginOf& origin_of,
                 Preprocessed::Extent extent)
    : text_(output, origin_of, extent), grammar_(text_) {
  if (text_.is_paired()) read_block(0, text_.size(), none, 0);
}

void Outline::read_block(std::size_t at, std::size_t end, std::size_t parent, int depth) {
  while (at < end) {
    if (text_[at] == ";") {
      ++at;
    } else if (text_[at + 1] == ":" && is_among(text_[at].text, "public protected private")) {
      at += 2;
    } else {
      // Its own parameters must be known as values before the rest of a template is read.
      for (std::size_t i = at; text_[i] == "template" && text_[i + 1] == "<" && i < end;) {
        for (std::size_t next = i + 1; next == i + 1 || text_[next] == ",";) {
          const Declaration parameter =
              read_declaration(text_, grammar_, next + 1, Setting::template_parameter);
          note_names(parameter);
          next = parameter.end;
        }
        i = grammar_.past_arguments(i + 1);
      }
      Declaration one = read_declaration(text_, grammar_, at);
      if (one.end > end) one = {.begin = at, .head = at, .end = end};
      at = one.end;
      add(std::move(one), parent, depth);
    }
  }
}

void Outline::note_names(const Declaration& one) {
  if (one.has(trait::is_template) && one.name() != none) {
    grammar_.note_template(text_[one.name()].text);
  } else if (one.kind == Kind::variable) {
    for (const Declarator& declarator : one.declarators) {
      if (declarator.name != none) grammar_.note_value(text_[declarator.name].text);
    }
  }
}

void Outline::add(Declaration one, std::size_t parent, int depth) {
  constexpr int deepest = 64;
  if (depth == deepest) one = {.begin = one.begin, .head = one.begin, .end = one.end};
  one.parent = parent;
  if (parent != none) one.traits |= all_[parent].traits & trait::local;
  note_names(one);
  const std::size_t index = all_.size();
  const Kind kind = one.kind;
  const std::size_t body = one.body;
  const std::size_t end = one.end;
  all_.push_back(std::move(one));
  if (kind == Kind::space || kind == Kind::record) {
    read_block(body + 1, text_.after(body) - 1, index, depth + 1);
  } else if (kind == Kind::enumeration) {
    read_enumerators(index);
  } else if (kind == Kind::function && body != none && text_.is_for_nvcc(body)) {
    read_locals(body, end, index, depth + 1);
  } else if (kind == Kind::variable && text_.is_for_nvcc(end - 1)) {
    read_locals(all_[index].declarators.front().value, end, index, depth + 1);
  }
  all_[index].next = all_.size();
}

void Outline::read_enumerators(std::size_t index) {
  const std::size_t close = text_.after(all_[index].body) - 1;
  for (std::size_t at = all_[index].body + 1; at < close && text_.is_name(at);) {
    const std::size_t value = grammar_.until(at, ",=");
    const std::size_t end = grammar_.until(value, ",");
    const Declarator name{
        .begin = at, .name = at, .value = value == end ? none : value, .end = end};
    add({.kind = Kind::variable,
         .traits = trait::constant,
         .begin = at,
         .head = at,
         .end = end,
         .declarators = {name}},
        index, 0);
    at = end + 1;
  }
}

void Outline::read_locals(std::size_t at, std::size_t end, std::size_t parent, int depth) {
  for (const std::size_t first = at; at < end; ++at) {
    if (!text_.is_name(at) || !is_among(text_[at].text, "static struct class union enum")) continue;
    std::size_t begin = at;
    while (begin > first && is_among(text_[begin - 1].text, "const constexpr typedef volatile"))
      --begin;
    if (!is_among(text_[begin - 1].text, "; { } :") && !text_.is_name(begin - 1)) continue;
    Declaration one = read_declaration(text_, grammar_, begin);
    if (one.end > end) return;
    at = one.end - 1;
    one.traits |= trait::local;
    if (one.kind != Kind::opaque) add(std::move(one), parent, depth);
  }
}

std::vector<std::size_t> Outline::children(std::size_t index) const {
  std::vector<std::size_t> found;
  const std::size_t end = index == none ? all_.size() : all_[index].next;
  for (std::size_t child = index + 1; child < end; child = all_[child].next) found.push_back(child);
  return found;
}

std::size_t Outline::around(std::size_t token) const {
  const auto after = std::ranges::upper_bound(all_, token, {}, &Declaration::begin);
  std::size_t index = static_cast<std::size_t>(after - all_.begin()) - 1;
  while (index != none && all_[index].end <= token) index = all_[index].parent;
  return index;
}

bool Outline::is_data_member(const Declaration& one) const {
  if (!is_member(one) || one.has(trait::is_static | trait::is_typedef | trait::is_friend))
    return false;
  const bool is_anonymous = one.kind == Kind::record && one.tag == none;
  return one.kind == Kind::variable || is_anonymous ||
         (one.defines_type() && !one.declarators.empty());
}

bool Outline::is_generic(const Declaration& one) const {
  return one.has(trait::is_template) || (one.parent != none && is_generic(all_[one.parent]));
}

std::string Outline::scope_of(const Declaration& one) const {
  if (one.parent == none) return {};
  const Declaration& outer = all_[one.parent];
  std::string scope = scope_of(outer);
  if (outer.kind == Kind::space) {
    for (const Declarator& part : outer.declarators) scope.append(text_[part.name].text) += "::";
  } else if (outer.name() != none) {
    scope.append(text_[outer.name()].text) += "::";
  }
  return scope;
}

std::string Outline::full_name(const Declaration& one, std::size_t name) const {
  std::size_t first = name;
  while (text_[first - 1] == "::" && text_.is_name(first - 2) && text_[first - 2] != "void")
    first -= 2;
  std::string whole = scope_of(one);
  for (; first <= name; ++first) whole += text_[first].text;
  return whole;
}

std::vector<Declaration> Outline::parameters(std::size_t open) const {
  std::vector<Declaration> found;
  const bool is_template = text_[open] == "<";
  const std::size_t end = is_template ? grammar_.past_arguments(open) : text_.after(open);
  if (end == none || (text_[open + 1] == "void" && open + 3 == end)) return found;
  for (std::size_t at = open + 1; at + 1 < end; at = found.back().end + 1) {
    Declaration& one = found.emplace_back(read_declaration(
        text_, grammar_, at, is_template ? Setting::template_parameter : Setting::parameter));
    if (!is_template || one.kind == Kind::opaque) continue;
    const bool is_type =
        one.key != none || (text_[one.head] == "typename" && one.declarators.front().name == none);
    if (!is_type) continue;
    one.kind = Kind::name;
    const std::size_t name = one.head + (text_[one.head + 1] == "." ? 4 : 1);
    one.declarators.front().name = text_.is_name(name) ? name : none;
  }
  return found;
}

}  // namespace cukiln::detail
