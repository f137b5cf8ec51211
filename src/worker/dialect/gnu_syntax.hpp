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
/// `struct __align__(8) A` becomes `struct alignas(8) A`, also where a macro stands for the
/// attribute. It saves most files with an aligned class from being edited.
void respell_aligned_heads(const TokenRun& tokens, Edits& edits);
/// `__VA_OPT__(,) __VA_ARGS__` becomes `, ## __VA_ARGS__`, for the standards before C++20.
void respell_optional_commas(const TokenRun& body, Edits& edits);

}  // namespace cukiln::detail
