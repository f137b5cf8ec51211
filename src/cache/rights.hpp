#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

namespace cukiln::detail {

/// Whose the things are that cukiln makes in a cache folder. They are the user's alone, unless the
/// folder was made for a group, with the setgid bit and the group's right to write. Root gives them
/// to the owner of the folder, or of the nearest one above it that exists, or else to
/// whoever ran sudo.
class Rights {
public:
  explicit Rights(std::string folder);

  /// Creates the missing folders above `path`.
  void make_parents(const std::string& path) const;
  /// Of a file that has just been made.
  void give(int fd, mode_t shared_mode = 0660) const;
  /// As replace_file, with the folders above it. Throws FileError.
  void write(const std::string& path, std::initializer_list<std::string_view> parts) const;

private:
  bool is_shared_ = false;
  std::optional<std::pair<uid_t, gid_t>> owner_;
};

}  // namespace cukiln::detail
