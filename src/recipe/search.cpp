#include "recipe/search.hpp"

#include "support/files.hpp"
#include "support/text.hpp"

namespace cukiln::detail {

SearchPath::SearchPath(const std::vector<std::filesystem::path>& folders)
    : folders_(path_list(folders, "CUKILN_PATH")) {}

std::optional<std::string> SearchPath::find_source(const std::filesystem::path& name) const {
  try {
    std::string path = find(name);
    return path.ends_with(".cu") || name.has_extension() ? std::optional(std::move(path))
                                                         : std::nullopt;
  } catch (const NotFoundError&) {
    return std::nullopt;
  }
}

SearchPath SearchPath::from_here() const {
  SearchPath fixed = *this;
  fixed.here_ = absolute_path(".");
  return fixed;
}

std::string SearchPath::find(const std::filesystem::path& name) const {
  const std::string& text = name.native();
  if (text.empty() || text.find_first_of(std::string_view("\0\n", 2)) != std::string::npos) {
    throw ArgumentError(
        "a kernel file's name must be one line, and not empty. For source text, pass a "
        "cukiln::Source");
  }
  const bool is_path = name.is_absolute() || text.starts_with("./") || text.starts_with("../");
  std::vector<std::string> folders = is_path ? std::vector<std::string>() : folders_;
  // A stray file where the program is started must not stand in for one that has its own place.
  const bool here_too = folders.empty() || contains(text, "/");
  if (here_too) folders.push_back(here_);
  for (const std::string& folder : folders) {
    std::string path = absolute_path(std::filesystem::path(folder) / name);
    // With ".cu" first: a program often lies beside the source that it is named after.
    if (!text.ends_with(".cu") && stamp_file((path + ".cu").c_str())) return path + ".cu";
    if (stamp_file(path.c_str())) return path;
  }

  const std::string names = name.has_extension() ? text : fmt::format("{0}.cu or {0}", text);
  std::error_code ignored;
  if (is_path && std::filesystem::is_directory(name, ignored))
    throw NotFoundError(text + " is a folder, not a kernel file");
  if (name.is_absolute()) throw NotFoundError("there is no file " + names);
  if (here_too) folders.back() = absolute_path(".") + " (the working directory)";
  throw NotFoundError(fmt::format(
      "there is no file {} in:\n  {}\nAdd its folder to the search paths or CUKILN_PATH", names,
      join(folders, "\n  ")));
}

}  // namespace cukiln::detail
