// A call is a kernel's name and the types of its arguments, as in "scale<<<>>>(float*, int)". It is
// cached and packed as a constant expression is, and no constant looks like it.
#pragma once

#include "model/type_name.hpp"
#include "support/text.hpp"

namespace cukiln::detail {

constexpr std::string_view call_mark = "<<<>>>";

/// With spaces only between words.
inline std::string tidy_spelling(std::string_view text) {
  std::string tidy;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool parts_words = !tidy.empty() && is_name_char(tidy.back()) && at + 1 < text.size() &&
                             is_name_char(text[at + 1]);
    if (text[at] != ' ' || parts_words) tidy += text[at];
  }
  return tidy;
}

inline bool is_call(std::string_view expression) { return contains(expression, call_mark); }

/// In one spelling, as bundles are searched by it.
inline std::string call_text(std::string_view name, const auto& types) {
  std::string text = fmt::format("{}{}(", tidy_spelling(name), call_mark);
  for (const auto& type : types)
    text += (text.ends_with('(') ? "" : ",") + tidy_spelling(readable_type(type));
  return text + ')';
}

inline bool is_address(std::string_view name) {
  return name.starts_with('&') || name.starts_with("static_cast");
}

/// Whether it is an instance with its parameters, as in "scale<float>(float*)".
inline bool is_instance_signature(std::string_view name) {
  return name.ends_with(')') && !is_address(name) &&
         trim(name.substr(0, name.size() - bracketed_tail(name).size() - 2)).ends_with('>');
}

/// What the compiler takes for that kernel's address.
inline std::string kernel_expression(std::string_view name) {
  if (!is_instance_signature(name)) return std::string(name);
  const std::string_view params = bracketed_tail(name);
  return fmt::format("static_cast<void (*)({})>(&{})", params,
                     name.substr(0, name.size() - params.size() - 2));
}

/// Without its parameters or template arguments.
inline std::string_view template_name(std::string_view name) {
  return trim(name.substr(0, name.find_first_of("<(")));
}

}  // namespace cukiln::detail
