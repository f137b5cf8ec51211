#include "worker/source/reader.hpp"

#include "support/text.hpp"

#include <unordered_map>

namespace cukiln::detail {
namespace {

/// In the table below, beside the traits.
constexpr unsigned names_type = 1U << 30;
constexpr unsigned is_keyword = 1U << 31;

unsigned meaning_of(std::string_view word) {
  static const auto table = [] {
    std::unordered_map<std::string_view, unsigned> made;
    const auto give = [&](unsigned meaning, std::string_view words) {
      for (const std::string_view one : split(words, ' ')) made[one] = meaning | is_keyword;
    };
    give(names_type,
         "void bool char wchar_t char8_t char16_t char32_t short int long signed unsigned float "
         "double __int128 _Complex");
    give(names_type | trait::deduced, "auto");
    give(0,
         "volatile __volatile__ constinit explicit mutable thread_local __thread typename register "
         "__restrict __restrict__ __extension__");
    give(trait::constant, "constexpr consteval");
    give(trait::is_const, "const");
    give(trait::is_static, "static");
    give(trait::is_extern, "extern");
    give(trait::is_inline, "inline __inline __inline__");
    give(trait::is_friend, "friend");
    give(trait::is_virtual, "virtual");
    give(trait::is_typedef, "typedef");
    return made;
  }();
  const auto found = table.find(word);
  return found == table.end() ? 0 : found->second;
}

class Reader {
public:
  Reader(const Preprocessed& text, const Grammar& grammar, std::size_t begin, Setting setting)
      : text_(text),
        grammar_(grammar),
        is_parameter_(setting != Setting::statement),
        ends_(setting == Setting::template_parameter ? ",>" : ","),
        at_(begin) {
    found_.begin = begin;
  }

  Declaration run() {
    if (!template_heads() || !(special() || (specifiers() && declarators()))) give_up();
    if (instantiates_ && found_.kind != Kind::opaque) found_.kind = Kind::instantiation;
    found_.end = std::max(std::min(at_, text_.size()), found_.begin + 1);
    return std::move(found_);
  }

private:
  [[nodiscard]] const Token& here() const { return text_[at_]; }
  bool take(std::string_view word) { return here() == word && ++at_ != 0; }
  void attributes() { at_ = grammar_.past_attributes(at_, found_.traits); }
  bool end_as(Kind kind) {
    found_.kind = kind;
    at_ = grammar_.until(at_, "");
    return take(";");
  }

  /// It then reaches to the first ';', or to the end of the first braces that none follows.
  void give_up() {
    found_ = {.traits = found_.traits & trait::is_template, .begin = found_.begin};
    at_ = found_.head = found_.begin;
    if (is_parameter_) {
      at_ = grammar_.until(at_, ends_);
      return;
    }
    while (at_ < text_.size() && !contains(";)]}{", here().text)) {
      const std::size_t start = at_;
      attributes();
      if (at_ == start) at_ = text_.after(at_);
    }
    if (here() == "{") at_ = text_.after(at_);
    take(";");
  }

  bool template_heads() {
    if (here() == "extern" && text_[at_ + 1] == "template") ++at_;
    while (take("template")) {
      instantiates_ = here() != "<";
      if (instantiates_) break;
      found_.traits |= text_[at_ + 1] == ">" ? trait::specialisation : trait::is_template;
      at_ = grammar_.past_arguments(at_);
      if (take("requires")) at_ = grammar_.past_constraint(at_);
      if (at_ == none) return false;
    }
    found_.head = at_;
    return true;
  }

  void declare_name(std::size_t name) {
    found_.declarators.push_back({.begin = name, .name = name, .end = name + 1});
  }

  /// Those that start with a word of their own. False if it is none of them.
  bool special() {
    if (is_parameter_) return false;
    attributes();
    if (here() == "extern" && text_[at_ + 1].kind == Token::Kind::literal && text_[at_ + 2] == "{")
      return at_ += 2, block();
    if (here() == "inline" && text_[at_ + 1] == "namespace") {
      found_.traits |= trait::is_inline;
      ++at_;
    }
    if (take("namespace")) return space();
    if (take("static_assert")) return end_as(Kind::assertion);
    if (take("concept")) return declare_name(at_), end_as(Kind::name);
    if (!take("using")) return false;
    if (here() == "namespace" || here() == "enum") return end_as(Kind::directive);
    if (text_[grammar_.past_attributes(at_ + 1, found_.traits)] == "=" && here() != "operator") {
      found_.traits |= trait::is_typedef;
      return declare_name(at_), end_as(Kind::name);
    }
    found_.traits |= trait::imports;
    do {
      take("typename");
      const Grammar::Name name = grammar_.name_at(at_);
      if (name.last == none) return false;
      if (text_[name.last] == "operator") found_.traits |= trait::is_operator;
      declare_name(name.last);
      at_ = grammar_.until(name.end, ",");
    } while (take(","));
    return end_as(Kind::name);
  }

  bool space() {
    for (attributes(); text_.is_name(at_) || here() == "::"; attributes()) {
      if (here() != "::" && here() != "inline") declare_name(at_);
      ++at_;
    }
    return here() == "=" ? end_as(Kind::name) : here() == "{" && block();
  }

  bool block() {
    found_.kind = Kind::space;
    found_.body = std::exchange(at_, text_.after(at_));
    return true;
  }

  /// Whether the bracket holds a declarator, as in `T (*f)(int)`, and not parameters.
  [[nodiscard]] bool nests_declarator(std::size_t open) const {
    const Grammar::Name name = grammar_.name_at(open + 1);
    return text_[open + 1] == "*" || text_[open + 1] == "&" ||
           (text_[name.end] == "*" && text_[name.end - 1] == "::") ||
           (text_[name.end] == ")" && contains("([", text_[name.end + 1].text));
  }

  bool specifiers() {
    for (attributes();; attributes()) {
      const unsigned meaning = text_.is_name(at_) ? meaning_of(here().text) : 0;
      if (meaning != 0) {
        found_.traits |= meaning & ~(is_keyword | names_type);
        is_typed_ = is_typed_ || (meaning & names_type) != 0;
        const bool goes_on = (here() == "extern" && text_[at_ + 1].kind == Token::Kind::literal) ||
                             (here() == "explicit" && text_[at_ + 1] == "(");
        at_ = goes_on ? text_.after(at_ + 1) : at_ + 1;
      } else if (is_typed_ || (!text_.is_name(at_) && here() != "::")) {
        return true;
      } else if (is_among(here().text, "struct class union enum")) {
        if (!type_with_key()) return false;
      } else if (is_among(here().text, "__typeof__ __underlying_type typeof")) {
        at_ = text_.after(at_ + 1);
        is_typed_ = true;
      } else {
        const Grammar::Name name = grammar_.name_at(at_);
        if (name.last == none) return false;
        if (here() == "decltype" && text_[at_ + 2] == "auto") found_.traits |= trait::deduced;
        if (!is_parameter_ && (name.is_destructor || text_[name.last] == "operator" ||
                               (text_[name.end] == "(" && !nests_declarator(name.end))))
          return true;
        at_ = name.end;
        is_typed_ = true;
      }
    }
  }

  void take_qualifiers(const Grammar::Name& name) {
    found_.owner = name.owner;
    found_.arguments = name.arguments;
    if (name.arguments != none && found_.has(trait::is_template) && !found_.has(trait::is_friend))
      found_.traits |= trait::specialisation;
  }

  bool type_with_key() {
    found_.key = at_++;
    const bool is_enum = text_[found_.key] == "enum";
    if (is_enum && !take("class")) take("struct");
    attributes();
    const Grammar::Name name = grammar_.name_at(at_);
    if (name.end == none) return false;
    found_.tag = name.last;
    at_ = name.end;
    is_typed_ = true;
    if (here() == "final" && contains(":{", text_[at_ + 1].text)) ++at_;
    if (here() == ":") {
      found_.bases = at_;
      at_ = grammar_.until(at_, "{");
    }
    if (here() == "{" || here() == ";") take_qualifiers(name);
    if (here() != "{") return true;
    found_.kind = is_enum ? Kind::enumeration : Kind::record;
    found_.body = std::exchange(at_, text_.after(at_));
    return true;
  }

  bool declarators() {
    if (!is_parameter_ && take(";")) {
      if (!found_.defines_type()) found_.kind = Kind::name;
      return found_.key != none || found_.has(trait::is_friend);
    }
    bool are_functions = true;
    do {
      Declarator& one = found_.declarators.emplace_back(Declarator{.begin = at_});
      std::size_t parameters = none;
      if (!declarator(one, parameters, 0) || (one.name == none && !is_parameter_ && here() != ":"))
        return false;
      are_functions = are_functions && parameters != none;
      if (found_.declarators.size() == 1 && !found_.defines_type()) found_.parameters = parameters;
      const bool opens_body = here() == "{" || here() == ":" || here() == "try";
      if (parameters != none && opens_body) return one.end = at_, function_body();
      if (here() == ":") one.width = std::exchange(at_, grammar_.until(at_, ",={"));
      if (here() == "=" || here() == "{" || here() == "(")
        one.value = std::exchange(at_, grammar_.until(at_, ends_));
      one.end = at_;
    } while (!is_parameter_ && take(","));
    if (!found_.defines_type()) {
      found_.kind = found_.has(trait::is_typedef) ? Kind::name
                    : are_functions               ? Kind::function
                                                  : Kind::variable;
    }
    if (is_parameter_) return here() == "," || here() == ")" || here() == ">";
    return (is_typed_ || are_functions) && take(";");
  }

  /// `parameters` is set if the name is that of a function.
  bool declarator(Declarator& one, std::size_t& parameters, int depth) {
    constexpr int deepest = 16;
    bool is_indirect = false;
    Grammar::Name name;
    for (attributes();; attributes()) {
      if (here() == "*" || here() == "&" || here() == "." || meaning_of(here().text) != 0) {
        is_indirect = is_indirect || here() == "*" || here() == "&";
        one.is_pack = one.is_pack || here() == ".";
        ++at_;
        continue;
      }
      name = grammar_.name_at(at_);
      if (name.end == none) return false;
      at_ = name.end;
      if (name.last == none || text_[at_ - 1] != "::") break;
    }
    // Whether parameters that follow would be the name's own.
    bool is_bare = true;
    if (name.last != none) {
      one.name = name.last;
      if (found_.declarators.size() == 1 && !found_.defines_type()) take_qualifiers(name);
      if (text_[name.last] == "operator") found_.traits |= trait::is_operator;
      if (!is_typed_) found_.traits |= trait::untyped;
    } else if (here() == "(" && (!is_parameter_ || nests_declarator(at_))) {
      ++at_;
      if (depth == deepest || !declarator(one, parameters, depth + 1) || !take(")")) return false;
      is_bare = !one.is_indirect && parameters == none;
    }
    const bool is_array = here() == "[" && is_bare;
    one.is_indirect = one.is_indirect || is_indirect;
    return suffixes(is_bare && !is_array && !is_parameter_ ? &parameters : nullptr);
  }

  /// As in `Box box(1, 2)`.
  [[nodiscard]] bool holds_values(std::size_t open) const {
    const Token& first = text_[open + 1];
    return first.kind == Token::Kind::number || first.kind == Token::Kind::literal ||
           is_among(first.text, "& - { ! ( * sizeof true false nullptr new");
  }

  bool suffixes(std::size_t* parameters) {
    for (attributes();; attributes()) {
      if (here() == "(" && holds_values(at_)) return true;
      if (here() == "(" && parameters) *std::exchange(parameters, nullptr) = at_;
      if (here() == "(" || here() == "[") {
        at_ = text_.after(at_);
      } else if (is_among(here().text, "noexcept throw asm __asm__")) {
        at_ = text_[at_ + 1] == "(" ? text_.after(at_ + 1) : at_ + 1;
      } else if (take("override") || take("final")) {
        found_.traits |= trait::is_virtual;
      } else if (take("requires")) {
        at_ = grammar_.past_constraint(at_);
      } else if (text_.spells(at_, "->")) {
        result_type();
      } else if (here() == "&" || meaning_of(here().text) != 0) {
        ++at_;
      } else {
        return at_ != none;
      }
    }
  }

  void result_type() {
    at_ += 2;
    if (here() != "auto" && (here() != "decltype" || text_[at_ + 2] != "auto"))
      found_.traits &= ~trait::deduced;
    while (!contains(";)]}{=,", here().text) &&
           !is_among(here().text, "override final requires try"))
      at_ = grammar_.step(at_);
  }

  bool function_body() {
    found_.kind = Kind::function;
    found_.body = at_;
    take("try");
    while (take(":") || take(",")) {
      at_ = text_.after(grammar_.name_at(at_).end);
      if (at_ <= found_.body) return false;
      while (take(".")) {
      }
    }
    if (here() != "{") return false;
    for (at_ = text_.after(at_); take("catch");) at_ = text_.after(text_.after(at_));
    return found_.key == none || found_.tag != none;
  }

  const Preprocessed& text_;
  const Grammar& grammar_;
  const bool is_parameter_;
  /// The marks that end an initial value.
  const std::string_view ends_;
  std::size_t at_;
  Declaration found_;
  bool is_typed_ = false;
  bool instantiates_ = false;
};

}  // namespace

Declaration read_declaration(const Preprocessed& text, const Grammar& grammar, std::size_t at,
                             Setting setting) {
  return Reader(text, grammar, at, setting).run();
}

}  // namespace cukiln::detail
