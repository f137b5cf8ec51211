#pragma once

#include "loader/request.hpp"

#include <mutex>

namespace cukiln::detail {

/// A Loader's bundle files, and those built into the program. Each is read when first needed, which
/// throws NotFoundError and SetupError. Thread-safe.
class Bundles {
public:
  explicit Bundles(const LoaderOptions& options)
      : paths_(path_list(options.bundles, "CUKILN_BUNDLES")) {}

  /// Nothing if no bundle has a file of this name. Throws as file_request does, and ArgumentError
  /// if two that are built in have.
  std::optional<Request> request(const std::filesystem::path& name, const CompileOptions& options,
                                 const SearchPath& search);
  std::vector<std::string> names();

private:
  std::vector<std::shared_ptr<const Bundle>> all();

  const std::vector<std::string> paths_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Bundle>> read_;
};

}  // namespace cukiln::detail
