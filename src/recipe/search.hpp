#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cukiln::detail {

/// Finds kernel files by name.
class SearchPath {
public:
  /// Reads CUKILN_PATH if `folders` is empty. They are made absolute now.
  explicit SearchPath(const std::vector<std::filesystem::path>& folders);

  /// An absolute path. Throws NotFoundError, which lists the folders.
  [[nodiscard]] std::string find(const std::filesystem::path& name) const;
  /// As find(), but nothing if there is none. A file with no extension does not count: it may be
  /// the program itself.
  [[nodiscard]] std::optional<std::string> find_source(const std::filesystem::path& name) const;
  /// The same, wherever the working directory goes from now on. Throws NotFoundError.
  [[nodiscard]] SearchPath from_here() const;

private:
  std::vector<std::string> folders_;
  /// Empty for the working directory of the moment.
  std::string here_;
};

}  // namespace cukiln::detail
