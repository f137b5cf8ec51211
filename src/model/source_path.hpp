#pragma once

#include "support/text.hpp"

#include <cstdint>
#include <tuple>

namespace cukiln::detail {

/// Paths under this exist only in a worker's memory.
constexpr std::string_view virtual_folder = "/__cukiln__/";

/// Where a source file or a folder of them is: on disk, or in memory, as a Source and the sources
/// of a bundle are.
class SourcePath {
public:
  SourcePath() = default;
  static SourcePath on_disk(std::string absolute) { return {Place::disk, std::move(absolute)}; }
  /// An empty name is the folder that holds all such files.
  static SourcePath in_memory(std::string_view name) {
    return {Place::memory, std::string(name.substr(name.starts_with('/') ? 1 : 0))};
  }

  [[nodiscard]] bool is_in_memory() const { return place_ == Place::memory; }
  /// What people call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// What the compiler opens.
  [[nodiscard]] std::string path() const {
    if (!is_in_memory()) return name_;
    return name_.empty() ? std::string(memory_folder) : fmt::format("{}/{}", memory_folder, name_);
  }
  /// A message of the compiler's, with names in place of the paths of files in memory.
  static std::string with_names(std::string_view text) {
    return replace_all(text, std::string(memory_folder) + '/', "");
  }

  static auto fields(auto& s) { return std::tie(s.place_, s.name_); }

private:
  enum class Place : std::uint8_t { disk, memory };
  static constexpr std::string_view memory_folder = "/__cukiln__/memory";

  SourcePath(Place place, std::string name) : place_(place), name_(std::move(name)) {}

  Place place_ = Place::disk;
  std::string name_;
};

}  // namespace cukiln::detail
