#pragma once

#include "support/files.hpp"

#include <sys/types.h>

namespace cukiln::detail {

/// A descriptor that stays open while the application runs. That may fork, or close it and open a
/// file of its own under the same number, so the file is known by its inode too.
class KeptDescriptor {
public:
  /// Clear of the standard streams, which a daemon reopens, and of the numbers that a worker takes.
  static constexpr int lowest = 5;

  KeptDescriptor() = default;
  /// Empty, with errno set, if `file` is or no higher number is free.
  explicit KeptDescriptor(Descriptor file) noexcept;
  KeptDescriptor(KeptDescriptor&&) noexcept = default;
  KeptDescriptor& operator=(KeptDescriptor other) noexcept;
  /// Closes it only if it is intact.
  ~KeptDescriptor();

  explicit operator bool() const noexcept { return static_cast<bool>(file_); }
  [[nodiscard]] int get() const noexcept { return file_.get(); }
  /// The number still names the same file.
  [[nodiscard]] bool intact() const noexcept;
  /// It is intact, and not a copy that a fork made. Ask before each use.
  [[nodiscard]] bool usable() const noexcept;
  /// Forgets it without closing it.
  void abandon() noexcept { file_.release(); }

private:
  using Identity = std::pair<dev_t, ino_t>;
  [[nodiscard]] std::optional<Identity> identify() const noexcept;

  Descriptor file_;
  std::optional<Identity> identity_;
  pid_t process_ = 0;
};

}  // namespace cukiln::detail
