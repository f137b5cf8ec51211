#include "cc/device/fatbin.hpp"

#include "model/target.hpp"
#include "support/elf.hpp"

namespace cukiln::detail {
namespace {

std::string padded(std::string bytes) {
  bytes.resize((bytes.size() + 7) / 8 * 8);
  return bytes;
}

std::string fatbin_entry(const Artifact& build) {
  constexpr std::uint32_t head_size = 64;
  constexpr std::uint64_t for_64_bit_linux = 0x11;
  const Target target(build.arch);
  std::uint64_t flags = for_64_bit_linux | (target.suffix == 'a'   ? 1U << 20
                                            : target.suffix == 'f' ? 1U << 21
                                                                   : 0U);
  std::array<std::uint16_t, 2> version{};
  // After the head may come an empty string of options, and what a newer cubin can run on.
  std::optional<std::string> more;
  if (target.is_ptx) {
    const std::string_view image = build.image;
    const std::string_view number = trim(image.substr(image.find(".version") + 8, 8));
    version = {static_cast<std::uint16_t>(leading_number(number.substr(number.find('.') + 1))),
               static_cast<std::uint16_t>(leading_number(number))};
    more.emplace();
  } else {
    version = {static_cast<std::uint16_t>(build.image.at(EI_ABIVERSION)), 1};
    for (const ElfSection& section : elf_sections(build.image)) {
      if (section.name == ".nv.compat" && target.number >= 100) more = section.bytes;
    }
    if (more) flags |= 1U << 24;
  }
  const std::string tail =
      more ? padded(encode(head_size + 8, static_cast<std::uint32_t>(more->size())) + '\0' + *more)
           : "";
  const std::string image = padded(target.is_ptx ? build.image + '\0' : build.image);
  const std::uint16_t kind = target.is_ptx ? 1 : 2;
  return encode(kind, std::uint16_t{0x101}, head_size + static_cast<std::uint32_t>(tail.size()),
                std::uint64_t{image.size()}, std::uint32_t{0}, more ? head_size : 0U, version[0],
                version[1], target.number, std::uint64_t{0}, flags, std::uint64_t{0},
                std::uint64_t{0}) +
         tail + image;
}

}  // namespace

std::string write_fatbin(std::span<const Artifact> builds) {
  std::string entries;
  for (const Artifact& build : builds) entries += fatbin_entry(build);
  return encode(std::uint32_t{0xBA55ED50}, std::uint16_t{1}, std::uint16_t{16},
                std::uint64_t{entries.size()}) +
         entries;
}

}  // namespace cukiln::detail
