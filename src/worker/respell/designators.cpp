// Before C++20, NVRTC lacks `{.b = 2}`, and to compile as C++20 would change what other lines mean.
// So the list becomes `{{}, 2}`. Its class need not be known: it is enough that all classes with
// those members agree on what to write.

#include "support/text.hpp"
#include "worker/respell/respell.hpp"

#include <utility>

namespace cukiln::detail {
namespace {

/// An element of an aggregate.
struct Field {
  /// An anonymous union has those of its members.
  std::vector<std::string_view> names;
  /// What a list must say to leave it as it is; nothing if that cannot be written.
  std::optional<std::string> filler = "{}";
};

struct Aggregate {
  const Outline* outline;
  const Declaration* declaration;
  std::vector<Field> fields;
  bool is_union = false;
};

struct Element {
  std::size_t begin;
  /// Empty unless it has a designator.
  std::string_view name;
  std::size_t end;
};

/// How to write a list for one class.
struct Plan {
  /// What stands before each element and after it. Empty if it cannot be written.
  std::vector<std::pair<std::string, std::string>> around{};
  /// It sets a later member of a union, which takes an assignment.
  bool assigns = false;

  auto operator<=>(const Plan&) const = default;
};

/// A default value can be repeated only if it has no name in it.
std::optional<std::string> filler_of(const Preprocessed& text, const Declarator& member) {
  if (member.value == none) return "{}";
  const TokenRun value = text.run(member.value + (text[member.value] == "=" ? 1 : 0), member.end);
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (value.is_name(at) && !is_among(value[at].text, "true false nullptr")) return std::nullopt;
  }
  return value.spelling();
}

std::optional<Aggregate> as_aggregate(const Outline& outline, const Declaration& one) {
  const Preprocessed& text = outline.text();
  Aggregate found{&outline, &one, {}, text[one.key] == "union"};
  for (std::size_t at = one.bases; at < one.body; at = outline.grammar().until(at + 1, ",{"))
    found.fields.emplace_back();
  for (const std::size_t child : outline.children(outline.index_of(one))) {
    const Declaration& member = outline[child];
    if (member.has(trait::untyped) && !member.has(trait::is_operator) &&
        text[member.name() - 1] != "~" && member.declarators.front().value == none)
      return std::nullopt;
    if (member.kind == Kind::opaque) found.fields.push_back({{}, std::nullopt});
    if (!outline.is_data_member(member)) continue;
    for (const Declarator& declarator : member.declarators) {
      if (declarator.name != none)
        found.fields.push_back({{text[declarator.name].text}, filler_of(text, declarator)});
    }
    if (!member.declarators.empty()) continue;
    Field& anonymous = found.fields.emplace_back();
    for (const Field& inner : as_aggregate(outline, member).value_or(Aggregate()).fields)
      anonymous.names.insert(anonymous.names.end(), inner.names.begin(), inner.names.end());
    anonymous.names.emplace_back();
  }
  return found;
}

bool is_named(const Aggregate& type, std::string_view name) {
  const Preprocessed& text = type.outline->text();
  const Declaration& one = *type.declaration;
  return text[one.tag] == name ||
         (one.has(trait::is_typedef) && text[one.declarators.front().name] == name);
}

class DesignatorRespeller {
public:
  DesignatorRespeller(const Outline& outline, Draft& draft)
      : outline_(outline), text_(outline.text()), draft_(draft) {}

  void run() {
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < text_.size(); ++at) {
      while (!open.empty() && text_.after(open.back()) <= at) open.pop_back();
      if (text_.after(at) != at + 1) open.push_back(at);
      if (!is_designator(at) || open.empty() || text_[open.back()] != "{") continue;
      if (text_.is_for_nvcc(at) && done_.insert(open.back()).second)
        respell(open.back(), open.size() > 1 ? open.end()[-2] : none);
    }
  }

private:
  [[nodiscard]] bool is_designator(std::size_t at) const {
    return text_[at] == "." && (text_[at - 1] == "{" || text_[at - 1] == ",") &&
           text_.is_name(at + 1);
  }

  const std::vector<Aggregate>& aggregates() {
    if (built_in_) return aggregates_;
    built_in_.emplace(text_.built_in(), [](std::string_view) { return Origin::toolkit; });
    for (const Outline* outline : {&std::as_const(*built_in_), &outline_}) {
      for (const Declaration& one : outline->all()) {
        if (one.kind != Kind::record) continue;
        if (auto found = as_aggregate(*outline, one)) aggregates_.push_back(std::move(*found));
      }
    }
    return aggregates_;
  }

  /// Nothing if the list cannot be one for that class.
  static std::optional<Plan> plan_for(const Aggregate& type, const std::vector<Element>& elements) {
    Plan plan;
    bool can_be_written = true;
    auto field = type.fields.begin();
    for (const Element& element : elements) {
      auto& [before, after] = plan.around.emplace_back();
      for (; !element.name.empty() && field != type.fields.end() &&
             std::ranges::count(field->names, element.name) == 0;
           ++field) {
        can_be_written = can_be_written && (field->filler || type.is_union);
        before += field->filler.value_or("") + ", ";
      }
      if (field == type.fields.end()) return std::nullopt;
      if (!element.name.empty() && field->names.size() > 1) {
        can_be_written = can_be_written && field->names.front() == element.name;
        before += '{';
        after = "}";
      }
      ++field;
    }
    if (type.is_union && !plan.around.front().first.empty()) return Plan{{{}}, true};
    return can_be_written ? plan : Plan();
  }

  /// The name of the type that is written before a list, as in `A{`, `A a{` or `A a = {`.
  [[nodiscard]] std::string_view written_type(std::size_t brace) const {
    std::size_t at = brace - (text_[brace - 1] == "=" ? 2 : 1);
    if (text_[at] == ">" && text_[at - 3] == "__ck_type") return text_[at - 1].text;
    if (text_.is_name(at) && text_.is_name(at - 1) && text_[at - 1] != "return" &&
        text_[at - 1] != "new")
      return text_[at - 1].text;
    return at + 1 == brace && text_.is_name(at) ? text_[at].text : "";
  }

  /// Whether it may mean a class of another name, as an alias or a template's parameter does.
  [[nodiscard]] bool is_alias(std::string_view name) const {
    for (std::size_t at = 1; at < text_.size(); ++at) {
      if (text_[at] != name || text_[at - 1] == name || text_[at - 1] == "}") continue;
      const bool has_key = is_among(text_[at - 1].text, "class struct union typename ...");
      if (text_[at - 1] == "using" ||
          (has_key ? is_among(text_[at + 1].text, ", > =") : text_[at + 1] == ";"))
        return true;
    }
    return std::ranges::any_of(outline_.all(), [&](const Declaration& one) {
      return one.has(trait::is_typedef) && !one.defines_type() && text_[one.tag] != name &&
             std::ranges::any_of(one.declarators,
                                 [&](const Declarator& it) { return text_[it.name] == name; });
    });
  }

  /// Without its designators, a list that is an argument might suit another overload.
  [[nodiscard]] bool may_choose_overload(std::size_t brace, std::size_t outer) const {
    if (text_[outer] != "(" || (text_[brace - 1] != "(" && text_[brace - 1] != ",")) return false;
    std::set<std::string> lists;
    for (const Declaration& one : outline_.all()) {
      if (one.kind == Kind::function && one.parameters != none &&
          text_[one.name()] == text_[outer - 1].text)
        lists.insert(text_.run(one.parameters, text_.after(one.parameters)).spelling());
    }
    return lists.size() > 1 || !text_.is_name(outer - 1);
  }

  void respell(std::size_t brace, std::size_t outer) {
    const std::size_t close = text_.after(brace) - 1;
    std::vector<Element> elements;
    for (std::size_t at = brace + 1; at < close; at = elements.back().end + 1) {
      elements.push_back(
          {at, is_designator(at) ? text_[at + 1].text : "", outline_.grammar().until(at, ",")});
    }
    std::vector<std::pair<const Aggregate*, Plan>> fitting;
    for (const Aggregate& type : aggregates()) {
      if (auto plan = plan_for(type, elements)) fitting.emplace_back(&type, std::move(*plan));
    }
    const std::string_view name = written_type(brace);
    const auto is_other = [&](const auto& one) { return !is_named(*one.first, name); };
    if (!name.empty() && !is_alias(name) && !std::ranges::all_of(fitting, is_other))
      std::erase_if(fitting, is_other);
    const auto agrees = [&](const auto& one) { return one.second == fitting.front().second; };
    const Declaration* only = fitting.size() == 1 && fitting.front().first->outline == &outline_
                                  ? fitting.front().first->declaration
                                  : nullptr;
    const bool can_be_named =
        only && only->tag != none && !only->has(trait::local) && !outline_.is_generic(*only);
    const bool needs_name = may_choose_overload(brace, outer);
    // An assignment is no constant, as the value of a variable outside a function must be.
    const std::size_t owner = outline_.around(brace);
    const bool is_static = owner != none && outline_[owner].kind != Kind::function;
    if (fitting.empty() || !std::ranges::all_of(fitting, agrees) ||
        (fitting.front().second.assigns && is_static) || fitting.front().second.around.empty() ||
        (needs_name && !can_be_named)) {
      return draft_.refuse(brace,
                           "these designators cannot be matched to their members before C++20: "
                           "name the class before the brace, or pass -std=c++20");
    }
    if (needs_name) draft_.insert_before(brace, " ::" + outline_.full_name(*only, only->tag));
    write(fitting.front().second, elements, brace, needs_name);
  }

  void write(const Plan& plan, const std::vector<Element>& elements, std::size_t brace,
             bool is_typed) {
    for (std::size_t i = 0; i < elements.size() && i < plan.around.size(); ++i) {
      const auto& [begin, name, end] = elements[i];
      if (name.empty()) continue;
      draft_.drop(begin, begin + (text_[begin + 2] == "=" ? 3 : 2));
      draft_.replace(begin, plan.assigns ? fmt::format("__u.{} =", name) : plan.around[i].first);
      if (!plan.around[i].second.empty()) draft_.insert_after(end - 1, plan.around[i].second);
    }
    if (!plan.assigns) return;
    const bool follows_name = is_typed || text_[brace - 1] == ">" ||
                              (text_.is_name(brace - 1) && text_[brace - 1] != "return");
    const std::size_t close = text_.after(brace) - 1;
    draft_.drop(elements.front().end, close);
    draft_.replace(brace,
                   fmt::format("{}::__ck_union([&](auto& __u) {{", follows_name ? "(" : " "));
    draft_.replace(close, follows_name ? "; }))" : "; })");
  }

  const Outline& outline_;
  const Preprocessed& text_;
  Draft& draft_;
  std::optional<Outline> built_in_;
  std::vector<Aggregate> aggregates_;
  std::set<std::size_t> done_;
};

}  // namespace

void respell_designators(const Outline& outline, Draft& draft) {
  DesignatorRespeller(outline, draft).run();
}

}  // namespace cukiln::detail
