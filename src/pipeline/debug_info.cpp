#include "pipeline/debug_info.hpp"

#include "cache/store.hpp"
#include "support/elf.hpp"
#include "support/log.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr std::string_view lines_flag = "--generate-line-info";
constexpr std::string_view full_flag = "--device-debug";

/// By name.
using SourceTexts = std::map<std::string, std::string_view>;

/// The offsets at which the image's debugging information has `text`.
std::vector<std::size_t> debug_mentions(std::string_view image, std::string_view text) {
  std::vector<std::size_t> offsets;
  const auto search = [&](std::string_view part) {
    for (auto at = part.find(text); at < part.size(); at = part.find(text, at + 1))
      offsets.push_back(static_cast<std::size_t>(part.data() - image.data()) + at);
  };
  if (is_elf(image)) {
    for (const ElfSection& section : elf_sections(image)) {
      if (contains(section.name, "debug")) search(section.bytes);
    }
  } else {
    for (const std::string_view line : split(image, '\n')) {
      if (trim(line).starts_with(".file")) search(line);
    }
  }
  return offsets;
}

/// Whether it is this user's link to `target`, or could be made so.
bool leads_to(const std::string& link, const std::string& target) {
  if (::symlink(target.c_str(), link.c_str()) == 0) return true;
  struct stat status {};
  std::error_code error;
  if (::lstat(link.c_str(), &status) != 0 || status.st_uid != ::geteuid()) return false;
  return std::filesystem::read_symlink(link, error) == target;
}

/// Debugging information is full of offsets, so the path must have the `length` of the one that it
/// replaces. It leads through a short link, of which each user has one for each cache folder.
std::string folder_with(const SourceTexts& texts, std::size_t length, const Store& store) {
  const std::string own = copies_mark + hash_of(texts).hex().substr(0, 6);
  for (const auto& [name, text] : texts) store.put_source(fmt::format("{}/{}", own, name), text);
  const std::string target = store.sources_folder();
  const std::size_t room = length - own.size() - 1;
  for (const std::string& place :
       {environment("TMPDIR"), std::string("/tmp"), std::string("/dev/shm")}) {
    for (std::uint64_t attempt = 0;
         place.starts_with('/') && place.size() + 1 < room && attempt < 16; ++attempt) {
      const std::string name = hash_of(target, std::uint64_t{::geteuid()}, attempt).hex();
      const std::string link = fmt::format("{}/{}", place, name).substr(0, room);
      if (leads_to(link, target)) return fmt::format("{}/{}", link, own);
    }
  }
  throw FileError("a link cannot be made in /tmp or /dev/shm");
}

}  // namespace

DebugInfo debug_info_from_environment() {
  const std::string value = environment("CUKILN_DEBUG_INFO");
  if (value.empty() || value == "off") return DebugInfo::none;
  if (value == "lines") return DebugInfo::lines;
  if (value == "full") return DebugInfo::full;
  throw ArgumentError(fmt::format("CUKILN_DEBUG_INFO is \"{}\"; use lines, full or off", value));
}

void require_debug_info(DebugInfo wanted, Recipe& recipe) {
  std::vector<std::string>& flags = recipe.job.settings.flags;
  if (wanted == DebugInfo::none || recipe.is_image() || std::ranges::count(flags, full_flag) != 0 ||
      (wanted == DebugInfo::lines && std::ranges::count(flags, lines_flag) != 0))
    return;
  if (recipe.bundled && recipe.bundled->bundle->sources.empty()) {
    recipe.warnings.push_back(
        fmt::format("CUKILN_DEBUG_INFO has no effect on {}: its bundle has no sources to compile",
                    recipe.file()));
    return;
  }
  if (recipe.bundled) recipe.bundled->mismatch = "CUKILN_DEBUG_INFO asks for another build";
  std::erase(flags, lines_flag);  // ptxas warns of both together
  // After the standard, where CompileOptions::line_info puts it, so that they share cached builds.
  flags.emplace(flags.begin() + 1, wanted == DebugInfo::full ? full_flag : lines_flag);
}

void expose_memory_files(const Job& job, const Store& store, Product& product) {
  const auto has = [&](std::string_view flag) {
    return std::ranges::count(job.settings.flags, flag) != 0;
  };
  if (!has(lines_flag) && !has(full_flag)) return;
  const std::string unreal = SourcePath::in_memory("").path();
  const std::vector<std::size_t> mentions = debug_mentions(product.result.artifact->image, unreal);
  if (mentions.empty()) return;

  SourceTexts texts(job.memory_files.begin(), job.memory_files.end());
  if (job.main.is_in_memory()) texts[job.main.name()] = job.source;
  try {
    const std::string folder = folder_with(texts, unreal.size(), store);
    auto artifact = std::make_shared<Artifact>(*product.result.artifact);
    for (const std::size_t at : mentions) artifact->image.replace(at, folder.size(), folder);
    product.result.artifact = std::move(artifact);
    log(LogLevel::info, "debuggers find the text of {} in {}", job.main.name(), folder);
  } catch (const FileError& error) {
    log(LogLevel::warning, "debuggers will not find the text of {}: {}", job.main.name(),
        error.what());
  }
}

}  // namespace cukiln::detail
