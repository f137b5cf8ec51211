#pragma once

#include "recipe/recipe.hpp"

#include <set>

namespace cukiln::cli {

/// Fills in `file.inputs` from the paths that its compiles read.
void add_inputs(detail::BundledFile& file, const std::set<std::string>& read,
                const detail::Settings& settings);

/// Fills in `file.searched` and `file.nearby`. `tried` has all the paths that the compiles of
/// `recipe` looked at, and `read` those that they read.
void add_searches(detail::BundledFile& file, const detail::Recipe& recipe,
                  const std::set<std::string>& tried, const std::set<std::string>& read);

/// Those files, and the headers that other defines would make them read. The toolkit's are left
/// out, as they come with NVRTC. Throws ArgumentError for sources that would not work elsewhere.
void add_sources(detail::Bundle& bundle, const detail::BundledFile& file,
                 const std::set<std::string>& read);

}  // namespace cukiln::cli
