#pragma once

#include "bundle/bundle_set.hpp"
#include "pipeline/debug_info.hpp"
#include "pipeline/producer.hpp"
#include "toolchain/toolchain.hpp"

namespace cukiln::detail {

/// From a name and options to an image, in two steps. Both throw as Loader::load does. Thread-safe.
class Pipeline {
public:
  /// Reads the environment. Throws ArgumentError.
  explicit Pipeline(const LoaderOptions& options);

  /// Settles all that depends on the calling thread: the working directory and the device.
  Recipe resolve(const std::filesystem::path& name, const CompileOptions& options);
  [[nodiscard]] Recipe resolve(const Source& source, const CompileOptions& options) const;

  /// The recipe as it would be resolved now, if it is from a bundle. Any thread may ask.
  Recipe renew(const Recipe& recipe);

  /// From the files as they are now.
  Product build(const Recipe& recipe);

  /// Joins objects that were built from recipes like this one, but for their files.
  Product link(const Recipe& recipe, LinkTask task);

  /// For a kernel of `plain`, which the recipe has built; its files are not read again. It comes
  /// from the recipe's bundle, the cache or a worker. Throws Error, which says why there is none.
  std::shared_ptr<const Artifact> variant(const Recipe& recipe, const Artifact& plain,
                                          const Folding& folding, const VariantForm& form);

  [[nodiscard]] Cache& cache() { return producer_.cache(); }
  /// Throws SetupError.
  Toolchain toolchain(const Recipe& recipe) { return toolchain_.get(recipe.target()); }

private:
  std::optional<Recipe> bundled_instead(const std::filesystem::path& name,
                                        const CompileOptions& options, const std::string& path);
  Recipe find(const std::filesystem::path& name, const CompileOptions& options);
  [[nodiscard]] Recipe with_policy(Recipe recipe) const;
  Product make(const Recipe& recipe);
  void note_asked(const Recipe& recipe, const Artifact& answer);
  Product from_bundle(const Recipe& recipe);
  Product compile(Job job, Rebuild rebuild);
  /// One for each job, of which the first is the main file's.
  std::vector<Product> compile_objects(std::vector<Job> jobs, Rebuild rebuild);
  Product link(const Recipe& recipe, Job job);

  const std::optional<Rebuild> forced_rebuild_;
  const DebugInfo debug_info_ = debug_info_from_environment();
  const SearchPath search_;
  BundleSet bundles_;
  ToolchainFinder toolchain_;
  Producer producer_;
};

/// What the cache keeps the histories of a recipe's kernels under.
Hash history_key(const Recipe& recipe);
/// The variants of `plain` that the recipe's bundle has.
std::vector<const BundledBuild*> bundled_variants(const Recipe& recipe, const Artifact& plain);

/// Nothing if the variable is unset. Throws ArgumentError.
std::optional<Rebuild> rebuild_from_environment(const char* variable);

/// The recipe's job with its toolchain and target.
Job job_of(const Recipe& recipe, Toolchain toolchain);

}  // namespace cukiln::detail
