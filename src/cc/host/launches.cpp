#include "cc/host/launches.hpp"

#include "support/text.hpp"

namespace cukiln::detail {
namespace {

/// Where the postfix expression ends that starts at `at`, if it goes no further than `limit`.
std::size_t past_postfix(const Outline& outline, std::size_t at, std::size_t limit) {
  const Preprocessed& text = outline.text();
  const auto past_name = [&](std::size_t start) {
    // The grammar takes any '<' after a name for the start of its arguments.
    for (std::size_t i = start; i < limit; ++i) {
      if (text[i] == "::" || text[i] == "template") continue;
      if (!text.is_name(i)) return none;
      if (text[i + 1] == "<" && i + 1 != limit) i = outline.grammar().past_arguments(i + 1) - 1;
      if (i >= limit || text[i + 1] != "::") return i + 1;
    }
    return none;
  };
  if (is_among(text[at].text, "if while for switch constexpr else do return case co_return") ||
      (text[at] == "(" && is_among(text[at - 1].text, "if while for switch constexpr")))
    return none;
  at = text[at] == "(" ? text.after(at) : past_name(at);
  while (at < limit) {
    at = text[at] == "(" || text[at] == "[" ? text.after(at)
         : text[at] == "."                  ? past_name(at + 1)
         : text.spells(at, "->")            ? past_name(at + 2)
                                            : none;
  }
  return at;
}

}  // namespace

void rewrite_launches(const Outline& outline, Draft& draft) {
  const Preprocessed& text = outline.text();
  // For each open bracket, where the statement or expression within it has started.
  std::vector<std::size_t> starts{0};
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at].kind != Token::Kind::mark) continue;
    const char mark = text[at].text[0];
    if (mark == '(' || mark == '[' || mark == '{') starts.push_back(at + 1);
    if (mark == ')' || mark == ']' || mark == '}') starts.pop_back();
    if (mark == ';') starts.back() = at + 1;
    // nvcc also takes "<< <", which some editors make of it.
    if (!text.spells(at, "<<") || text[at + 2] != "<" || text[at - 1] == "operator" ||
        draft.is_dropped(at))
      continue;
    std::size_t callee = starts.back();
    while (callee < at && past_postfix(outline, callee, at) != at) callee = text.after(callee);
    std::size_t close = at + 3;
    const auto closes = [&] {
      return text[close] == ">" && text[close + 1] == ">" && text[close + 2] == ">" &&
             text[close + 3] == "(";
    };
    while (!contains(";)]}", text[close].text) && !closes()) close = text.after(close);
    if (callee >= at || !closes()) {
      draft.refuse(at, "a launch has the form kernel<<<grid, block>>>(arguments)");
      continue;
    }
    draft.insert_before(callee, fmt::format("(__cudaPushCallConfiguration({}) ? (void)0 : ",
                                            text.run(at + 3, close).spelling()));
    draft.drop(at, close + 3);
    draft.insert_after(text.after(close + 3) - 1, ")");
  }
}

std::string stub_body(const Outline& outline, const Declaration& kernel, Draft& draft) {
  const Preprocessed& text = outline.text();
  std::vector<std::string> types;
  std::vector<std::string> values;
  for (const Declaration& parameter : outline.parameters(kernel.parameters)) {
    if (parameter.kind == Kind::opaque) {
      draft.refuse(parameter.begin, "this parameter is not understood: give its type an alias");
      continue;
    }
    const Declarator& one = parameter.declarators.front();
    std::string name(text[one.name].text);
    if (one.name == none) {
      std::size_t at = one.begin;
      const auto nests = [&] { return text[at] == "(" && contains("*&", text[at + 1].text); };
      while (at < one.type_end() && (nests() || !contains("([)", text[at].text))) ++at;
      name = fmt::format("__cukiln_{}", types.size());
      draft.insert_before(at, ' ' + name);
    }
    const std::string_view more = one.is_pack ? "..." : "";
    types.push_back(fmt::format("decltype({}){}", name, more));
    values.push_back(name.append(more));
  }
  return fmt::format("{{ ::__cukiln::__stub<{}>({}); }}", join(types, ", "), join(values, ", "));
}

}  // namespace cukiln::detail
