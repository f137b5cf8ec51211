// nvcc's command line, sorted by whom each flag is for.
#pragma once

#include "cc/host/process.hpp"
#include "options/flags.hpp"

#include <cstdint>
#include <optional>

namespace cukiln::detail {

struct Request {
  enum class Goal : std::uint8_t {
    program,
    objects,
    library,
    device_link,
    ptx,
    cubin,
    fatbin,
    preprocessed,
    dependencies,
    version,
    help,
    list_virtual_targets,
    list_real_targets,
  };

  Goal goal = Goal::program;
  std::vector<std::string> inputs;
  std::string output;
  std::string output_folder;
  /// What -x says; empty to go by each file's extension.
  std::string language;

  std::string compiler = "g++";
  std::string archiver = "ar";
  /// For g++: macros and folders, then flags for each compile, for linking, and the libraries.
  Command preprocessing;
  Command host;
  Command linking;
  Command libraries;
  Command archiving;
  /// The macros that nvcc defines for its flags.
  Command cuda_macros;
  /// As CompileOptions::flags, with no target.
  Command device;
  /// -arch, -code and -gencode.
  std::vector<Flag> targets;
  std::string standard;
  std::string runtime = "static";

  /// -MD or -MMD, or for that goal -M or -MM; empty for none.
  std::string dependencies;
  std::string dependency_file;
  std::string dependency_target;
  bool phony_targets = false;

  bool is_relocatable = false;
  bool optimises_at_link = false;
  bool links_device_code = true;
  /// Nothing to do as the toolkit's nvcc does.
  std::optional<bool> own_instances;
  std::optional<bool> hides_kernels;
  bool is_verbose = false;
  bool keeps_files = false;
  std::string keep_folder = ".";
};

/// Adds the flags of NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS. Throws ArgumentError, which names a
/// flag that cannot be honoured.
Request read_request(const Command& arguments);

}  // namespace cukiln::detail
