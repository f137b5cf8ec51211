// Kernels that are packed to run without their sources or NVRTC. Users keep these files, so every
// later release must read every version.
//
//     "cukilnB\n"   8 bytes
//     version       4 bytes, little-endian: 1
//     checksum      16 bytes: XXH3-128 of the payload
//     payload       a Bundle, encoded as in base/archive.hpp
//
// Any change to the `fields` of the types here or of Artifact's, or to the values of TypeKind,
// needs a new version and a reader for this one. tests/golden holds a file of each version.
#pragma once

#include "base/artifact.hpp"

namespace cukiln::detail {

struct BundledBuild {
  /// The expression, if the artifact is the value of a constant.
  std::string constant{};
  Artifact artifact{};

  static auto fields(auto& s) { return std::tie(s.constant, s.artifact); }
};

/// A main file with one set of options.
struct BundledFile {
  /// What it is loaded by, with its extension.
  std::string name{};
  /// Those that hold no path, as loader/packed.hpp spells them.
  std::vector<std::string> options{};
  /// Absolute, as on the machine where it was packed.
  std::string path{};
  std::vector<std::string> include_dirs{};
  std::vector<std::string> pre_includes{};
  std::vector<std::string> link{};
  /// The files that were read, but for the toolkit's.
  std::map<std::string, Hash> inputs{};
  std::vector<BundledBuild> builds{};

  static auto fields(auto& s) {
    return std::tie(s.name, s.options, s.path, s.include_dirs, s.pre_includes, s.link, s.inputs,
                    s.builds);
  }
};

struct Bundle {
  std::vector<BundledFile> files{};
  /// By absolute path. Empty unless it was packed with its sources.
  std::map<std::string, std::string> sources{};

  static auto fields(auto& s) { return std::tie(s.files, s.sources); }
};

std::string write_bundle(const Bundle& bundle);
/// Throws SetupError, which calls it `label`.
Bundle read_bundle(std::string_view bytes, std::string_view label);

}  // namespace cukiln::detail
