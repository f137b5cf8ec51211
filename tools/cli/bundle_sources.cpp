#include "bundle_sources.hpp"

#include "bundle/local_files.hpp"
#include "bundle/match.hpp"
#include "bundle/words.hpp"
#include "support/text.hpp"
#include "toolchain/toolchain.hpp"
#include "worker/source/edits.hpp"

#include <algorithm>

namespace cukiln::cli {
namespace {

using namespace detail;
namespace fs = std::filesystem;

/// Its targets may need more than one toolkit.
std::vector<std::string> toolkit_folders(const BundledFile& file) {
  static ToolchainFinder finder({});
  std::vector<std::string> folders;
  const std::string targets = bundled_targets(file);
  for (const std::string_view arch : split(targets, ',')) {
    for (const std::string& folder : finder.get(std::string(trim(arch))).include_dirs) {
      if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
    }
  }
  return folders;
}

/// A toolkit may be in /usr/include, with other libraries in folders below.
bool in_toolkit(const std::string& path, const BundledFile& file) {
  const auto depth = [&](const auto& folders) {
    std::size_t deepest = 0;
    for (const std::string_view folder : folders) {
      if (path.starts_with(std::string(folder) + '/')) deepest = std::max(deepest, folder.size());
    }
    return deepest;
  };
  const std::size_t toolkit = depth(toolkit_folders(file));
  return toolkit != 0 && toolkit >= std::max(depth(file.include_dirs), depth(system_folders));
}

/// The headers that a text names in any branch, also in __has_include.
std::vector<std::string> headers_named(std::string_view text) {
  std::vector<std::string> names;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for_each_directive(text, [&](const TokenRun& words) {
    if (!words[0].text.starts_with("include") && !contains(words.spelling(), "__has_include"))
      return;
    const char* open = nullptr;
    for (std::size_t at = 1; at < words.size(); ++at) {
      const Token& part = words[at];
      if (part.text.starts_with('"')) names.emplace_back(part.text.substr(1, part.text.size() - 2));
      if (part == ">" && open) names.emplace_back(std::exchange(open, nullptr), part.text.data());
      if (part == "<") open = part.text.data() + 1;
    }
  });
  return names;
}

}  // namespace

void add_inputs(BundledFile& file, const std::set<std::string>& read, const Settings& settings) {
  for (const fs::path path : read) {
    const auto content = in_toolkit(path, file) ? std::nullopt : read_file(path);
    if (!content) continue;
    file.inputs[path.lexically_normal()] = hash_bytes(content->bytes);
    note_flag_macros(content->bytes, settings, file);
  }
  for (const std::string& flag : settings.flags) note_flag_macros(flag, settings, file);
}

void add_searches(BundledFile& file, const Recipe& recipe, const std::set<std::string>& tried,
                  const std::set<std::string>& read) {
  // Under `#pragma once`, a file is read by only the first of its names.
  std::set<Stamp> included;
  for (const std::string& path : read) included.insert(stamp_file(path.c_str()).value_or(Stamp()));
  // Zero if it is missing, and nothing if the compiler only asked whether it is there.
  const auto outcome = [&](const std::string& path) -> std::optional<Hash> {
    const auto content = read_file(path);
    if (!content) return Hash();
    if (!read.contains(path) && !included.contains(content->stamp)) return std::nullopt;
    return hash_bytes(content->bytes);
  };
  std::set<std::string> unexplained = tried;
  std::vector<std::string> files = pre_includes(recipe.job.settings);
  std::erase_if(files, [](const std::string& name) { return !name.starts_with('/'); });
  files.push_back(recipe.job.main.path());
  for (const SourcePath& other : recipe.link) files.push_back(other.path());

  std::vector<std::string> folders = recipe.job.include_dirs;
  std::ranges::move(toolkit_folders(file), std::back_inserter(folders));
  folders.insert(folders.end(), system_folders.begin(), system_folders.end());
  // Every search starts in the first folder.
  for (const std::string& first : tried) {
    if (!first.starts_with(folders[0] + '/') || std::ranges::count(files, first) != 0) continue;
    const std::string name = first.substr(folders[0].size() + 1);
    std::optional<Hash> found = Hash();
    std::vector<std::string> missed;
    for (std::size_t i = 0; i < folders.size() && found == Hash(); ++i) {
      std::string path = fmt::format("{}/{}", folders[i], name);
      if (tried.contains(path)) {
        if ((found = outcome(path)) == Hash()) missed.push_back(std::move(path));
      } else if (i < recipe.job.include_dirs.size() && stamp_file(path.c_str())) {
        // A search would have come to it, so the first path was tried for another reason.
        found.reset();
        missed.clear();
      }
    }
    for (const std::string& path : missed) unexplained.erase(path);
    if (found) file.searched[name] = *found;
  }

  std::vector<std::string> own = recipe.job.include_dirs;
  for (const fs::path path : files) own.push_back(path.parent_path());
  for (const std::string& path : unexplained) {
    for (const std::string& folder : own) {
      if (!path.starts_with(folder + '/') || in_toolkit(path, file) || is_system_folder(path))
        continue;
      const std::string rest = path.substr(folder.size());
      if (read.contains(path) && !contains(rest, "/../")) continue;
      if (const auto hash = outcome(path))
        file.nearby[absolute_path(fs::path(folder).lexically_normal()) + rest] = *hash;
    }
  }
}

void add_sources(Bundle& bundle, const BundledFile& file, const std::set<std::string>& read) {
  std::vector<fs::path> pending(read.begin(), read.end());
  std::map<std::pair<std::uint64_t, std::uint64_t>, fs::path> first_names;
  std::map<std::string, std::string> texts;
  while (!pending.empty()) {
    const fs::path path = std::move(pending.back());
    pending.pop_back();
    const fs::path name = path.lexically_normal();
    const auto content = in_toolkit(path, file) ? std::nullopt : read_file(path);
    if (!content) continue;
    const auto [first, is_new] =
        first_names.emplace(std::pair(content->stamp.device, content->stamp.inode), name);
    if (texts.emplace(name, content->bytes).first->second != content->bytes) {
      throw ArgumentError(fmt::format("{} cannot be packed: through a symbolic link, it is not {}",
                                      path.native(), name.native()));
    }
    // A link to a header must not seem to be a second one.
    const bool is_link = first->second != name && contains(content->bytes, "pragma once") &&
                         !bundle.sources.contains(name);
    bundle.sources.emplace(
        name, !is_link
                  ? content->bytes
                  : fmt::format("#include \"{}\"\n",
                                first->second.lexically_relative(name.parent_path()).native()));
    for (const std::string& header :
         is_new ? headers_named(content->bytes) : std::vector<std::string>()) {
      if (header.starts_with('/') && read.contains(header)) {
        throw ArgumentError(
            fmt::format("{} cannot be packed: it includes {} by its absolute path. Use -I",
                        path.native(), header));
      }
      pending.push_back(path.parent_path() / header);
      for (const fs::path folder : file.include_dirs) pending.push_back(folder / header);
    }
  }
}

}  // namespace cukiln::cli
