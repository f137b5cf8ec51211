#pragma once

#include "support/text.hpp"

namespace cukiln::detail {

/// Whether the language or the preprocessor has taken this name, in any standard or with GNU's
/// extensions. Those that start with two underscores all count.
inline bool is_reserved_word(std::string_view word) {
  return word.starts_with("__") ||
         is_among(word,
                  "_Alignas _Alignof _Atomic _Bool _Complex _Float16 _Float32 _Float64 _Float128 "
                  "_Pragma _Static_assert alignas alignof and and_eq asm auto bitand bitor bool "
                  "break case catch char char16_t char32_t char8_t class co_await co_return "
                  "co_yield compl concept const const_cast consteval constexpr constinit continue "
                  "contract_assert decltype default defined delete do double dynamic_cast else "
                  "enum explicit export extern false float for friend goto if inline int long "
                  "mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
                  "protected public register reinterpret_cast requires return short signed sizeof "
                  "static static_assert static_cast struct switch template this thread_local throw "
                  "true try typedef typeid typename typeof union unsigned using virtual void "
                  "volatile wchar_t while xor xor_eq");
}

}  // namespace cukiln::detail
