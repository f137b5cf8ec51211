// Answers requests from bundles.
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

  /// Nothing if no bundle has a file of this name. Throws as file_request does.
  std::optional<Request> request(const std::filesystem::path& name, const CompileOptions& options,
                                 const SearchPath& search);
  std::vector<std::string> names();

private:
  std::vector<std::shared_ptr<const Bundle>> all();

  const std::vector<std::string> paths_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Bundle>> read_;
};

/// The options that decide what a file compiles to, with no folder in them. Bundles keep these
/// words, so their spelling must not change.
std::vector<std::string> bundle_options(const Settings& settings,
                                        const std::vector<std::string>& link);

/// Of a request that has `bundled`: what was packed for it, or null.
std::shared_ptr<const Artifact> find_packed(const Request& request);
/// The same request, of the bundle's sources. Throws NotFoundError if it has none.
Request from_packed_sources(const Request& request);

}  // namespace cukiln::detail
