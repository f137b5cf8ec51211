// One string of CompileOptions::flags may be several flags, as in "-O3 -DTILE=64", or one whose
// value has spaces, as in "-DNOTE=a b".
#pragma once

#include <string>
#include <vector>

namespace cukiln::detail {

/// The words of `text` as a shell would split it, or `text` whole if it reads as one flag. Adds a
/// warning where the other reading is possible too.
std::vector<std::string> words_of_flags(std::string_view text, std::vector<std::string>& warnings);

}  // namespace cukiln::detail
