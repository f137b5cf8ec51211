// What debuggers and profilers need: line tables, and files at the paths in them.
#pragma once

#include "pipeline/product.hpp"
#include "recipe/recipe.hpp"

namespace cukiln::detail {

enum class DebugInfo { none, lines, full };

/// Reads CUKILN_DEBUG_INFO. Throws ArgumentError.
DebugInfo debug_info_from_environment();

/// Makes the recipe ask for at least that much, or warn that it cannot be had.
void require_debug_info(DebugInfo wanted, Recipe& recipe);

/// An image holds only the paths of its sources. If it names some that were in the job's memory,
/// this writes them to a folder, and makes this copy of the image name that. The compile, its
/// messages and the cache know nothing of it, so they are the same on every machine.
void expose_memory_files(const Job& job, const Store& store, Product& product);

}  // namespace cukiln::detail
