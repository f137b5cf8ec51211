// Compares a recipe with one file of a bundle, whose paths are those of another machine.
#pragma once

#include "recipe/recipe.hpp"

namespace cukiln::detail {

std::vector<std::string> pre_includes(const Settings& settings);

/// "compute_90, sm_90".
std::string bundled_targets(const BundledFile& file);

/// A load that goes to the bundles. It holds what the calling thread settled, so that any thread
/// can put it to them again.
struct BundleRequest {
  /// Throws ArgumentError and SetupError.
  BundleRequest(std::string file, const CompileOptions& with, const SearchPath& in);

  std::string name;
  /// The file of that name on this machine, which has no sound NVRTC to compile it. Empty if there
  /// is none.
  std::string here{};
  /// Those of CPATH, if `here` is set.
  std::vector<std::string> environment_dirs{};
  CompileOptions options;
  SearchPath search;
  /// With no file.
  Recipe recipe;
};

struct BundleMatch {
  Recipe recipe;
  /// How many names its paths share with the packed ones, counted from their ends: those of its
  /// include folders, and then those of its files.
  std::pair<std::size_t, std::size_t> likeness{};
  /// The paths on this machine that were compared with the packed files.
  std::set<std::string> looked_at{};
};
/// Throws NotFoundError for a file to link.
BundleMatch match_bundled(const std::shared_ptr<const Bundle>& bundle, const BundledFile& file,
                          const std::shared_ptr<const BundleRequest>& request);
/// Whether two recipes for one load take the same from the bundles, if anything.
bool is_same_choice(const Recipe& a, const Recipe& b);

/// Of a recipe that has `bundled`: what was packed for it, or null.
std::shared_ptr<const Artifact> find_bundled(const Recipe& recipe);
/// The same recipe, of the bundle's sources. Throws NotFoundError if it has none.
Recipe from_bundled_sources(const Recipe& recipe);
/// The same recipe, of BundleRequest::here. Throws NotFoundError for a file to link.
Recipe from_local_sources(const Recipe& recipe);

}  // namespace cukiln::detail
