// One string of CompileOptions::flags may be several flags, as in "-O3 -DTILE=64", or one whose
// value has spaces, as in "-DNOTE=a b".
#pragma once

#include "options/flag_rules.hpp"

#include <string>
#include <vector>

namespace cukiln::detail {

/// As a shell splits it, with no expansion. A quote that is never closed stands for itself, as in
/// 1'000.
std::vector<std::string> shell_words(std::string_view text);

/// Whether spaces may be part of the flag's value: a macro, a path, or flags for another tool.
bool takes_text(const FlagMatch& flag);

/// `text` whole if it starts with such a flag and no other follows, and else its words as a shell
/// would split it. Adds a warning for a macro that ends in what could be a flag or a subtraction.
std::vector<std::string> words_of_flags(std::string_view text, std::vector<std::string>& warnings);

}  // namespace cukiln::detail
