#include "tune/results/inputs.hpp"

#include "bundle/words.hpp"
#include "pipeline/product.hpp"

namespace cukiln::detail::tuning {
namespace {

Hash content_hash(const std::string& path) {
  try {
    const auto content = read_file(path, max_blob_bytes);
    return content ? hash_bytes(content->bytes) : Hash();
  } catch (const FileError&) {
    return {};
  }
}

/// The innermost of `folders` that has `path`, or null.
const std::string* folder_of(const std::string& path, const std::vector<std::string>& folders) {
  const std::string* found = nullptr;
  for (const std::string& folder : folders) {
    if (path.starts_with(folder + '/') && (!found || folder.size() > found->size()))
      found = &folder;
  }
  return found;
}

}  // namespace

InputNames::InputNames(const Recipe& recipe)
    : main_(recipe.job.main.path()), roots_(recipe.job.roots()) {
  for (const SourcePath& other : recipe.link)
    roots_.push_back(std::filesystem::path(other.path()).parent_path());
  if (!recipe.job.main.is_in_memory() && !recipe.bundled)
    stamps_[main_] = stamp_file(main_.c_str());
}

bool InputNames::add(Record& record, const std::vector<std::string>& paths,
                     const std::vector<std::string>& toolkit) {
  const std::size_t before = record.inputs.size();
  for (const std::string& path : paths) {
    if (path == main_ || path.starts_with(virtual_folder) || !seen_.insert(path).second) continue;
    const std::string* root = folder_of(path, roots_);
    const std::string* tools = folder_of(path, toolkit);
    if (tools && (!root || tools->size() >= root->size())) continue;
    const std::optional<Stamp> stamp = stamp_file(path.c_str());
    const Hash hash = content_hash(path);
    // Each of the toolkit's headers may have been looked for there.
    if (hash == Hash() && (!root || std::ranges::count(system_folders, *root) != 0)) continue;
    // Of the many that were only looked for, hold() tells in the end.
    if (hash != Hash()) stamps_[path] = stamp;
    record.inputs.emplace(
        root ? std::to_string(root - roots_.data()) + path.substr(root->size()) : path, hash);
  }
  return record.inputs.size() != before;
}

void InputNames::check_untouched() const {
  for (const auto& [path, stamp] : stamps_) {
    if (stamp_file(path.c_str()) != stamp)
      throw StartAgain(path + " was edited while it was being tuned");
  }
}

bool InputNames::hold(const Record& record) const {
  return std::ranges::all_of(record.inputs, [&](const auto& input) {
    const std::string& name = input.first;
    const std::size_t slash = name.find('/');
    if (slash == 0) return content_hash(name) == input.second;
    const auto root = leading_number(name);
    return slash != std::string::npos && root < roots_.size() &&
           content_hash(roots_[root] + name.substr(slash)) == input.second;
  });
}

std::string source_hash(const Recipe& recipe) {
  const Job& job = recipe.job;
  if (recipe.bundled) return hash_of(recipe.bundled->file->inputs).hex();
  const std::string text =
      job.main.is_in_memory() ? job.source : read_main_file(job.main.path(), max_blob_bytes);
  std::vector<std::string> linked;
  for (const SourcePath& other : recipe.link)
    linked.push_back(std::filesystem::path(other.name()).filename());
  // These bring in files of which the record's inputs know nothing.
  std::vector<Hash> included;
  for (const std::string& flag : job.settings.flags) {
    if (!flag.starts_with(pre_include)) continue;
    const std::string name = flag.substr(pre_include.size());
    included.push_back(name.starts_with('/') ? content_hash(name) : hash_bytes(name));
  }
  return hash_of(text, job.memory_files, linked, included, job.include_dirs.size()).hex();
}

}  // namespace cukiln::detail::tuning
