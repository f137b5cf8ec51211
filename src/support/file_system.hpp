// What can be counted on from each kind of file system. One that is not listed promises nothing.
#pragma once

#include <cstdint>

namespace cukiln::detail {

enum class FileSystem {
  /// Every write passes through this kernel, which sets the times.
  local,
  /// The same, but a write through a mapping sets no time.
  memory,
  /// Its files may be those of any other kind.
  overlay,
  /// A server sets the times, and tells them when it is asked.
  network,
  /// It cannot change while it is mounted, and has whatever times its maker chose.
  image,
  unknown,
};

/// Of `statfs::f_type`.
constexpr FileSystem file_system_of(std::uint32_t magic) {
  switch (magic) {
    case 0xef53:      // ext2 to ext4
    case 0x58465342:  // XFS
    case 0x9123683e:  // Btrfs
    case 0xf2f52010:  // F2FS
    case 0x2fc12fc1:  // ZFS
    case 0xca451a4e:  // bcachefs
      return FileSystem::local;
    case 0x01021994:  // tmpfs
    case 0x858458f6:  // ramfs
      return FileSystem::memory;
    case 0x794c7630: return FileSystem::overlay;
    case 0x6969:      // NFS
    case 0x0bd00bd0:  // Lustre
    case 0x47504653:  // GPFS
    case 0x00c36400:  // CephFS
      return FileSystem::network;
    case 0x73717368:  // squashfs
    case 0xe0f5e1e2:  // EROFS
      return FileSystem::image;
    default: return FileSystem::unknown;
  }
}

/// Whether a file's ctime is that of its last change. A tool that builds an image of ext4 writes
/// whole seconds, and the images that lie below an overlay have no time of birth.
constexpr bool has_true_times(FileSystem kind, std::int64_t ctime_ns, bool has_birth_time) {
  const bool is_from_clock = ctime_ns % 1'000'000'000 != 0;
  return kind == FileSystem::network || (kind == FileSystem::local && is_from_clock) ||
         (kind == FileSystem::overlay && is_from_clock && has_birth_time);
}

/// Whether inotify tells of every change.
constexpr bool sends_events(FileSystem kind) {
  return kind != FileSystem::network && kind != FileSystem::unknown;
}

}  // namespace cukiln::detail
