// Reads one declaration. It needs to know no types: a declaration has one at most, so the first
// name that is not followed by parameters is that type, and the next is what is declared.
#pragma once

#include "worker/source/grammar.hpp"

namespace cukiln::detail {

enum class Setting { statement, parameter, template_parameter };

/// The declaration that starts at `at`, which always takes in at least that token. It does not
/// look into bodies. A parameter ends before its comma.
Declaration read_declaration(const Preprocessed& text, const Grammar& grammar, std::size_t at,
                             Setting setting = Setting::statement);

}  // namespace cukiln::detail
