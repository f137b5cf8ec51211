#include "pipeline/product.hpp"

#include "support/archive.hpp"

#include <algorithm>

namespace cukiln::detail {

std::vector<std::string> Product::paths(bool read_only) const {
  std::vector<std::string> all;
  for (const Part& part : parts) {
    if (!part.path.empty()) all.push_back(part.path);
    std::ranges::move(part.result.paths(read_only), std::back_inserter(all));
  }
  return all;
}

Hash Product::identity() const {
  std::string all = encode(result.id);
  for (const Part& part : parts) all += encode(part.source, hash_bytes(part.result.manifest));
  return hash_bytes(all);
}

bool Product::is_current() const {
  return std::ranges::all_of(parts, [](const Part& part) {
    try {
      if (!part.path.empty() &&
          hash_bytes(read_main_file(part.path, max_blob_bytes)) != part.source)
        return false;
    } catch (const Error&) {
      return false;
    }
    return part.result.holds();
  });
}

void Product::add_to_log(const std::string& lines) {
  if (lines.empty()) return;
  Artifact copy = *result.artifact;
  copy.log.insert(0, lines);
  result.artifact = std::make_shared<const Artifact>(std::move(copy));
}

std::string read_main_file(const std::string& path, std::size_t limit) {
  try {
    if (auto content = read_file(path, limit)) return std::move(content->bytes);
  } catch (const FileError& error) {
    throw CompileError(error.what());
  }
  throw NotFoundError(path + " no longer exists");
}

}  // namespace cukiln::detail
