#include "worker/link/strip.hpp"

#include "support/elf.hpp"

#include <algorithm>
#include <unordered_set>

namespace cukiln::detail {
namespace {

using Names = std::unordered_set<std::string_view>;

template <class T>
void write_at(std::string& bytes, std::uint64_t offset, const T& value) {
  std::memcpy(&bytes.at(offset), &value, sizeof value);
}

/// Gives a section shorter contents, and closes the gap as far as keeps all that follows aligned.
void shrink_section(std::string& image, std::size_t index, std::string contents) {
  auto header = read_at<Elf64_Ehdr>(image, 0);
  const auto section_at = [&](std::size_t i) { return header.e_shoff + i * sizeof(Elf64_Shdr); };
  auto shrunk = read_at<Elf64_Shdr>(image, section_at(index));
  const std::uint64_t room = shrunk.sh_size;
  const std::uint64_t gap = (room - contents.size()) / 1024 * 1024;
  shrunk.sh_size = contents.size();
  write_at(image, section_at(index), shrunk);
  contents.resize(room - gap);
  image.replace(shrunk.sh_offset, room, contents);

  const auto move = [&](auto& offset) { offset -= offset >= shrunk.sh_offset + room ? gap : 0; };
  move(header.e_shoff);
  move(header.e_phoff);
  write_at(image, 0, header);
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    auto section = read_at<Elf64_Shdr>(image, section_at(i));
    move(section.sh_offset);
    write_at(image, section_at(i), section);
  }
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    auto segment = read_at<Elf64_Phdr>(image, header.e_phoff + i * sizeof(Elf64_Phdr));
    move(segment.p_offset);
    write_at(image, header.e_phoff + i * sizeof(Elf64_Phdr), segment);
  }
}

/// A variable costs a symbol, and a relocation in the table of addresses that code reads. Symbols
/// are known by number all over a cubin, so each is left as the blank that ptxas itself writes.
std::string strip_cubin(const std::string& cubin, const Names& unused) {
  const std::vector<ElfSection> sections = elf_sections(cubin);
  const auto symbols = std::ranges::find(sections, ".symtab", &ElfSection::name);
  const auto addresses = std::ranges::find(sections, ".rela.nv.constant4", &ElfSection::name);
  // From sm_100 on there is a second set of tables, which this does not know.
  const bool has_twins = std::ranges::any_of(
      sections, [](const ElfSection& one) { return one.name.starts_with(".nv.merc"); });
  if (symbols == sections.end() || addresses == sections.end() || has_twins) return cubin;
  const std::size_t strings = symbols->header.sh_link;
  if (strings == read_at<Elf64_Ehdr>(cubin, 0).e_shstrndx) return cubin;

  std::unordered_set<std::uint64_t> needed;
  for (const ElfSection& section : sections) {
    if (&section == &*addresses ||
        (section.header.sh_type != SHT_RELA && section.header.sh_type != SHT_REL))
      continue;
    const std::size_t width =
        section.header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (std::size_t at = 0; at < section.bytes.size(); at += width)
      needed.insert(ELF64_R_SYM(read_at<Elf64_Rel>(section.bytes, at).r_info));
  }

  std::string image = cubin;
  std::string names(1, '\0');
  std::unordered_set<std::uint64_t> blanked;
  for (std::size_t i = 1; i < symbols->bytes.size() / sizeof(Elf64_Sym); ++i) {
    auto symbol = read_at<Elf64_Sym>(symbols->bytes, i * sizeof(Elf64_Sym));
    const std::string_view name = elf_string(sections.at(strings).bytes, symbol.st_name);
    if (symbol.st_info == ELF64_ST_INFO(STB_LOCAL, STT_OBJECT) && unused.contains(name) &&
        !needed.contains(i)) {
      symbol = {.st_name = 0,
                .st_info = 0,
                .st_other = STV_INTERNAL,
                .st_shndx = SHN_UNDEF,
                .st_value = 0,
                .st_size = 0};
      blanked.insert(i);
    } else if (!name.empty()) {
      symbol.st_name = static_cast<Elf64_Word>(names.size());
      names.append(name).push_back('\0');
    } else {
      symbol.st_name = 0;
    }
    write_at(image, symbols->header.sh_offset + i * sizeof(Elf64_Sym), symbol);
  }
  if (blanked.empty() || names.size() > sections[strings].bytes.size()) return cubin;

  std::string relocations;
  for (std::size_t at = 0; at < addresses->bytes.size(); at += sizeof(Elf64_Rela)) {
    if (!blanked.contains(ELF64_R_SYM(read_at<Elf64_Rela>(addresses->bytes, at).r_info))) {
      relocations += addresses->bytes.substr(at, sizeof(Elf64_Rela));
    }
  }
  shrink_section(image, static_cast<std::size_t>(addresses - sections.begin()),
                 std::move(relocations));
  shrink_section(image, strings, std::move(names));
  return image;
}

}  // namespace

void strip_unused_variables(const Ptx& ptx, Artifact& artifact) {
  // Debugging information names variables outside any declaration.
  if (ptx.has_debug_info()) return;
  Names users;
  for (const VariableRecord& variable : artifact.variables) users.insert(variable.symbol);
  std::vector<std::size_t> roots;
  for (std::size_t i = 0; i < ptx.items().size(); ++i) {
    if (ptx.items()[i].kind != PtxItem::Kind::variable || users.contains(ptx.items()[i].name))
      roots.push_back(i);
  }
  const std::set<std::size_t> reached = ptx.reachable(roots);

  Names unused;
  std::string text;
  const char* copied = ptx.text().data();
  for (std::size_t i = 0; i < ptx.items().size(); ++i) {
    const PtxItem& item = ptx.items()[i];
    if (reached.contains(i) || item.text.data() < copied) continue;
    unused.insert(item.name);
    text.append(copied, item.text.data());
    copied = item.text.data() + item.text.size();
  }
  if (unused.empty()) return;
  artifact.image = is_elf(artifact.image)
                       ? strip_cubin(artifact.image, unused)
                       : text.append(copied, ptx.text().data() + ptx.text().size());
}

}  // namespace cukiln::detail
