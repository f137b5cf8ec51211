#include "recipe/recipe.hpp"

#include "driver/context.hpp"
#include "options/options.hpp"
#include "support/text.hpp"

namespace cukiln::detail {
namespace {

Recipe with_links(const CompileOptions& options, const SearchPath& search) {
  Recipe recipe = make_recipe(options);
  for (const auto& name : options.link)
    recipe.link.push_back(SourcePath::on_disk(search.find(name)));
  return recipe;
}

std::string memory_name(const std::string& name, std::string_view text) {
  const std::filesystem::path path = std::filesystem::path(name).lexically_normal();
  if (!path.has_filename() || path.is_absolute() || *path.begin() == ".." || path == "." ||
      name.find_first_of(std::string_view("\0\n", 2)) != std::string::npos) {
    throw ArgumentError(fmt::format(
        "\"{}\" cannot name in-memory source: it must be a relative path such as \"inc/sizes.h\"",
        name));
  }
  if (text.size() > max_source_bytes) {
    throw ArgumentError(
        fmt::format("{} has {} bytes, and the limit is {}", name, text.size(), max_source_bytes));
  }
  return path.native();
}

}  // namespace

Recipe make_recipe(const CompileOptions& options) {
  Recipe recipe{.rebuild = options.rebuild};
  recipe.warnings = apply_options(options, recipe.job);
  return recipe;
}

void choose_device(Recipe& recipe) {
  try {
    if (recipe.job.arch.empty() && !recipe.is_image())
      recipe.device = device_arch(current_device());
  } catch (const SetupError& error) {
    throw SetupError(
        fmt::format("{}. To compile without a GPU, name a target, such as sm_90", error.what()));
  }
}

Recipe file_recipe(const std::filesystem::path& name, const CompileOptions& options,
                   const SearchPath& search, const std::optional<std::string>& found) {
  Recipe recipe = with_links(options, search);
  recipe.job.main = SourcePath::on_disk(found ? *found : search.find(name));
  choose_device(recipe);
  return recipe;
}

Recipe source_recipe(const Source& source, const CompileOptions& options,
                     const SearchPath& search) {
  Recipe recipe = with_links(options, search);
  recipe.job.main = SourcePath::in_memory(memory_name(source.name, source.text));
  recipe.job.source = source.text;
  choose_device(recipe);
  for (const auto& [name, text] : source.headers)
    recipe.job.memory_files[memory_name(name, text)] = text;
  return recipe;
}

Recipe constant_recipe(Recipe recipe, const std::string& expression) {
  recipe.link.clear();
  recipe.job.task = EvaluateTask{expression};
  return recipe;
}

}  // namespace cukiln::detail
