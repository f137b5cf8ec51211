#include "worker/link/ready_made.hpp"

#include "image/image.hpp"
#include "support/elf.hpp"
#include "worker/unit/explain.hpp"

#include <algorithm>
#include <set>

namespace cukiln::detail {
namespace {

constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";

struct FatbinEntry {
  static constexpr std::uint16_t ptx = 1;
  static constexpr std::uint16_t lto_ir = 8;

  std::uint16_t kind;
  std::uint32_t number;
  std::string_view bytes;
};

/// The file and each entry start with a header that gives its own size and that of what follows.
/// Throws CorruptData.
std::vector<FatbinEntry> fatbin_entries(std::string_view file) {
  const auto size = read_at<std::uint64_t>(file, 8);
  take_bytes(file, read_at<std::uint16_t>(file, 6));
  std::vector<FatbinEntry> entries;
  for (std::string_view rest = take_bytes(file, size); !rest.empty();) {
    const std::string_view head = take_bytes(rest, read_at<std::uint32_t>(rest, 4));
    entries.push_back({read_at<std::uint16_t>(head, 0), read_at<std::uint32_t>(head, 28),
                       take_bytes(rest, read_at<std::uint64_t>(head, 8))});
  }
  if (entries.empty()) throw CorruptData("it is empty");
  return entries;
}

/// nvJitLink passes over a whole program without a word.
void require_relocatable(const std::string& file, std::string_view image) {
  if (is_elf(image) && read_at<Elf64_Ehdr>(image, 0).e_type != ET_REL)
    throw CompileError(file + " is a whole program, and cannot be linked: make it with -rdc=true");
}

void describe_fatbin(LinkTask::Object& object) {
  std::set<std::string> targets;
  for (const FatbinEntry& entry : fatbin_entries(object.artifact.image)) {
    require_relocatable(object.file, entry.bytes);
    targets.insert(fmt::format("{}_{}",
                               entry.kind == FatbinEntry::ptx      ? "compute"
                               : entry.kind == FatbinEntry::lto_ir ? "lto"
                                                                   : "sm",
                               entry.number));
  }
  object.artifact.arch = join(targets, ", ");
}

}  // namespace

LinkInput input_kind(const LinkTask::Object& object) {
  if (is_elf(object.artifact.image)) return LinkInput::cubin;
  if (!object.ready_made) return LinkInput::lto_ir;
  return object.artifact.image.starts_with(fatbin_magic) ? LinkInput::fatbin : LinkInput::ptx;
}

bool is_intermediate(const LinkTask::Object& object) {
  if (input_kind(object) != LinkInput::fatbin) return input_kind(object) == LinkInput::lto_ir;
  return std::ranges::count(fatbin_entries(object.artifact.image), FatbinEntry::lto_ir,
                            &FatbinEntry::kind) != 0;
}

void describe_ready_made(LinkTask::Object& object) {
  Artifact& artifact = object.artifact;
  try {
    if (input_kind(object) == LinkInput::fatbin) return describe_fatbin(object);
    artifact = read_image(object.file, std::move(artifact.image));
    require_relocatable(object.file, artifact.image);
    if (is_elf(artifact.image)) {
      artifact.defined = cubin_definitions(artifact.image);
    } else {
      list_symbols(Ptx(artifact.image), artifact);
    }
  } catch (const CorruptData& error) {
    throw CompileError(fmt::format("{} is damaged: {}", object.file, error.what()));
  }
}

}  // namespace cukiln::detail
