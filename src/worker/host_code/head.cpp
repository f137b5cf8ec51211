#include "worker/host_code/head.hpp"

#include "support/text.hpp"

#include <unordered_map>

namespace cukiln::detail {
namespace {

enum class Word { name, type, specifier, record };

Word classify(std::string_view text) {
  static const auto table = [] {
    std::unordered_map<std::string_view, Word> made;
    const auto give = [&](Word word, std::string_view words) {
      for (const std::string_view one : split(words, ' ')) made[one] = word;
    };
    give(Word::type,
         "void bool char wchar_t char8_t char16_t char32_t short int long signed unsigned float "
         "double auto decltype typeof __typeof__ __int128");
    give(
        Word::specifier,
        "const volatile static extern inline constexpr consteval constinit virtual explicit friend "
        "mutable thread_local typename typedef using namespace concept template noexcept throw "
        "alignas requires override final asm __asm __restrict __declspec __inline __thread");
    give(Word::record, "struct class union enum");
    return made;
  }();
  if (const auto found = table.find(text); found != table.end()) return found->second;
  return text.starts_with("__") && text.ends_with("__") ? Word::specifier : Word::name;
}

class Reader {
public:
  Reader(const Layout& layout, const Macros& macros, std::size_t begin, std::size_t limit)
      : layout_(layout), macros_(macros), limit_(limit), at_(begin) {
    found_.begin = begin;
  }

  Head run(bool is_member) {
    while (at_ < limit_ && step()) {
    }
    found_.end = std::min(at_, limit_);
    found_.body = std::min(body_, found_.end);
    found_.kind = kind(is_member);
    if (has_const_ && found_.names.size() > 1) found_.is_const = true;
    if (found_.kind == Kind::record && !only_names_ && found_.names.back() + 2 == found_.end &&
        found_.names.back() == layout_.after(members_))
      found_.body = found_.names.back();
    return {found_, members_};
  }

private:
  [[nodiscard]] std::string_view text(std::size_t at) const {
    return at < limit_ ? layout_.items[at].text : "";
  }
  [[nodiscard]] bool is_word(std::size_t at, Word word) const {
    return at < limit_ && layout_.items[at].kind == Token::Kind::name && classify(text(at)) == word;
  }
  [[nodiscard]] std::size_t next(std::size_t at) const {
    for (at = layout_.after(at); at < limit_ && layout_.items[at].twin;) ++at;
    return at;
  }

  /// Moves past one item or bracket. False at the end of the declaration.
  bool step() {
    const std::size_t here = std::exchange(at_, next(at_));
    const std::string_view token = text(here);
    bool more = token != ";";
    if (layout_.items[here].kind == Token::Kind::name && layout_.items[here].close != here) {
      understood_ = more = false;  // a macro that opens a block
    } else if (token == "{") {
      more = brace(here);
    } else if (body_ != none) {
      // among member initialisers
    } else if (in_initialiser_) {
      // The comma may be a template's. That gives a name too many, which must not be declared.
      if (token == "<") compares_ = true;
      if (token == ",") in_initialiser_ = false;
      if (token == "," && compares_) found_.indivisible = true;
    } else if (token == "<" || token == ">" || angles_ > 0) {
      angle(here);
    } else if (layout_.items[here].kind == Token::Kind::name) {
      word(here);
    } else {
      mark(here);
    }
    before_ = std::exchange(last_, here);
    return more;
  }

  /// Part of "<=", ">=" or "<<".
  [[nodiscard]] bool is_operator_part(std::size_t here) const {
    const auto joined = [&](std::size_t at, std::string_view to) {
      return text(at + 1) == to && text(at).data() + 1 == text(at + 1).data();
    };
    return joined(here, "=") ||
           (text(here) == "<" &&
            (joined(here, "<") || (text(here - 1) == "<" && joined(here - 1, "<"))));
  }

  void angle(std::size_t here) {
    if (is_operator_part(here)) return;
    if (text(here) == "<" && angles_++ == 0) {
      templated_ = last_ != none && is_word(last_, Word::name) ? last_ : none;
      if (text(last_) == "template" && text(at_) == ">") found_.is_specialisation = true;
    }
    if (text(here) != ">" || text(last_) == "-" || angles_ == 0 || --angles_ > 0) return;
    if (templated_ == none || declarator_ || in_bases_) return;
    const std::string_view after = text(at_);
    if (after == "(" || after == "{" || after == ":" || after == ";" || after == "=" ||
        after == "final") {
      found_.is_specialisation = found_.is_template;
      declare(templated_);
    } else if (after == "::") {
      owner_ = text(templated_);
    } else {
      typed_ = true;
    }
  }

  void declare(std::size_t name) {
    found_.names.push_back(name);
    if (found_.names.size() > 1) return;
    const std::size_t joint = name - (name > 0 && text(name - 1) == "~" ? 2 : 1);
    if (name > found_.begin && text(joint) == "::") found_.owner = owner_;
    has_type_ = typed_;
  }

  void word(std::size_t here) {
    const std::string_view token = text(here);
    if (token == "operator") return operator_name(here);
    if (token == "template") (text(at_) == "<" ? found_.is_template : instantiates_) = true;
    if (token == "try" && declarator_) body_ = here;
    if (token == "static_assert" || (token == "namespace" && text(last_) == "using"))
      nameless_ = true;
    if (token == "typedef" || token == "using" || token == "namespace" || token == "concept")
      only_names_ = true;
    if (token == "const" || token == "constexpr") found_.is_const = has_const_ = true;
    if (token == "requires") ++requires_;
    if (is_word(here, Word::record) && key_ == none && !declarator_) key_ = here;
    if (is_word(here, Word::type)) typed_ = true;
    if (!is_word(here, Word::name) || in_bases_) return;

    // What follows an attribute tells what its name is. So does the end of an #if branch.
    const std::string_view after = text(at_);
    const bool ends_name = after.size() == 1 && contains(";,=[{(:", after);
    const bool before_attribute = after == "__attribute__" || after == "alignas" ||
                                  after == "asm" || after == "__asm__" || after == "final" ||
                                  (typed_ && is_word(at_, Word::specifier)) ||
                                  (typed_ && macros_.find(after));
    const bool branches = at_ < limit_ && layout_.items[at_].branch != layout_.items[here].branch;
    if (after == "::") {
      owner_ = token;
    } else if (ends_name || before_attribute || branches || (key_ != none && members_ == none)) {
      if (!declarator_ || after == "(" || text(last_) == "," || text(before_) == ",") declare(here);
      typed_ = true;
    } else if (after != "<") {
      typed_ = true;
    }
  }

  void operator_name(std::size_t here) {
    if (text(last_) == "::") found_.owner = owner_;
    found_.is_operator = declarator_ = has_type_ = true;
    if (text(at_) == "(") at_ = next(at_);
    while (at_ < limit_ && text(at_) != "(" && text(at_) != ";" && text(at_) != "{")
      at_ = next(at_);
    if (text(at_) == "(") here = std::exchange(at_, next(at_));
    parameters_ = here;
  }

  void mark(std::size_t here) {
    const std::string_view token = text(here);
    if (token == "=") in_initialiser_ = initialised_ = true;
    if (token == "(" && text(last_) == "," && text(here + 1) != "*") understood_ = false;
    if (token == "*" && !declarator_) found_.is_const = false;
    if (token == ":" && key_ != none && !declarator_) in_bases_ = true;
    if (token == ":" && declarator_) body_ = here;
    if (token != "(" || in_bases_ || last_ == none) return;

    const std::string_view first = text(here + 1);
    const bool after_name = is_word(last_, Word::name) || text(last_) == ">";
    if (!declarator_ && (first == "*" || first == "&")) {
      // int (*f)(int), or Foo f(&x), which declares the name before it.
      for (std::size_t i = here + 1; i < layout_.items[here].close; ++i) {
        if (is_word(i, Word::name)) found_.names.push_back(i);
        if (text(i) == "(") understood_ = false;
      }
      has_type_ = typed_;
      found_.is_const = true;  // which leaves it as it is
    } else if (after_name && (key_ == none || before_ != key_)) {
      if (!declarator_) parameters_ = here;
      declarator_ = true;
    } else if (text(last_) == ")" || is_word(last_, Word::type) || text(last_) == "*") {
      // int (x), but not decltype(x)
      understood_ =
          understood_ && (contains(text(last_), "type") || declarator_ || !found_.names.empty());
    }
  }

  bool brace(std::size_t here) {
    const bool initialises_member =
        body_ != none && text(body_) == ":" && (is_word(last_, Word::name) || text(last_) == ">");
    const bool requirement =
        requires_ > 1 && (text(last_) == "requires" || text(before_) == "requires");
    if (in_initialiser_ || initialises_member || requirement) return true;
    if (angles_ > 0) understood_ = false;
    if (declarator_ || angles_ > 0) {
      body_ = std::min(body_, here);
      while (text(at_) == "catch" && text(next(at_)) == "(" && text(next(next(at_))) == "{")
        at_ = next(next(next(at_)));
      const auto branch = [&](std::size_t at) { return layout_.items[at].branch; };
      for (; body_ == here && branch(here) > branch(found_.begin) && text(at_) == "{" &&
             branch(at_) > branch(at_ - 1);
           at_ = next(at_))
        found_.has_twin_bodies = true;
      return false;
    }
    if (key_ != none && members_ == none) {
      members_ = here;
      in_bases_ = false;
      has_type_ = typed_ = true;
      return true;
    }
    initialised_ = true;
    if (text(at_) == ";" || text(at_) == ",") return true;
    return understood_ = false;
  }

  void add_enumerators() {
    for (std::size_t i = members_ + 1; i < layout_.items[members_].close; ++i) {
      if (is_word(i, Word::name)) found_.names.push_back(i);
      if (layout_.items[i].traits & trait::declares && macros_.find(text(i))) understood_ = false;
    }
    members_ = none;
    only_names_ = true;
  }

  Kind kind(bool is_member) {
    if (members_ != none && text(key_) == "enum") add_enumerators();
    for (const std::size_t name : found_.names) {
      // It may stand for any name. Between `struct` and the name, it is an attribute.
      const bool attribute = members_ != none && name < members_ && is_word(next(name), Word::name);
      if (macros_.find(text(name)) && !attribute) understood_ = false;
    }
    if (nameless_) return Kind::nameless;
    if (!understood_) return Kind::opaque;
    if (found_.is_operator && members_ == none && !instantiates_ && !only_names_)
      return Kind::function;
    if (found_.names.empty()) return Kind::opaque;
    if (members_ != none) return Kind::record;
    if (instantiates_) return Kind::instantiation;
    if (only_names_ || (key_ != none && found_.names.size() == 1 && !declarator_ && !initialised_))
      return Kind::name;
    const bool constructs =
        is_member || (!found_.names.empty() && found_.owner == text(found_.names[0]));
    if (!has_type_ && !constructs && key_ == none && found_.names.size() < 2) return Kind::opaque;
    const bool has_values = parameters_ != none && parameters_ + 1 < limit_ &&
                            (layout_.items[parameters_ + 1].kind == Token::Kind::number ||
                             layout_.items[parameters_ + 1].kind == Token::Kind::literal);
    return declarator_ && !has_values ? Kind::function : Kind::variable;
  }

  const Layout& layout_;
  const Macros& macros_;
  const std::size_t limit_;
  std::size_t at_;
  /// The two items before the one in hand.
  std::size_t last_ = none;
  std::size_t before_ = none;

  Declaration found_;
  std::size_t body_ = none;
  std::size_t members_ = none;
  std::size_t parameters_ = none;
  /// `struct`, `class`, `union` or `enum`.
  std::size_t key_ = none;
  /// The name before the open '<'.
  std::size_t templated_ = none;
  std::string_view owner_;
  int angles_ = 0;
  int requires_ = 0;
  bool understood_ = true;
  /// A type has been seen; and one stood before the first name.
  bool typed_ = false;
  bool has_type_ = false;
  /// A function's parameters have been seen.
  bool declarator_ = false;
  bool in_initialiser_ = false;
  bool initialised_ = false;
  /// An initialiser has a '<'.
  bool compares_ = false;
  bool has_const_ = false;
  bool in_bases_ = false;
  bool instantiates_ = false;
  bool only_names_ = false;
  bool nameless_ = false;
};

}  // namespace

Head read_declaration(const Layout& layout, const Macros& macros, std::size_t begin,
                      std::size_t limit, bool is_member) {
  return Reader(layout, macros, begin, limit).run(is_member);
}

}  // namespace cukiln::detail
