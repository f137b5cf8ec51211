#pragma once

#include <cukiln/options.hpp>

#include "model/bundle.hpp"
#include "model/job.hpp"
#include "options/gencode.hpp"
#include "recipe/search.hpp"

#include <memory>
#include <set>

namespace cukiln::detail {

/// Whether a file of this name is linked as it is, and not compiled.
inline bool is_ready_made(std::string_view name) {
  return name.ends_with(".ptx") || name.ends_with(".cubin") || name.ends_with(".fatbin");
}

struct BundleRequest;

/// What to build, with every path made absolute, so that it can be built again later.
struct Recipe {
  /// Where a main file that is not on the search path comes from.
  struct Bundled {
    std::shared_ptr<const BundleRequest> request;
    std::shared_ptr<const Bundle> bundle;
    const BundledFile* file;
    /// Why the bundle's builds are not what the recipe asks for, on any device; empty if they are.
    std::string mismatch{};
    /// As LocalFiles::edited.
    std::map<std::string, std::string> edited{};
    /// The bundle's file; empty if it is built in.
    std::string path{};
    /// The paths that this choice depends on.
    std::vector<std::string> looked_at{};
    /// The targets whose builds the driver would not load.
    std::set<std::string> refused{};
  };

  /// Without its toolchain, and without its source if that is on disk.
  Job job{};
  Rebuild rebuild = Rebuild::if_changed;
  /// The files to link with the main one.
  std::vector<SourcePath> link{};
  /// Those see the job's memory files too: a bundle's sources, but not a Source's headers.
  bool shares_memory_files = false;
  /// The architecture of the device to build for, if the job names no target.
  std::string device{};
  std::optional<Bundled> bundled{};
  /// About its flags.
  std::vector<std::string> warnings{};

  [[nodiscard]] bool is_image() const {
    const std::string& name = job.main.name();
    return !job.main.is_in_memory() && (name.ends_with(".ptx") || name.ends_with(".cubin"));
  }
  /// The job's or else the device's, with the suffix that -gencode gives it.
  [[nodiscard]] std::string target() const {
    return fitting_target(job.arch.empty() ? device : job.arch, job.generated);
  }
  /// What people call the main file.
  [[nodiscard]] const std::string& file() const {
    return bundled ? bundled->file->name : job.main.name();
  }
};

/// With no file and no device. Throws ArgumentError.
Recipe make_recipe(const CompileOptions& options);
/// Names the calling thread's, if one is needed. Throws SetupError.
void choose_device(Recipe& recipe);

/// For a main file on the search path. `found` is its path, if that is known. Throws as those two
/// do, and NotFoundError.
Recipe file_recipe(const std::filesystem::path& name, const CompileOptions& options,
                   const SearchPath& search, const std::optional<std::string>& found = {});
/// Throws the same.
Recipe source_recipe(const Source& source, const CompileOptions& options, const SearchPath& search);

/// For the value of `expression` at the end of its main file.
Recipe constant_recipe(Recipe recipe, const std::string& expression);

}  // namespace cukiln::detail
