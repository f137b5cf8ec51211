// Warnings about flags are no part of what is cached or packed: they are worked out at each build,
// so that a hit and a bundle give them too, and -Werror does not count them.
#pragma once

#include "pipeline/product.hpp"
#include "recipe/recipe.hpp"

namespace cukiln::detail {

/// Puts the recipe's warnings, and those that follow from the target that `product` turned out to
/// have, at the start of its log.
void add_flag_warnings(const Recipe& recipe, Product& product);

}  // namespace cukiln::detail
