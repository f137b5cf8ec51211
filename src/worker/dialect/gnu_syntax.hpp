// Turns what g++ accepts beyond standard C++ into what NVRTC reads the same way.
#pragma once

#include "worker/source/edits.hpp"

#include <optional>
#include <set>

namespace cukiln::detail {

using NameSet = std::set<std::string, std::less<>>;

/// What NVRTC calls such a keyword as __asm__.
std::optional<std::string_view> plain_keyword(std::string_view word);

/// With `__attribute__((packed))` for `[[gnu::packed]]`, and so on.
std::string with_plain_attributes(std::string_view text);
/// Compound literals, and the words whose spelling depends on their place.
void respell_gnu_syntax(const TokenRun& tokens, Edits& edits);

/// Whether the syntax at `at` is of C++20, and g++ takes it in earlier standards too.
bool is_cxx20(const TokenRun& tokens, std::size_t at);

}  // namespace cukiln::detail
