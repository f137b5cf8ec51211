#pragma once

#include "support/archive.hpp"

#include <elf.h>

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// The T at `offset`. Throws CorruptData.
template <class T>
T read_at(std::string_view bytes, std::uint64_t offset) {
  take_bytes(bytes, offset);
  T value;
  std::memcpy(&value, take_bytes(bytes, sizeof value).data(), sizeof value);
  return value;
}

struct ElfSection {
  std::string_view name;
  std::string_view bytes;
  Elf64_Shdr header;
};

inline bool is_elf(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

/// Views into `image`. Throws CorruptData.
std::vector<ElfSection> elf_sections(std::string_view image);
std::string_view elf_string(std::string_view table, std::uint64_t offset);

/// What tells one build of a library from another, without loading it: its GNU build ID, or the
/// hash of the whole file if it has none. Throws FileError.
std::string library_identity(const std::string& path);

/// Of the program or shared library that holds an address.
struct LoadedBuild {
  /// As library_identity gives it. If the file cannot be read, it is like no other.
  std::string identity;
  /// That of its file, which changes even where building it again gives the same bytes.
  std::int64_t mtime_ns = 0;
};
/// As it was when this process first asked. Thread-safe.
LoadedBuild build_at(const void* address);

}  // namespace cukiln::detail
