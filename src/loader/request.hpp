#pragma once

#include <cukiln/options.hpp>

#include "cache/bundle.hpp"
#include "compile/job.hpp"
#include "loader/search.hpp"

#include <memory>

namespace cukiln::detail {

/// What to build, with every path made absolute, so that it can be built again later.
struct Request {
  /// Where a main file that is not on the search path comes from.
  struct Bundled {
    std::shared_ptr<const Bundle> bundle;
    const BundledFile* file;
    /// Why what was packed is not what the request asks for, on any device; empty if it is.
    std::string mismatch{};
  };

  /// Without its toolchain, and without its source if that is in a file.
  Job job{};
  Rebuild rebuild = Rebuild::if_changed;
  /// The files to link with the main one.
  std::vector<std::string> link{};
  /// The architecture of the device to build for, if the job names no target.
  std::string device{};
  std::optional<Bundled> bundled{};

  [[nodiscard]] bool in_memory() const { return job.path.starts_with(memory_folder); }
  [[nodiscard]] bool is_image() const {
    return !in_memory() && (job.path.ends_with(".ptx") || job.path.ends_with(".cubin"));
  }
  /// What people call the main file.
  [[nodiscard]] std::string file() const {
    if (bundled) return bundled->file->name;
    return in_memory() ? job.path.substr(memory_folder.size() + 1) : job.path;
  }
};

/// With no file and no device. Throws ArgumentError.
Request make_request(const CompileOptions& options);
/// Adds the files to link. Throws NotFoundError.
void find_links(Request& request, const CompileOptions& options, const SearchPath& search);
/// The calling thread's, if one is needed. Throws SetupError.
void choose_device(Request& request);
/// All three, for a main file on the search path. `found` is its path, if that is known.
Request file_request(const std::filesystem::path& name, const CompileOptions& options,
                     const SearchPath& search, const std::optional<std::string>& found = {});

/// For the value of `expression` at the end of its main file.
Request constant_request(Request request, const std::string& expression);

}  // namespace cukiln::detail
