#include "host_names.hpp"

#include <cukiln/error.hpp>

#include "model/type_name.hpp"
#include "support/keywords.hpp"

namespace cukiln::cli {

std::string declarable(const std::string& name) {
  return detail::is_reserved_word(name) ? name + '_' : name;
}

std::string unused_name(std::string name, std::set<std::string>& taken) {
  while (!taken.insert(name).second) name += '_';
  return name;
}

std::string global_type(std::string_view type) {
  using namespace detail;
  const std::string text = replace_all(host_spelling(type), "* restrict", "* __restrict__");
  std::string result;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    while (end < text.size() && is_name_char(text[end])) ++end;
    const std::string_view word(&text[at], end - at);
    const bool is_built_in =
        word.empty() || is_digit(word[0]) || word.starts_with("__") ||
        is_among(word,
                 "_Complex _Float16 _Float128 bool char char16_t char32_t char8_t const decltype "
                 "defined double false float int long noexcept nullptr short signed true unsigned "
                 "void volatile wchar_t");
    if (!is_built_in && is_reserved_word(word)) {
      throw ArgumentError(
          fmt::format("the host cannot name the type {}, as {} is a keyword there", type, word));
    }
    if (!is_built_in && !result.ends_with("::")) result += "::";
    if (word.empty()) ++end;
    result.append(text, at, end - at);
  }
  return result;
}

std::string without_macros(const std::string& text, const std::set<std::string>& names) {
  std::string before;
  std::string after;
  for (const std::string& name : names) {
    before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", name);
    after += fmt::format("#pragma pop_macro(\"{}\")\n", name);
  }
  return fmt::format("\n{}{}\n{}", before, text, after);
}

}  // namespace cukiln::cli
