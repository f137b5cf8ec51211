#include "bundle/local_files.hpp"

#include "model/job.hpp"
#include "support/text.hpp"

#include <unistd.h>

#include <algorithm>

namespace cukiln::detail {
namespace {

namespace fs = std::filesystem;

std::string plain_path(const std::string& path) {
  return absolute_path(fs::path(path).lexically_normal());
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

/// Its headers differ between machines as the system's do.
bool is_toolkit_folder(const std::string& folder) {
  const std::string top = folder.ends_with("/cccl") ? folder_of(folder) : folder;
  return stamp_file((top + "/cuda_runtime.h").c_str()).has_value();
}

}  // namespace

bool is_system_folder(const std::string& folder) {
  const std::string plain = fs::path(folder + '/').lexically_normal();
  return std::ranges::any_of(
      system_folders, [&](auto system) { return plain.starts_with(std::string(system) + '/'); });
}

std::size_t common_ending(std::string_view a, std::string_view b) {
  const auto first = split(a, '/');
  const auto second = split(b, '/');
  return static_cast<std::size_t>(
      std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend()).first -
      first.rbegin());
}

std::pair<std::size_t, std::size_t> likest_folder(const std::string& folder,
                                                  const BundledFile& file) {
  std::pair<std::size_t, std::size_t> best{0, file.include_dirs.size()};
  const std::string plain = plain_path(folder);
  for (std::size_t i = 0; i < file.include_dirs.size(); ++i) {
    if (const auto names = common_ending(plain, file.include_dirs[i]); names > best.first)
      best = {names, i};
  }
  return best;
}

/// Nothing if there is no such file.
const std::optional<Hash>& LocalFiles::hash_at(const std::string& path) {
  const auto [known, is_new] = hashes_.try_emplace(path);
  if (!is_new) return known->second;
  looked_at.insert(path);
  try {
    if (const auto content = read_file(path, max_blob_bytes))
      known->second = hash_bytes(content->bytes);
  } catch (const FileError& error) {
    known->second = hash_bytes(error.what());  // unlike any source
  }
  return known->second;
}

bool LocalFiles::differs(const std::string& path, const Hash& packed) {
  return hash_at(path).value_or(packed) != packed;
}

/// Most names are those of a few libraries, and one look at a library's folder rules them all out.
bool LocalFiles::has(const std::string& folder, const std::string& name) {
  if (const auto slash = name.find('/'); slash != std::string::npos) {
    const auto [top, is_new] = subfolders_.try_emplace(folder + '/' + name.substr(0, slash));
    if (is_new) top->second = ::access(looked_at.insert(top->first).first->c_str(), F_OK) == 0;
    if (!top->second) return false;
  }
  return hash_at(folder + '/' + name).has_value();
}

/// The others are found on the search path or not at all.
bool LocalFiles::is_header(const std::string& packed) const {
  return packed != file_.path && std::ranges::count(file_.link, packed) == 0;
}

/// The file would be at `path`, in a copy of a folder whose path ends before `start`.
void LocalFiles::note_missing(const std::string& path, std::size_t start, const Hash& packed) {
  for (auto at = start; at < path.size() && ::access(path.substr(0, at).c_str(), F_OK) == 0;
       at = path.find('/', at + 1))
    missing_.emplace(path.substr(at + 1), packed);
}

/// `here` is known to be a copy of the folder `packed`, so its files are what its files include.
void LocalFiles::compare_copy(const std::string& here, const std::string& packed) {
  if (!compared_.emplace(here, packed).second) return;
  // By packed path, where each header of that folder would be here.
  std::map<std::string, std::string> places;
  const auto visit = [&](const auto& files, const auto& action) {
    for (auto one = files.lower_bound(packed + '/');
         one != files.end() && one->first.starts_with(packed + '/'); ++one) {
      if (is_header(one->first)) action(here + one->first.substr(packed.size()), *one);
    }
  };
  const auto compare = [&](const std::string& path, const auto& input) {
    if (differs(path, input.second) && !is_system_folder(path)) other_header = path;
    if (!bundle_.sources.empty()) places.emplace(plain_path(input.first), path);
  };
  visit(file_.inputs, compare);
  visit(file_.inputs, [&](const std::string& path, const auto& input) {
    if (!hash_at(path)) note_missing(path, here.size(), input.second);
  });
  visit(file_.nearby, compare);
  visit(bundle_.sources,
        [&](const std::string& path, const auto& source) { places.emplace(source.first, path); });

  std::erase_if(places, [&](const auto& place) { return !hash_at(place.second); });
  const auto is_edited = [&](const auto& place) {
    const auto source = bundle_.sources.find(place.first);
    return source == bundle_.sources.end() || differs(place.second, hash_bytes(source->second));
  };
  // All or none, or `#pragma once` would take a header and its copy for two.
  if (std::ranges::any_of(places, is_edited)) edited.merge(places);
}

bool LocalFiles::is_same(const std::string& here, const std::string& packed) {
  const auto input = file_.inputs.find(packed);
  if (input == file_.inputs.end() || !hash_at(here)) return true;
  if (differs(here, input->second)) return false;
  if (!is_system_folder(here)) compare_copy(folder_of(here), folder_of(packed));
  return true;
}

bool LocalFiles::is_same_tree(const std::string& here, const std::string& packed) {
  return is_same(here, packed) && std::ranges::none_of(file_.inputs, [&](const auto& input) {
           const fs::path from_it = fs::path(input.first).lexically_relative(folder_of(packed));
           return input.first != packed && !is_system_folder(input.first) &&
                  differs(folder_of(here) + '/' + from_it.native(), input.second);
         });
}

/// Notices if an include folder is the main file's, or one above that.
void LocalFiles::find_main_file(const std::string& folder) {
  const auto main = file_.inputs.find(file_.path);
  const std::string plain = plain_path(folder);
  compare_copy(folder, plain);
  for (std::string above = folder_of(file_.path); !above.empty() && main != file_.inputs.end();
       above = folder_of(above)) {
    const std::string name = file_.path.substr(above.size() + 1);
    if (has(folder, name) && (common_ending(plain, above) > 0 ||
                              !differs(fmt::format("{}/{}", folder, name), main->second)))
      compare_copy(folder, above);
    if (!above.starts_with('/')) break;
  }
}

/// For a bundle that does not say: any header in an include folder may have been searched for.
std::map<std::string, Hash> LocalFiles::guess_searches() const {
  std::map<std::string, Hash> names;
  std::vector<std::string> roots = file_.include_dirs;
  roots.insert(roots.end(), system_folders.begin(), system_folders.end());
  for (const std::string& root : roots) {
    for (const auto& [path, hash] : file_.inputs) {
      if (path.starts_with(root + '/') && is_header(path))
        names.emplace(path.substr(root.size() + 1), hash);
    }
  }
  return names;
}

/// The index of the packed include folder that gave it, or one past the last.
std::size_t LocalFiles::origin_of(const std::string& name) const {
  const auto& folders = file_.include_dirs;
  const auto gave_it = [&](const std::string& folder) {
    const std::string path = folder + '/' + name;
    return file_.inputs.contains(contains(name, "./") ? plain_path(path) : path);
  };
  return static_cast<std::size_t>(std::ranges::find_if(folders, gave_it) - folders.begin());
}

void LocalFiles::search(const std::vector<std::string>& folders) {
  const std::size_t none = file_.include_dirs.size();
  const bool is_guess = file_.searched.empty();
  const auto guessed =
      is_guess && !folders.empty() ? guess_searches() : std::map<std::string, Hash>();
  std::set<std::string_view> found;
  // The packed folders that the load has named so far, and that are not on this machine.
  std::set<std::size_t> stood_in;
  for (const std::string& folder : folders) {
    if (is_system_folder(folder)) continue;
    const std::size_t twin = likest_folder(folder, file_).second;
    if (::access(looked_at.insert(folder).first->c_str(), F_OK) != 0) {
      stood_in.insert(twin);
      continue;
    }
    // The load is then made in the very tree that was packed.
    if (twin != none && plain_path(folder) == file_.include_dirs[twin])
      is_same(file_.path, file_.path);
    const bool is_toolkit = is_toolkit_folder(folder);
    std::set<std::size_t> copied;
    for (const auto& [name, hash] : is_guess ? guessed : file_.searched) {
      if (found.contains(name) || (is_toolkit && origin_of(name) == none) || !has(folder, name))
        continue;
      // An install's copies of cukiln's own headers are as good as those within the library.
      if (name.starts_with("cukiln/") && has(folder, "cukiln/cukiln.hpp")) continue;
      const std::size_t origin = origin_of(name);
      // It was passed over at the packing too: it came too late, or the name was not searched for.
      if (twin != none && (twin > origin ? stood_in.contains(origin) : twin < origin && is_guess))
        continue;
      found.insert(name);
      const std::string path = fmt::format("{}/{}", folder, name);
      const bool is_other = differs(path, hash);
      if (is_other) other_header = path;
      if (origin != none && (twin == origin || !is_other)) copied.insert(origin);
    }
    for (const std::size_t origin : copied) compare_copy(folder, file_.include_dirs[origin]);
    find_main_file(folder);
  }
  for (const auto& [name, hash] : missing_) {
    const auto folder = std::ranges::find_if(folders, [&, &wanted = name](const std::string& one) {
      return !is_system_folder(one) && has(one, wanted);
    });
    if (folder != folders.end() && !file_.searched.contains(name) &&
        differs(*folder + '/' + name, hash))
      other_header = *folder + '/' + name;
  }
}

void LocalFiles::search_last(const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    if (is_system_folder(folder) || is_toolkit_folder(folder)) continue;
    for (const auto& [name, hash] : file_.searched) {
      if (hash != Hash() || !has(folder, name)) continue;
      const std::string path = fmt::format("{}/{}", folder, name);
      const auto was_it = [&, ending = '/' + name](const auto& input) {
        return input.first.ends_with(ending) && !differs(path, input.second);
      };
      if (std::ranges::none_of(file_.inputs, was_it)) other_header = path;
    }
  }
}

}  // namespace cukiln::detail
