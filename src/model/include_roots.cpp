#include "model/include_roots.hpp"

#include <filesystem>

namespace cukiln::detail {
namespace {

std::string real_folder(const std::string& folder) {
  std::error_code error;
  const std::string real = std::filesystem::canonical(folder, error);
  return error ? folder : real;
}

/// The innermost of `libraries` that holds the folder decides. Where the toolkit's folder is one of
/// the system's too, only that folder itself is the toolkit's.
Origin origin_of_folder(const std::string& real, const std::vector<IncludeRoot>& libraries) {
  const IncludeRoot* best = nullptr;
  for (const IncludeRoot& library : libraries) {
    if (library.folder == real) return library.origin;
    if (lies_under(real, library.folder) && (!best || library.folder.size() >= best->folder.size()))
      best = &library;
  }
  return best ? best->origin : Origin::user;
}

}  // namespace

std::vector<IncludeRoot> include_roots(const Job& job) {
  std::vector<IncludeRoot> libraries;
  for (const std::string& folder : job.toolchain.include_dirs)
    libraries.push_back({folder, Origin::toolkit});
  for (const std::string_view folder : system_folders)
    libraries.push_back({std::string(folder), Origin::installed});

  std::vector<IncludeRoot> real;
  if (!job.include_dirs.empty() || !job.toolchain.environment_dirs.empty()) real = libraries;
  for (IncludeRoot& library : real) library.folder = real_folder(library.folder);
  std::vector<IncludeRoot> roots{{job.roots().front(), Origin::user}};
  for (const std::string& folder : job.include_dirs)
    roots.push_back({folder, origin_of_folder(real_folder(folder), real)});
  const auto system = libraries.begin() + std::ssize(job.toolchain.include_dirs);
  roots.insert(roots.end(), libraries.begin(), system);
  for (const std::string& folder : job.toolchain.environment_dirs)
    roots.push_back(
        {folder, std::max(origin_of_folder(real_folder(folder), real), Origin::installed)});
  roots.insert(roots.end(), system, libraries.end());
  return roots;
}

}  // namespace cukiln::detail
