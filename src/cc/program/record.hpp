// What cukiln-cc leaves in an object file, for a device link and for the companion library. Only
// the release that wrote a record reads it.
#pragma once

#include "model/job.hpp"
#include "support/archive.hpp"

namespace cukiln::detail {

/// How to find out whether an edit has changed the host's half of a source.
struct HostCheck {
  std::string folder{};
  std::vector<std::string> command{};
  std::vector<std::string> toolkit_dirs{};
  /// By path, the hash of each file that is no system header.
  std::map<std::string, Hash> files{};
  /// A short hash for each line that has any of it.
  std::vector<std::uint32_t> lines{};

  static auto fields(auto& s) {
    return std::tie(s.folder, s.command, s.toolkit_dirs, s.files, s.lines);
  }
};

struct UnitRecord {
  /// It ends the names of the symbols that tie the unit to its image.
  std::string id{};
  /// With no toolchain and no target.
  Job job{};
  HostCheck host{};
  /// It asks for a kernel's occupancy.
  bool inspects_kernels = false;

  static auto fields(auto& s) { return std::tie(s.id, s.job, s.host, s.inspects_kernels); }
};

struct ImageRecord {
  std::vector<UnitRecord> units{};
  /// One for each target.
  std::vector<Artifact> builds{};
  /// Its one unit waits for a device link, and the builds are objects.
  bool is_relocatable = false;

  static auto fields(auto& s) { return std::tie(s.units, s.builds, s.is_relocatable); }
};

std::string write_record(const ImageRecord& record);
/// All that lie in those bytes, which may be a whole object file or archive. Throws SetupError,
/// which calls them `label`, for one that another release wrote.
std::vector<ImageRecord> find_records(std::string_view bytes, std::string_view label);

}  // namespace cukiln::detail
