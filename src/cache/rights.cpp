#include "cache/rights.hpp"

#include "support/files.hpp"
#include "support/text.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace cukiln::detail {

Rights::Rights(std::string folder) {
  constexpr mode_t for_group = S_ISGID | S_IWGRP;
  struct stat status {};
  is_shared_ = ::stat(folder.c_str(), &status) == 0 && (status.st_mode & for_group) == for_group;
  if (::geteuid() != 0) return;
  const std::size_t whole = folder.size();
  while (::stat(folder.c_str(), &status) != 0 && folder.starts_with('/'))
    folder.erase(folder.rfind('/'));
  if (status.st_uid != 0) owner_ = {status.st_uid, status.st_gid};
  // Whoever ran sudo gets only a folder that they could have made themselves.
  const auto user = static_cast<uid_t>(leading_number(environment("SUDO_UID")));
  const auto group = static_cast<gid_t>(leading_number(environment("SUDO_GID")));
  if (!owner_ && user != 0 && folder.size() != whole &&
      (status.st_mode & (status.st_gid == group ? S_IWGRP : S_IWOTH)) != 0)
    owner_ = {user, group};
}

void Rights::give(int fd, mode_t shared_mode) const {
  // One that was there before may be a link to a file elsewhere.
  struct stat status {};
  if ((!owner_ && !is_shared_) || ::fstat(fd, &status) != 0 ||
      (!S_ISDIR(status.st_mode) && status.st_nlink > 1))
    return;
  if (owner_) std::ignore = ::fchown(fd, owner_->first, owner_->second);
  if (is_shared_) ::fchmod(fd, shared_mode);
}

void Rights::make_parents(const std::string& path) const {
  const std::string parent = path.substr(0, path.rfind('/'));
  if (parent.empty()) return;
  if (::mkdir(parent.c_str(), 0700) != 0) {
    if (errno != ENOENT) return;
    make_parents(parent);
    if (::mkdir(parent.c_str(), 0700) != 0) return;
  }
  if (const Descriptor made{::open(parent.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)})
    give(made.get(), 02770);
}

void Rights::write(const std::string& path, std::initializer_list<std::string_view> parts) const {
  // The second try is for a folder that was deleted during the first, or not yet given to the
  // group.
  for (const bool last : {false, true}) {
    try {
      make_parents(path);
      return replace_file(path, parts, 0600, [&](int fd) { give(fd); });
    } catch (const FileError&) {
      if (last) throw;
    }
  }
}

}  // namespace cukiln::detail
