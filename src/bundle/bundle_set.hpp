#pragma once

#include "recipe/recipe.hpp"

#include <mutex>

namespace cukiln::detail {

/// A Loader's bundle files, and those built into the program. Each is read when first needed, and
/// a file again once it has changed, which throws NotFoundError and SetupError. Thread-safe.
class BundleSet {
public:
  explicit BundleSet(const LoaderOptions& options);

  /// Nothing if no bundle has a file of this name. Throws as file_recipe does, and ArgumentError
  /// if two that are built in have. `here` is that file on this machine, if it was found.
  std::optional<Recipe> recipe(const std::filesystem::path& name, const CompileOptions& options,
                               const SearchPath& search, const std::string& here = "");
  /// The same for an earlier load, as things are now.
  std::optional<Recipe> recipe(const std::shared_ptr<const BundleRequest>& request);
  std::vector<std::string> names();
  /// It reads no file.
  [[nodiscard]] bool is_empty() const;

private:
  using Bundles = std::vector<std::shared_ptr<const Bundle>>;
  struct File {
    std::string path;
    std::shared_ptr<const Bundle> read{};
    Hash hash{};
    /// Nothing unless it had settled.
    std::optional<Stamp> stamp{};

    void update();
  };

  Bundles all();
  [[nodiscard]] std::optional<Recipe> choose(
      const Bundles& bundles, const std::shared_ptr<const BundleRequest>& request) const;

  const std::vector<std::string> paths_;
  std::mutex mutex_;
  std::vector<File> files_;
};

}  // namespace cukiln::detail
