#include "support/text.hpp"
#include "worker/respell/respell.hpp"

namespace cukiln::detail {
namespace {

/// Only as far as it takes to find the last of several.
std::size_t past_statement(const Outline& outline, std::size_t at) {
  const Preprocessed& text = outline.text();
  while (is_among(text[at].text, "if for while switch do else constexpr") && text.is_name(at))
    at =
        text[at + 1] == "(" && text[at] != "do" && text[at] != "else" ? text.after(at + 1) : at + 1;
  return text[at] == "{" ? text.after(at) : outline.grammar().until(at, "") + 1;
}

/// `({ a; b; })` becomes `([&] { a; return b; }())`. A jump out of it then fails to compile.
void respell_statements(const Outline& outline, std::size_t brace, Draft& draft) {
  const Preprocessed& text = outline.text();
  const std::size_t close = text.after(brace) - 1;
  std::size_t last = brace + 1;
  std::size_t at = last;
  while (at < close && text[at] != ";") at = text.after(at);
  const bool has_statements = at < close || is_among(text[last].text, "if for while switch");
  if (!has_statements || text[close + 1] != ")") return;
  for (at = last; at < close; at = past_statement(outline, at)) last = at;
  for (at = brace; at < close; ++at) {
    // A lambda's is its own.
    const std::size_t body = text[at + 1] == "(" ? text.after(at + 1) : at + 1;
    if (text[at] == "]" && text[at - 1] != "]" && text[body] == "{") at = text.after(body) - 1;
    if (text[at] == "return")
      return draft.refuse(at, "a statement expression cannot have a return: use a function");
  }
  draft.insert_before(brace, "[&]");
  const bool declares = text.is_name(last) && text.is_name(last + 1) &&
                        !is_among(text[last].text, "new sizeof not compl typename") &&
                        !is_among(text[last + 1].text, "and or xor bitand bitor not_eq");
  if (!declares && !is_among(text[last].text, "; { if else for while do switch asm static_assert"))
    draft.insert_before(last, " return ");
  draft.insert_after(close, "()");
}

/// `at` follows what may be its captures.
void unmark_lambda(const Preprocessed& text, std::size_t at, Draft& draft) {
  std::size_t end = at;
  while (text[end] == "__host__" || text[end] == "__device__") ++end;
  if (is_among(text[end].text, "( { < mutable")) draft.drop(at, end);
}

std::string without_brackets(const Preprocessed& text, std::size_t begin, std::size_t end) {
  for (; text[begin] == "(" && text.after(begin) == end && text[begin + 1] != "{"; --end) ++begin;
  return text.run(begin, end).spelling();
}

/// `__typeof__(a) b = (a)` becomes `auto b = (a)` where `a` is a statement expression, since
/// `decltype` takes no lambda. `at` is the `decltype` that __ck_typeof has made.
void respell_typeof(const Outline& outline, std::size_t at, Draft& draft) {
  const Preprocessed& text = outline.text();
  const std::size_t close = text.after(at + 1);
  if (text[at - 2] != "__ck_object" || text[close + 4] != "=") return;
  const std::string operand = without_brackets(text, at + 1, close);
  std::size_t first = at + 1;
  while (text[first] == "(") ++first;
  if (text[first] != "{" ||
      operand != without_brackets(text, close + 5, outline.grammar().until(close + 5, ",")))
    return;
  draft.drop(at - 4, close + 3);
  draft.replace(at, "auto");
}

/// In `if constexpr (this->n)` nvcc finds the static member, where NVRTC asks for the object.
void respell_this(const Preprocessed& text, std::size_t open, Draft& draft) {
  for (std::size_t at = open + 1; at + 1 < text.after(open); at = text.after(at)) {
    if (text[at] != "this" || !text.spells(at + 1, "->") || text[at - 1] == "sizeof") continue;
    draft.drop(at, at + 3);
    draft.replace(at, " ::__ck_class<decltype(this)>::type::");
  }
}

/// `f(T a[0])` becomes `f(T a[])`. Either parameter is a pointer.
void respell_empty_arrays(const Outline& outline, const Declaration& function, Draft& draft) {
  const Preprocessed& text = outline.text();
  for (const Declaration& parameter : outline.parameters(function.parameters)) {
    const std::size_t name = parameter.name();
    if (name != none && text[name + 1] == "[" && text[name + 2] == "0" && text[name + 3] == "]")
      draft.drop(name + 2);
  }
}

}  // namespace

void respell_expressions(const Outline& outline, const Corrections& corrections, Draft& draft) {
  const Preprocessed& text = outline.text();
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == "{" && text[at - 1] == "(" && text[at - 2] != "for" && text.is_for_nvcc(at))
      respell_statements(outline, at, draft);
    if (text[at] == "constexpr" && text[at - 1] == "if" && text.is_for_nvcc(at))
      respell_this(text, at + 1, draft);
    if (corrections.refuses_marked_lambdas && text[at - 1] == "]" && text[at - 2] != "]")
      unmark_lambda(text, at, draft);
    if (is_arm_host && text[at] == "wchar_t" && text.origin_of(at) == Origin::user)
      draft.refuse(at,
                   "on Arm, wchar_t is unsigned on the host and signed under NVRTC: use char32_t");
  }
  for (std::size_t at = text.size(); at-- > 0;) {
    if (text[at] == "decltype") respell_typeof(outline, at, draft);
  }
  for (const Declaration& one : outline.all()) {
    if (one.kind == Kind::function && text.is_for_nvcc(one.begin))
      respell_empty_arrays(outline, one, draft);
  }
  for (const std::size_t at : corrections.idle_restricts) draft.drop(at);
  // The host has only templates for such arguments.
  for (const std::size_t at : corrections.pow_calls) draft.insert_after(at, "<>");
  // NVRTC lets a static member template overload another only if their template parameters differ.
  for (const std::size_t at : corrections.static_overloads) {
    const std::size_t index = outline.around(at);
    if (index != none && outline[index].has(trait::is_template))
      draft.insert_before(outline.grammar().past_arguments(outline[index].begin + 1) - 1,
                          ", class = void");
  }
}

std::string_view respelling_preamble() {
  return "template <class _T> using __ck_array = _T[];\n"
         "template <class> struct __ck_class;"
         " template <class _T> struct __ck_class<_T*> { typedef _T type; };\n"
         "constexpr size_t __ck_least(size_t __a, size_t __b) { return __a < __b ? __a : __b; }\n"
         "constexpr size_t __ck_most(size_t __a, size_t __b) { return __a < __b ? __b : __a; }\n"
         "inline char* __ck_after(const volatile void* __all, const volatile void* __last, size_t "
         "__size, size_t __step) {"
         " return (char*)__all + ((char*)__last - (char*)__all + __size + __step - 1) / __step * "
         "__step; }\n"
         "template <class _F> struct __ck_setter { _F __set;"
         " template <class _U, class = char[__is_union(_U) ? 1 : -1]> operator _U() const { _U "
         "__u{}; __set(__u); return __u; } };\n"
         "template <class _F> __ck_setter<_F> __ck_union(_F __set) { return {__set}; }\n";
}

}  // namespace cukiln::detail
