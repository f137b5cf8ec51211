#include "worker/files/tracked_files.hpp"

#include "model/job.hpp"
#include "support/text.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace cukiln::detail {
namespace {

// NVRTC's front end runs on the calling thread. What its other threads open is no source.
thread_local TrackedFiles* active = nullptr;
thread_local bool descriptor_opened = false;

/// NVRTC asks the kernel about the machine, and reads a precompiled header from a descriptor.
bool is_kernel_file(std::string_view path) {
  if (!path.starts_with("/proc/")) return path.starts_with("/sys/");
  // A process's links lead out of /proc, to ordinary files.
  return path.substr(0, path.rfind('/')) == "/proc/self/fd" ||
         !(contains(path, "/cwd/") || contains(path, "/root/") || contains(path, "/fd/"));
}

/// While it precompiles, NVRTC has scratch files named /tmp/edg<count>_<process>.
bool is_scratch(std::string_view path) {
  static const std::string process = '_' + std::to_string(::getpid());
  return path.starts_with("/tmp/edg") && path.ends_with(process);
}

/// Relative names are NVRTC's own built-in files, as every folder that it is given is absolute.
bool is_observed(std::string_view path) {
  return active && path.starts_with('/') && !is_kernel_file(path) && !is_scratch(path);
}

std::string normal(const std::string& path) {
  return std::filesystem::path(path).lexically_normal().native();
}

std::optional<std::string> descriptor_path(std::string_view path) {
  if (!path.starts_with(new_file_at_descriptor)) return std::nullopt;
  return replace_all(path, new_file_at_descriptor, "/proc/self/fd/");
}

FILE* open_file(const char* path, const char* mode) {
  static const auto real = reinterpret_cast<decltype(&std::fopen)>(::dlsym(RTLD_NEXT, "fopen"));
  if (const auto target = descriptor_path(path)) {
    descriptor_opened = true;
    return real(target->c_str(), mode);
  }
  // In memory, since /tmp may be full or read-only. NVRTC opens each only once.
  if (is_scratch(path)) return ::fdopen(::memfd_create("cukiln-scratch", 0), mode);
  if (!is_observed(path) || mode[0] != 'r' || std::strchr(mode, '+')) return real(path, mode);
  const auto text = active->open(path);
  errno = ENOENT;
  return text ? ::fmemopen(const_cast<char*>(text->data()), text->size(), "r") : nullptr;
}

int stat_file(const char* path, struct stat* status) {
  if (const auto target = descriptor_path(path)) {
    errno = ENOENT;
    return descriptor_opened ? ::fstatat(AT_FDCWD, target->c_str(), status, 0) : -1;
  }
  const int result = ::fstatat(AT_FDCWD, path, status, 0);
  if (!is_observed(path)) return result;
  const bool is_folder = result == 0 && S_ISDIR(status->st_mode);
  const auto stamp = active->look(path);
  errno = ENOENT;
  if (!stamp) return is_folder ? 0 : -1;
  // Device and inode stay true, since `#pragma once` goes by them.
  *status = {};
  status->st_mode = S_IFREG | 0444;
  status->st_nlink = 1;
  status->st_dev = stamp->device;
  status->st_ino = stamp->inode;
  status->st_size = stamp->size;
  return 0;
}

}  // namespace

TrackedFiles::Watch::Watch(TrackedFiles& tracked) {
  active = &tracked;
  descriptor_opened = false;
}
TrackedFiles::Watch::~Watch() { active = nullptr; }

TrackedFiles::TrackedFiles(VirtualFiles virtual_files, Adapter adapter)
    : virtual_files_(std::move(virtual_files)), adapter_(std::move(adapter)) {}

void TrackedFiles::preset(const std::string& path, std::string_view bytes) {
  preset_path_ = path;
  preset_bytes_ = bytes;
}

void TrackedFiles::inherit(const std::vector<File>& files) {
  for (const File& file : files) {
    const auto [entry, added] = files_.insert_or_assign(file.observation.path, file);
    if (added) order_.push_back(&entry->second);
  }
}

TrackedFiles::File& TrackedFiles::visit(const std::string& path) {
  const auto [entry, added] = files_.try_emplace(path);
  Observation& seen = entry->second.observation;
  if (added) {
    order_.push_back(&entry->second);
    seen.path = path;
    if (const auto stamp = stamp_file(path.c_str())) {
      seen.seen = Seen::present;
      seen.stamp = *stamp;
    }
  }
  return entry->second;
}

void TrackedFiles::read(File& file) {
  Observation& seen = file.observation;
  auto content = seen.path == preset_path_ ? FileContent{std::string(preset_bytes_), seen.stamp}
                                           : read_and_settle(seen.path);
  if (!content) throw FileError(seen.path + " was deleted during the compile");
  seen.hash = hash_bytes(content->bytes);
  // If the file was replaced since `stat`, the compiler goes on knowing it by the old inode.
  seen.settled = content->settled && content->stamp == seen.stamp;
  seen.seen = Seen::read;
  file.text = adapter_(seen.path, std::move(content->bytes));
}

std::optional<std::string_view> TrackedFiles::open(const std::string& path) {
  auto text = text_of(path);
  if (text && filter_) text = filter_(path, *text);
  if (listener_) listener_(normal(path), text.value_or(""));
  return text;
}

std::optional<std::string_view> TrackedFiles::text_of(const std::string& path) {
  if (path.starts_with(virtual_folder)) return virtual_files_(normal(path));
  File& file = visit(path);
  try {
    if (file.observation.seen == Seen::present) read(file);
  } catch (const Error& error) {
    if (refusal_.empty()) refusal_ = error.what();
    return std::nullopt;
  }
  if (file.observation.seen != Seen::read) return std::nullopt;
  return file.text;
}

std::optional<Stamp> TrackedFiles::look(const std::string& path) {
  if (listener_) listener_(normal(path), "");
  if (path.starts_with(virtual_folder)) {
    const std::string name = normal(path);
    const auto text = virtual_files_(name);
    if (!text) return std::nullopt;
    return Stamp{.inode = hash_bytes(name).low, .size = static_cast<std::int64_t>(text->size())};
  }
  const Observation& seen = visit(path).observation;
  if (seen.seen == Seen::absent) return std::nullopt;
  return seen.stamp;
}

std::vector<Observation> TrackedFiles::inputs() const {
  std::vector<Observation> inputs;
  for (const File* file : order_) {
    const Observation& seen = file->observation;
    // NVRTC looks at the main file and its folder for their identity alone.
    const bool is_main = seen.path == preset_path_ && seen.seen != Seen::read;
    const bool is_above_main = preset_path_.starts_with(seen.path + '/') || seen.path == "/";
    if (!is_main && !is_above_main) inputs.push_back(seen);
  }
  return inputs;
}

}  // namespace cukiln::detail

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {
FILE* fopen(const char* path, const char* mode) { return cukiln::detail::open_file(path, mode); }
int __xstat(int /*version*/, const char* path, struct stat* status) {
  return cukiln::detail::stat_file(path, status);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
