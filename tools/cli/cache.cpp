#include "cache/manifest.hpp"
#include "cache/settings.hpp"
#include "cache/upkeep.hpp"
#include "commands.hpp"
#include "support/archive.hpp"
#include "support/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <iomanip>
#include <iostream>

namespace cukiln::cli {
namespace {

using namespace detail;

std::string size_text(std::uint64_t bytes) {
  constexpr std::uint64_t mebibyte = 1 << 20;
  return bytes < 10 * mebibyte ? fmt::format("{} KiB", bytes >> 10)
                               : fmt::format("{} MiB", bytes >> 20);
}

void stats(const CacheSettings& settings, const std::vector<StoredFile>& files) {
  std::uint64_t total = 0;
  for (const StoredFile& file : files) total += file.bytes;
  std::cout << fmt::format(
      "folder   {}\nresults  {}\nfiles    {}\nsize     {}\nlimit    {}\n", settings.folder,
      std::ranges::count(files, "manifest", &StoredFile::kind), files.size(), size_text(total),
      settings.size_limit == 0 ? "none" : size_text(settings.size_limit));
}

void list(const Store& store, const std::vector<StoredFile>& files) {
  for (auto file = files.rbegin(); file != files.rend(); ++file) {
    try {
      const auto bytes = file->kind == "manifest" ? inspect(*file) : std::nullopt;
      if (!bytes) continue;
      const auto manifest = decode<Manifest>(*bytes);
      const Hash& id = manifest.artifact;
      const auto stored = inspect({store.path_of({"code", id}), "code", id, 0, 0});
      if (!stored) continue;
      const Artifact artifact = stored_artifact(*stored);
      std::vector<std::string> kernels;
      kernels.reserve(artifact.kernels.size());
      for (const KernelRecord& kernel : artifact.kernels) kernels.push_back(kernel.name);
      const std::time_t used = file->used / 1'000'000'000;
      std::cout << std::put_time(std::localtime(&used), "%F %T")
                << fmt::format("  {:11} {:>9}  {}: {}\n", artifact.arch,
                               size_text(blocks_of(stored->size()) * block_bytes), manifest.name,
                               join(kernels, ", "));
    } catch (const CorruptData&) {
      std::cerr << file->path << " cannot be listed: run `cukiln cache verify`\n";
    }
  }
}

int verify(const std::vector<StoredFile>& files) {
  std::size_t good = 0;
  std::size_t damaged = 0;
  for (const StoredFile& file : files) {
    try {
      if (file.is_entry() && inspect(file)) ++good;
    } catch (const CorruptData& error) {
      ++damaged;
      std::cout << fmt::format(
          "{}: {}; {}\n", file.path, error.what(),
          ::unlink(file.path.c_str()) == 0 ? "removed" : "it cannot be removed");
    }
  }
  std::cout << fmt::format("{} good, {} damaged\n", good, damaged);
  return damaged == 0 ? success : failure;
}

int shrink(const Store& store, std::uint64_t limit) {
  const Removed removed = trim(store, limit);
  std::cout << fmt::format("removed {} files, {}\n", removed.files, size_text(removed.bytes));
  for (const StoredFile& file : stored_files(store)) {
    if (file.bytes > limit &&
        ::access(file.path.substr(0, file.path.rfind('/')).c_str(), W_OK) != 0)
      throw Error(fmt::format("cannot remove {}: {}", file.path, error_text(errno)));
    limit -= std::min(limit, file.bytes);
  }
  return success;
}

}  // namespace

int cache(const std::string& action, const std::string& size) {
  const CacheSettings settings;
  if (settings.folder.empty()) throw SetupError("HOME is not set: set CUKILN_CACHE_DIR");
  const Store store(settings.folder);
  if (action == "clear") return shrink(store, 0);
  if (action == "trim") {
    const std::uint64_t usual = settings.size_limit == 0 ? ~std::uint64_t{0} : settings.size_limit;
    return shrink(store, size.empty() ? usual : parse_size(size, "--size"));
  }
  const std::vector<StoredFile> files = stored_files(store);
  if (action == "verify") return verify(files);
  action == "list" ? list(store, files) : stats(settings, files);
  return success;
}

}  // namespace cukiln::cli
