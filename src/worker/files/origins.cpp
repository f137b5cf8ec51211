#include "worker/files/origins.hpp"

namespace cukiln::detail {
namespace {

/// A library that projects keep a copy of. A folder is its only if it holds the library's own file.
struct CopiedLibrary {
  std::string_view folder;
  std::string_view own_file;
  Origin origin;
};

constexpr auto copied_libraries = std::to_array<CopiedLibrary>({
    {"/cuda/", "std/detail/__config", Origin::toolkit},
    {"/nv/", "detail/__target_macros", Origin::toolkit},
    // Older releases of these two do not know NVRTC, and are read as any library is.
    {"/cub/", "detail/launcher/cuda_runtime.cuh", Origin::toolkit},
    {"/thrust/", "type_traits/unwrap_contiguous_iterator.h", Origin::toolkit},
    {"/thrust/detail/config/", "config.h", Origin::toolkit},
    {"/Eigen/src/", "Core/util/Macros.h", Origin::installed},
});

}  // namespace

Origins::Origins(const Job& job, std::function<bool(const std::string& path)> exists)
    : main_(job.main.path()), roots_(include_roots(job)), exists_(std::move(exists)) {}

Origin Origins::of(std::string_view path) const {
  if (const auto known = decided_.find(path); known != decided_.end()) return known->second;
  return decided_.emplace(path, decide(path)).first->second;
}

std::string_view Origins::below_root(std::string_view path) const {
  const IncludeRoot* root = root_of(path);
  return path.substr(root ? root->folder.size() : 0);
}

/// The innermost, and of two that are one folder the library's.
const IncludeRoot* Origins::root_of(std::string_view path) const {
  const IncludeRoot* best = nullptr;
  const auto rank = [](const IncludeRoot& root) {
    return std::pair(root.folder.size(), root.origin);
  };
  for (const IncludeRoot& root : roots_) {
    if (lies_under(path, root.folder) && (!best || rank(root) > rank(*best))) best = &root;
  }
  return best;
}

Origin Origins::decide(std::string_view path) const {
  if (path == main_ || !path.starts_with('/')) return Origin::user;
  if (path.starts_with(virtual_folder) && !lies_under(path, SourcePath::in_memory("").path()))
    return Origin::stand_in;
  const IncludeRoot* root = root_of(path);
  if (root && root->origin == Origin::toolkit) return Origin::toolkit;
  const std::size_t start = root ? root->folder.size() : 0;
  for (const auto& [folder, own_file, origin] : copied_libraries) {
    for (auto at = path.find(folder, start); at < path.size(); at = path.find(folder, at + 1)) {
      if (exists_(fmt::format("{}{}", path.substr(0, at + folder.size()), own_file))) return origin;
    }
  }
  return root ? root->origin : Origin::user;
}

}  // namespace cukiln::detail
