#include "worker/host_code/reach.hpp"

#include "support/text.hpp"

#include <deque>
#include <set>

namespace cukiln::detail {
namespace {

/// Loops and structured bindings use the first seven without naming them, and the probes the rest.
constexpr std::string_view unnamed_uses =
    "begin end get type value tuple_size tuple_element const_reverse_iterator element_type extent "
    "fill value_type";

class Tracer {
public:
  Tracer(const Outline& outline, const ProgramNames& names, const Purpose& purpose,
         const std::vector<Fate>& at_least)
      : outline_(outline),
        text_(outline.text()),
        names_(names),
        purpose_(purpose),
        at_least_(at_least),
        reach_{std::vector(outline.all().size(), Fate::dropped),
               std::vector<std::uint8_t>(names.count())} {}

  Reach run() {
    for (const std::string_view name : split(unnamed_uses, ' '))
      use(names_.find(name), Reach::plain);
    for (const std::string& expression : purpose_.expressions) {
      for (const Token& token : tokenise(expression, false)) use(names_.find(token.text), any_use);
    }
    for (const Declaration& one : outline_.all()) {
      if (!is_root(one)) continue;
      // What is defined under a qualified name needs its first declaration.
      if (one.owner != none)
        use(names_.at(one.name()), names_.is_class(one.owner) ? Reach::member : Reach::plain);
      for (std::size_t outer = one.parent; outer != none; outer = outline_[outer].parent) {
        for (const Declarator& part : outline_[outer].declarators)
          use(names_.at(part.name), Reach::plain | Reach::qualifier);
        use(names_.at(outline_[outer].tag), Reach::plain);
      }
    }
    for (const std::size_t index : outline_.children(none)) offer(index);
    while (!ready_.empty()) {
      const Step step = ready_.back();
      ready_.pop_back();
      step.is_body ? keep_body(step.index) : keep(step.index);
    }
    spread_folding();
    return std::move(reach_);
  }

private:
  static constexpr unsigned any_use = Reach::plain | Reach::qualifier | Reach::inspected;

  struct Need {
    NameId name;
    unsigned use;
  };
  using Needs = std::vector<Need>;
  /// To keep a declaration, or its body, once nothing is missing.
  struct Step {
    std::size_t index;
    bool is_body = false;
    std::size_t missing = 0;
  };

  void use(NameId name, unsigned uses) {
    if (uses & Reach::plain) uses |= Reach::member;
    const unsigned news = uses & ~unsigned{reach_.uses[name]};
    if (news == 0) return;
    reach_.uses[name] |= static_cast<std::uint8_t>(news);
    for (auto [at, end] = waiting_.equal_range(name); at != end; ++at) {
      const auto [wanted, step] = at->second;
      if ((wanted & news) != 0 && --step->missing == 0) ready_.push_back(*step);
    }
  }

  void await(Step step, const Needs& needs) {
    Step& kept = steps_.emplace_back(step);
    for (const auto [name, wanted] : needs) {
      if ((reach_.uses[name] & wanted) != 0) continue;
      ++kept.missing;
      waiting_.emplace(name, std::pair(wanted, &kept));
    }
    if (kept.missing == 0) ready_.push_back(kept);
  }

  /// `x.name` or `p->name`, but not `... name` or a trailing return type.
  [[nodiscard]] bool follows_object(std::size_t at) const {
    if (text_[at - 1] == ".") return text_[at - 2] != ".";
    return text_[at - 1] == ">" && text_.spells(at - 2, "->") && text_.is_name(at - 3) &&
           !is_among(text_[at - 3].text, "const volatile noexcept mutable constexpr __device__");
  }

  /// The first two characters of an operator that starts there.
  [[nodiscard]] std::string marks_at(std::size_t at) const {
    std::string marks(text_[at].text);
    if (text_.run().is_joined(at) && contains("=<>&|+-", text_[at + 1].text))
      marks += text_[at + 1].text;
    return marks;
  }

  /// In an operand that is not evaluated, a conversion may lead to an operator of the host.
  void inspect_operators(std::size_t at) {
    if (text_.origin_of(at) != Origin::user) return;
    const auto [marks, is_new] = inspected_marks_.insert(marks_at(at));
    for (auto [one, end] = host_operators_.equal_range(*marks); is_new && one != end; ++one)
      await({one->second}, {});
  }

  /// `is_signature`: a call there may decide which template is chosen.
  void use_tokens(std::size_t begin, std::size_t end, bool is_signature = false) {
    std::size_t operand_end = 0;
    std::size_t namespaces_end = 0;
    for (std::size_t at = begin; at < end; ++at) {
      const NameId name = names_.at(at);
      if (at < operand_end && text_[at].kind == Token::Kind::mark) inspect_operators(at);
      if (name == 0) continue;
      const Token& next = text_[at + 1];
      const Token& before = text_[at - 1];
      if (name == namespace_) namespaces_end = outline_.grammar().until(at, "{");
      if (std::ranges::count(inspectors_, name) != 0)
        operand_end = std::max(operand_end, next == "(" ? text_.after(at + 1) : at + 6);
      const bool is_argument = (next == ">" || next == ",") &&
                               (before == "<" || (next == ">" && is_among(before.text, "& , ::")));
      unsigned uses =
          follows_object(at) && next != "::" && next != "<" ? Reach::member : Reach::plain;
      if (next == "::" || at < namespaces_end) uses |= Reach::qualifier;
      if (at < operand_end || is_argument || (is_signature && (next == "(" || next == "<")))
        uses |= Reach::inspected;
      use(name, uses);
    }
  }

  /// All but the names that it declares.
  void use_own(const Declaration& one, std::size_t begin, std::size_t end) {
    if (one.has(trait::imports) || (one.kind == Kind::name && text_[one.head] == "namespace"))
      return use_tokens(begin, end);
    const bool is_signature = one.has(trait::is_template | trait::specialisation);
    for (const Declarator& declarator : one.declarators) {
      if (declarator.name < begin || declarator.name >= end) continue;
      use_tokens(begin, declarator.name, is_signature);
      begin = declarator.name + 1;
    }
    use_tokens(begin, end, is_signature);
  }

  [[nodiscard]] bool is_root(const Declaration& one) const {
    if (one.has(trait::local) || !text_.is_for_nvcc(one.begin)) return false;
    if (!purpose_.makes_image) return text_[one.name()] == purpose_.entry && one.has(trait::global);
    if (one.has(trait::global)) return true;
    if (outline_.is_member(one) || !names_.is_marked(one)) return false;
    if (one.kind != Kind::function) return !one.has(trait::is_template);
    // A mistake in a function that is for the device alone is an error, whether it is used or not.
    const bool is_users = text_.origin_of(one.begin) == Origin::user;
    return (is_users && one.has(trait::device) && !one.has(trait::host)) ||
           (purpose_.is_relocatable &&
            !one.has(trait::is_template | trait::is_inline | trait::is_static | trait::constant));
  }

  [[nodiscard]] bool is_device_code(const Declaration& one) const {
    return one.has(trait::constant) || names_.is_marked(one) ||
           (!one.has(trait::host) &&
            (purpose_.has_no_host_code || text_.origin_of(one.begin) == Origin::stand_in));
  }

  /// Whether code can come to use it without naming it.
  [[nodiscard]] bool is_nameless(const Declaration& one) const {
    const bool is_method =
        outline_.is_member(one) || names_.is(one.owner, ProgramNames::names_class);
    return one.has(trait::is_operator) ||
           (one.kind == Kind::function && is_method &&
            (one.has(trait::untyped) || names_.is(one.name(), ProgramNames::names_virtual)));
  }

  [[nodiscard]] bool inherits_constructors(const Declaration& one) const {
    return one.has(trait::imports) &&
           (text_[one.name() - 2] == ">" || text_[one.name() - 2] == text_[one.name()].text);
  }

  void add_classes(const std::vector<std::size_t>& tokens, Needs& needs) const {
    for (const std::size_t token : tokens) needs.push_back({names_.at(token), Reach::member});
  }

  /// Sets out what it takes for a declaration to be kept, now that the one around it is.
  void offer(std::size_t index) {
    const Declaration& one = outline_[index];
    const bool is_member = outline_.is_member(one);
    if (at_least_[index] == Fate::dropped) return;
    if (one.kind == Kind::assertion && !is_member &&
        (text_.origin_of(one.begin) != Origin::user || !purpose_.makes_image))
      return;
    if (is_root(one) || one.kind == Kind::directive || one.kind == Kind::assertion ||
        outline_.is_data_member(one) ||
        (is_member && (one.kind == Kind::opaque || inherits_constructors(one) ||
                       (one.kind == Kind::variable && one.has(trait::device)) ||
                       (one.has(trait::is_friend) && one.kind == Kind::name))))
      return await({index}, {});
    if (one.kind == Kind::instantiation && one.key == none && !names_.is_marked(one)) return;

    Needs needs;
    if (one.kind == Kind::space) {
      for (const Declarator& part : one.declarators) {
        if (!names_.is(part.name, ProgramNames::names_inline_namespace))
          needs.push_back({names_.at(part.name), Reach::qualifier});
      }
      return await({index}, needs);
    }
    if (names_.is_class(one.owner)) needs.push_back({names_.at(one.owner), Reach::member});
    if (one.arguments != none && one.has(trait::specialisation))
      add_classes(names_.classes_in_arguments(one.arguments), needs);
    if (one.kind == Kind::function && (!is_member || one.has(trait::is_friend)) &&
        !names_.is(one.owner, ProgramNames::names_class)) {
      // A call that a conversion leads to a host function is an error under nvcc too, if it is
      // made.
      const bool is_host = !is_device_code(one);
      if (is_host && !one.has(trait::is_operator))
        await({index}, {{names_.at(one.name()), Reach::inspected}});
      if (is_host && one.has(trait::is_operator) && text_.origin_of(one.begin) == Origin::user) {
        const auto marks = host_operators_.emplace(marks_at(one.name() + 1), index);
        if (inspected_marks_.contains(marks->first)) await({index}, {});
      }
      if (is_host || one.has(trait::is_operator))
        add_classes(names_.classes_in_parameters(one, !is_host), needs);
    }
    offer_by_names(index, needs);
  }

  void offer_by_names(std::size_t index, Needs needs) {
    const Declaration& one = outline_[index];
    const unsigned wanted =
        outline_.is_member(one) || one.owner != none ? Reach::member : Reach::plain;
    const auto by_name = [&](std::size_t token) {
      if (names_.at(token) == 0) return;
      needs.push_back({names_.at(token), wanted});
      await({index}, needs);
      needs.pop_back();
    };
    if (one.has(trait::is_operator) && text_[one.name() + 1] == "\"\"" &&
        text_[one.name() + 2].text.starts_with('_'))
      return by_name(one.name() + 2);
    if (is_nameless(one)) return await({index}, needs);
    for (const Declarator& declarator : one.declarators) by_name(declarator.name);
    // `struct A* p;` may declare A too.
    if (one.kind != Kind::function) by_name(one.tag);
    for (std::size_t i = index + 1; one.kind == Kind::enumeration && i < one.next;
         i = outline_[i].next)
      by_name(outline_[i].name());
    for (std::size_t at = one.begin; one.kind == Kind::opaque && at < one.end; ++at) {
      if (text_[at] == "operator") await({index}, needs);
      by_name(at);
    }
    // The members of an anonymous union are variables.
    if (one.kind == Kind::record && one.tag == none && one.declarators.empty())
      await({index}, needs);
  }

  [[nodiscard]] bool keeps_value(const Declaration& one) const {
    bool is_const = one.has(trait::is_const) && !one.declarators.back().is_indirect;
    for (std::size_t at = one.begin; at < std::min(one.declarators.back().name, one.end); ++at) {
      is_const = is_const || names_.is(at, ProgramNames::names_const_type) ||
                 (text_[at] == "const" && at > one.declarators.front().begin);
    }
    return is_const || is_device_code(one) || outline_.is_member(one) || one.owner != none ||
           one.has(trait::is_template | trait::specialisation) || one.key != none ||
           names_.is(one.declarators.back().name, ProgramNames::names_class);
  }

  void keep(std::size_t index) {
    if (reach_.fates[index] != Fate::dropped) return;
    const Declaration& one = outline_[index];
    Fate& fate = reach_.fates[index] = at_least_[index];
    if (fate == Fate::hidden) return;
    if (one.kind == Kind::function && one.body != none) {
      fate = Fate::bodiless;
      use_own(one, one.begin, one.body);
      return offer_body(index);
    }
    if (one.kind == Kind::variable && !keeps_value(one)) {
      // As under nvcc, device code gets no host variable's value. It may ask for its type.
      fate = Fate::hidden;
      for (const Declarator& declarator : one.declarators)
        await({index, true}, {{names_.at(declarator.name), Reach::inspected}});
      return;
    }
    if (one.kind != Kind::space && one.kind != Kind::record)
      return use_own(one, one.begin, one.end);
    for (std::size_t at = one.begin; one.kind == Kind::space && at < one.body; ++at)
      use(names_.at(at), Reach::plain);
    use_own(one, one.begin, one.body);
    if (fate == Fate::whole) use_own(one, text_.after(one.body), one.end);
    for (const std::size_t child : outline_.children(index)) offer(child);
  }

  void offer_body(std::size_t index) {
    const Declaration& one = outline_[index];
    if (one.has(trait::global) && !purpose_.makes_image && !is_root(one)) return;
    // A table of virtual functions needs each body, and a device variable an empty constructor's.
    if (is_device_code(one) || one.body + 2 == one.end ||
        (is_nameless(one) && !one.has(trait::untyped | trait::is_operator)) ||
        one.has(trait::is_virtual)) {
      await({index, true}, {});
    } else if (one.has(trait::deduced)) {
      await({index, true}, one.has(trait::is_operator)
                               ? Needs()
                               : Needs{{names_.at(one.name()), Reach::inspected}});
    }
  }

  void keep_body(std::size_t index) {
    const Declaration& one = outline_[index];
    if (at_least_[index] > Fate::folded || reach_.fates[index] == at_least_[index]) return;
    reach_.fates[index] = at_least_[index];
    one.kind == Kind::function ? use_tokens(one.body, one.end) : use_own(one, one.begin, one.end);
  }

  /// A constexpr variable can only be computed from others, which come before it.
  void spread_folding() {
    std::unordered_set<NameId> wanted;
    for (std::size_t index = reach_.fates.size(); index-- > 0;) {
      const Declaration& one = outline_[index];
      Fate& fate = reach_.fates[index];
      const auto is_wanted = [&](const Declarator& it) {
        return wanted.contains(names_.at(it.name));
      };
      if (fate == Fate::whole && !wanted.empty() &&
          std::ranges::any_of(one.declarators, is_wanted) && foldable_const(outline_, one) != none)
        fate = Fate::folded;
      for (std::size_t at = one.begin; fate == Fate::folded && at < one.end; ++at)
        wanted.insert(names_.at(at));
    }
  }

  const Outline& outline_;
  const Preprocessed& text_;
  const ProgramNames& names_;
  const Purpose& purpose_;
  const std::vector<Fate>& at_least_;
  const NameId namespace_ = names_.find("namespace");
  const std::array<NameId, 6> inspectors_{names_.find("decltype"), names_.find("sizeof"),
                                          names_.find("alignof"),  names_.find("__alignof__"),
                                          names_.find("noexcept"), names_.find("requires")};
  Reach reach_;
  std::deque<Step> steps_;
  std::unordered_multimap<NameId, std::pair<unsigned, Step*>> waiting_;
  std::vector<Step> ready_;
  std::set<std::string> inspected_marks_;
  std::multimap<std::string, std::size_t> host_operators_;
};

}  // namespace

Reach find_reach(const Outline& outline, const ProgramNames& names, const Purpose& purpose,
                 const std::vector<Fate>& at_least) {
  return Tracer(outline, names, purpose, at_least).run();
}

std::size_t foldable_const(const Outline& outline, const Declaration& one) {
  if (one.kind != Kind::variable || outline.is_member(one) ||
      one.has(trait::constant | trait::device | trait::is_extern) ||
      std::ranges::any_of(one.declarators, [](const Declarator& declarator) {
        return declarator.is_indirect || declarator.value == none;
      }))
    return none;
  for (std::size_t at = one.head; at < one.declarators.front().begin;
       at = outline.grammar().step(at)) {
    if (outline.text()[at] == "const") return at;
  }
  return none;
}

}  // namespace cukiln::detail
