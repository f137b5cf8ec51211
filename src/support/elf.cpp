#include "support/elf.hpp"

#include "support/files.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <chrono>
#include <map>
#include <mutex>

namespace cukiln::detail {
namespace {

std::string read_range(const Descriptor& file, std::uint64_t offset, std::uint64_t size) {
  std::string bytes(std::min<std::uint64_t>(size, 1 << 16), '\0');
  const ssize_t count = ::pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  bytes.resize(count < 0 ? 0 : static_cast<std::size_t>(count));
  return bytes;
}

std::string build_id(const Descriptor& file) {
  const std::string start = read_range(file, 0, sizeof(Elf64_Ehdr));
  if (!is_elf(start)) throw CorruptData("it is not an ELF file");
  const auto header = read_at<Elf64_Ehdr>(start, 0);
  // By sections, since NVIDIA's wheels have been patched and their note segments left behind.
  const std::string table = read_range(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  for (std::size_t at = 0; at < table.size(); at += sizeof(Elf64_Shdr)) {
    const auto section = read_at<Elf64_Shdr>(table, at);
    if (section.sh_type != SHT_NOTE) continue;
    std::string note = read_range(file, section.sh_offset, section.sh_size);
    if (read_at<Elf64_Nhdr>(note, 0).n_type == NT_GNU_BUILD_ID) return note;
  }
  return {};
}

}  // namespace

std::string_view elf_string(std::string_view table, std::uint64_t offset) {
  take_bytes(table, offset);
  return table.substr(0, table.find('\0'));
}

std::vector<ElfSection> elf_sections(std::string_view image) {
  const auto header = read_at<Elf64_Ehdr>(image, 0);
  std::string_view segments = image;
  take_bytes(segments, header.e_phoff);
  take_bytes(segments, header.e_phnum * sizeof(Elf64_Phdr));

  std::vector<ElfSection> sections;
  for (unsigned i = 0; i < header.e_shnum; ++i) {
    ElfSection section{{}, {}, read_at<Elf64_Shdr>(image, header.e_shoff + i * sizeof(Elf64_Shdr))};
    // CUDA's own section types include some that take no room in the file.
    if (section.header.sh_type != SHT_NOBITS && section.header.sh_offset <= image.size()) {
      section.bytes = image.substr(section.header.sh_offset, section.header.sh_size);
    }
    sections.push_back(section);
  }
  if (header.e_shstrndx >= sections.size()) throw CorruptData("it has no section names");
  for (ElfSection& section : sections) {
    section.name = elf_string(sections[header.e_shstrndx].bytes, section.header.sh_name);
  }
  return sections;
}

std::string library_identity(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw FileError("cannot read " + path + ": " + error_text(errno));
  try {
    if (std::string id = build_id(file); !id.empty()) return id;
  } catch (const CorruptData& error) {
    throw FileError(path + " is not a library: " + error.what());
  }
  return hash_bytes(read_file(path, max_blob_bytes).value_or(FileContent{}).bytes).hex();
}

LoadedBuild build_at(const void* address) {
  static std::mutex mutex;
  static std::map<std::pair<const void*, std::string>, LoadedBuild> known;
  Dl_info info{};
  link_map* object = nullptr;
  ::dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  const std::string path = object && object->l_name[0] != '\0' ? object->l_name : "/proc/self/exe";
  const std::lock_guard lock(mutex);
  LoadedBuild& build = known[{info.dli_fbase, path}];
  try {
    if (build.identity.empty())
      build = {library_identity(path), stamp_file(path.c_str()).value_or(Stamp()).mtime_ns};
  } catch (const FileError&) {
    build.identity = std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
  }
  return build;
}

}  // namespace cukiln::detail
