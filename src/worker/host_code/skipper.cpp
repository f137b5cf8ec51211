#include "worker/host_code/skipper.hpp"

#include "support/text.hpp"
#include "worker/host_code/remedy.hpp"

#include <set>

namespace cukiln::detail {

std::string_view skipper_preamble() {
  // NVRTC refuses even the declaration of a __host__ function, and the word changes nothing for one
  // that is __device__ too. A hidden variable becomes a type, since a variable of an incomplete
  // type would still bind to a T&. Any other hidden name becomes a namespace.
  return "#undef __host__\n#define __host__\n"
         "struct __a_host_variable; namespace __needs_a_host_compiler {}\n"
         "template <int> struct __a_host_type; template <class _T> _T __a_host_value();\n";
}

Skipper::Skipper(const Outline& outline, Purpose purpose)
    : outline_(outline),
      text_(outline.text()),
      names_(outline),
      purpose_(std::move(purpose)),
      at_least_(outline.all().size(), Fate::whole),
      reach_(find_reach(outline, names_, purpose_, at_least_)) {}

std::vector<std::size_t> Skipper::names_of(const Declaration& one) const {
  std::vector<std::size_t> names;
  for (const Declarator& declarator : one.declarators) names.push_back(declarator.name);
  if (one.tag != none && (one.defines_type() || names.empty())) names.push_back(one.tag);
  if (one.kind == Kind::enumeration && !is_among(text_[one.key + 1].text, "class struct")) {
    for (const std::size_t child : outline_.children(outline_.index_of(one)))
      names.push_back(outline_[child].name());
  }
  return names;
}

void Skipper::hide(const Declaration& one, Draft& draft) const {
  const bool is_member = outline_.is_member(one);
  const bool is_variable =
      one.kind == Kind::variable && !one.has(trait::is_template | trait::specialisation);
  std::string text;
  for (const std::size_t at : names_of(one)) {
    const std::string_view name = text_[at].text;
    if (one.kind == Kind::function) {
      // It keeps a class from being an aggregate, as any constructor does.
      text += fmt::format(
          "{}{}(::__a_host_type<{}>*);",
          !is_member                ? "extern \"C++\" void "
          : one.has(trait::untyped) ? ""
                                    : "void ",
          name, outline_.index_of(one) - (is_member ? one.parent : outline_.index_of(one)));
    } else if (outline_.is_data_member(one)) {
      text += fmt::format("::__a_host_variable* {};", name);
    } else {
      text += is_variable ? fmt::format("typedef ::__a_host_variable {};", name)
                          : fmt::format("namespace {} = ::__needs_a_host_compiler;", name);
    }
  }
  draft.drop(one.begin, one.end);
  draft.replace(one.begin, std::move(text));
}

void Skipper::take_body(const Declaration& one, Draft& draft) const {
  if (one.kind == Kind::variable) {
    const Declarator& only = one.declarators.front();
    draft.drop(only.value, only.end);
    draft.replace(only.value,
                  fmt::format("= ::__a_host_value<decltype({})>()", text_[only.name].text));
  } else if (one.kind == Kind::record) {
    draft.drop(text_.after(one.body), one.end - 1);
    for (const Declarator& variable : one.declarators)
      draft.insert_after(
          one.end - 1, fmt::format(" typedef ::__a_host_variable {};", text_[variable.name].text));
  } else if (one.owner != none && !one.has(trait::specialisation | trait::global)) {
    // A definition outside its class cannot be turned into a declaration, and needs none.
    draft.drop(one.begin, one.end);
  } else {
    draft.drop(one.body, one.end);
    draft.replace(one.body, ";");
  }
}

void Skipper::apply(Draft& draft) const {
  for (std::size_t at = 0; at < text_.size(); ++at) {
    if (text_[at] == "<" && text_.spells(at, "<<<") && text_[at - 1] != "operator" &&
        !draft.is_dropped(at))
      draft.refuse(at, "device code cannot launch a kernel: launch it from the host");
  }
  for (std::size_t index = 0; index < outline_.all().size();) {
    const Declaration& one = outline_[index];
    const Fate fate = reach_.fates[index];
    if (fate == Fate::dropped) draft.drop(one.begin, one.end);
    if (fate == Fate::hidden) hide(one, draft);
    if (fate == Fate::bodiless) take_body(one, draft);
    if (fate == Fate::folded) draft.replace(foldable_const(outline_, one), "constexpr");
    // After `class`, NVRTC does not look for a qualified name in inline namespaces.
    if (fate == Fate::whole && one.kind == Kind::name && one.has(trait::is_friend) &&
        !one.has(trait::is_template) && one.key != none && one.owner != none)
      draft.replace(one.key, "typename");
    const bool has_members = one.kind == Kind::space || one.kind == Kind::record;
    index = has_members && fate < Fate::hidden ? index + 1 : one.next;
  }
}

/// A name that has become a namespace can have no other declaration in its scope.
void Skipper::hide_namesakes(const Declaration& one, const std::string& cause) {
  std::set<NameId> hidden;
  for (const std::size_t name : names_of(one)) hidden.insert(names_.at(name));
  const std::string scope = outline_.scope_of(one);
  const auto is_hidden = [&](std::size_t name) { return hidden.contains(names_.at(name)); };
  for (const Declaration& other : outline_.all()) {
    const std::size_t index = outline_.index_of(other);
    if (at_least_[index] >= Fate::hidden || other.kind == Kind::space || other.owner != none ||
        other.has(trait::global) || outline_.is_member(other) ||
        (!is_hidden(other.name()) && !is_hidden(other.tag)) || outline_.scope_of(other) != scope)
      continue;
    const bool declares_it = std::ranges::any_of(names_of(other), is_hidden);
    if (!declares_it) continue;
    at_least_[index] = other.kind == Kind::function || other.kind == Kind::instantiation
                           ? Fate::dropped
                           : Fate::hidden;
    causes_.emplace(index, cause);
  }
}

/// Those that are defined outside it go with a class. If a namesake's go too, it does not link.
void Skipper::drop_members(const Declaration& record) {
  for (const Declaration& other : outline_.all()) {
    if (other.owner != none && names_.at(other.owner) == names_.at(record.tag) &&
        !other.has(trait::specialisation) && !other.defines_type())
      at_least_[outline_.index_of(other)] = Fate::dropped;
  }
}

bool Skipper::mend(const std::vector<PlacedEntry>& errors) {
  bool mended = false;
  for (const auto& [entry, token, inner] : errors) {
    if (token == none) continue;
    const auto remedy = find_remedy(outline_, names_, reach_, token, entry.diagnostic.text);
    if (!remedy || remedy->fate <= at_least_[remedy->index]) continue;
    const Declaration& one = outline_[remedy->index];
    const std::string cause = cause_of(token) + std::string(entry.lines) + '\n';
    at_least_[remedy->index] = remedy->fate;
    causes_.insert_or_assign(remedy->index, cause);
    if (remedy->fate == Fate::hidden && one.kind != Kind::function && !outline_.is_member(one))
      hide_namesakes(one, cause);
    if (remedy->fate == Fate::hidden && one.kind == Kind::record) drop_members(one);
    mended = true;
  }
  if (mended) reach_ = find_reach(outline_, names_, purpose_, at_least_);
  return mended;
}

bool Skipper::is_skipped(std::size_t token) const {
  for (std::size_t index = outline_.around(token); index != none; index = outline_[index].parent) {
    const Declaration& one = outline_[index];
    if (one.has(trait::local) ||
        (one.parent != none && outline_[one.parent].kind == Kind::enumeration))
      continue;
    const Fate fate = reach_.fates[index];
    return fate >= Fate::hidden || (fate == Fate::bodiless && token >= one.body);
  }
  return false;
}

bool Skipper::is_noise(std::size_t token) const {
  for (std::size_t index = outline_.around(token); index != none; index = outline_[index].parent) {
    if (outline_[index].has(trait::device | trait::global)) return false;
  }
  return true;
}

std::string Skipper::cause_of(std::size_t token) const {
  while (text_[token - 1] == "::" && text_.is_name(token - 2)) token -= 2;
  for (;; token += 2) {
    std::string cause = why_hidden(token);
    if (!cause.empty() || text_[token + 1] != "::") return cause;
  }
}

std::string Skipper::why_hidden(std::size_t token) const {
  const NameId name = names_.at(token);
  for (const Declaration& one : outline_.all()) {
    const auto is_it = [&](std::size_t at) { return names_.at(at) == name; };
    if (name == 0 || fate_of(one) != Fate::hidden || std::ranges::none_of(names_of(one), is_it))
      continue;
    const auto cause = causes_.find(outline_.index_of(one));
    if (cause != causes_.end()) {
      return fmt::format("{}{}: note: so {} is left out as {}, and cannot be used\n", cause->second,
                         text_.place_of(one.begin), text_[token].text,
                         one.kind == Kind::variable ? "a host variable" : "host code");
    }
    return fmt::format("{}: note: {} is a host variable, which device code cannot use\n",
                       text_.place_of(one.begin), text_[token].text);
  }
  return {};
}

std::string Skipper::why_bodiless(std::string_view name) const {
  std::string why;
  for (const Declaration& one : outline_.all()) {
    if (one.kind != Kind::function || one.body == none || text_[one.name()] != name ||
        fate_of(one) != Fate::bodiless)
      continue;
    if (const auto cause = causes_.find(outline_.index_of(one)); cause != causes_.end())
      return "does not compile for the device:\n" + std::string(trim(cause->second));
    if (why.empty()) why = "is host code: mark it __device__ at " + text_.place_of(one.begin);
  }
  return why;
}

}  // namespace cukiln::detail
