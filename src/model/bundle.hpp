// Kernels that are packed to run without their sources or NVRTC. format.hpp says how they are
// stored.
#pragma once

#include "model/artifact.hpp"
#include "model/folding.hpp"

namespace cukiln::detail {

/// Kernels share the host's types, such as the sign of `char`.
#ifdef __aarch64__
constexpr std::string_view this_host = "aarch64";
#else
constexpr std::string_view this_host = "x86_64";
#endif

struct BundledBuild {
  /// The expression, if the artifact is the value of a constant.
  std::string constant{};
  Artifact artifact{};
  /// Empty unless the artifact is of a variant.
  Folding folding{};
  VariantForm form{};
  /// The hash of the image that it is a variant of. The first bundles with variants lack it. Theirs
  /// may leave other bytes than the plain kernel, and so never run.
  std::string variant_of{};
};

/// A main file with one set of options.
struct BundledFile {
  /// What it is loaded by, with its extension.
  std::string name{};
  /// Those that hold no path, as bundle_options() spells them.
  std::vector<std::string> options{};
  /// The macros that flags can set and that its sources name, each as in Settings::macros, or
  /// empty if it was not set.
  std::map<std::string, std::string> macros{};
  /// Absolute, as on the machine where it was packed.
  std::string path{};
  std::vector<std::string> include_dirs{};
  std::vector<std::string> pre_includes{};
  std::vector<std::string> link{};
  /// The files that were read, but for the toolkit's.
  std::map<std::string, Hash> inputs{};
  /// The names that were looked for in the include folders, with what each gave: the toolkit's
  /// files too, and zero for none. Early bundles have neither this nor `nearby`.
  std::map<std::string, Hash> searched{};
  /// What `inputs` and `searched` do not tell of the user's folders: the paths that were tried in
  /// vain beside a file, with zero, and those that were read through "..", as they were spelled.
  std::map<std::string, Hash> nearby{};
  std::vector<BundledBuild> builds{};
};

struct Bundle {
  std::vector<BundledFile> files{};
  /// By absolute path. Empty unless it was packed with its sources.
  std::map<std::string, std::string> sources{};
  /// By the name of a file: the results of tuning it, as a payload of tune/record.hpp.
  std::map<std::string, std::string> tunings{};
  /// As this_host. Early bundles do not say.
  std::string host{};
  /// Not stored: it is of version 1, whose packer lost some flags. It still answers loads that
  /// have them, with a warning.
  bool lost_flags = false;
};

}  // namespace cukiln::detail
