// The options of a bundled file, as the words that are stored with it.
#pragma once

#include "recipe/recipe.hpp"

namespace cukiln::detail {

constexpr std::string_view pre_include = "--pre-include=";

/// The options that decide what a file compiles to, but for those that name files. Bundles keep
/// these words, so their spelling must not change.
std::vector<std::string> bundle_options(const Settings& settings);

/// Adds to BundledFile::macros those that `text` names.
void note_flag_macros(std::string_view text, const Settings& settings, BundledFile& file);

/// How the options of `file` differ from those of `recipe`, which was made from `options`; empty if
/// they do not. It may add a warning to the recipe.
std::string other_options(const Bundle& bundle, const BundledFile& file,
                          const CompileOptions& options, Recipe& recipe);

/// For a message.
std::string listed(const std::vector<std::string>& words);

}  // namespace cukiln::detail
