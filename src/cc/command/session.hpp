// What all steps of one run of cukiln-cc share.
#pragma once

#include "cc/command/request.hpp"
#include "pipeline/pipeline.hpp"

namespace cukiln::detail {

/// A tool has failed, and has said why itself.
struct ToolFailed {};

/// Each once: the cubins from the oldest, and then PTX.
std::vector<std::string> sorted_targets(std::vector<std::string> targets);

/// For a file that the user has named, which may be a device such as /dev/null. Throws FileError.
void write_output(const std::string& path, std::string_view bytes);

class Session {
public:
  /// Finds the toolkit, and settles the targets. Throws SetupError and ArgumentError.
  explicit Session(Request its);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Gives its standard output. Throws ToolFailed.
  std::string run(const Command& command) const;
  /// Prints it, unless it is empty or has been printed.
  void warn(const std::string& text);
  /// The start of the paths of the files on the way from that input, which is new each time.
  std::string stem_for(const std::string& input);

  /// g++ with the user's macros and folders, and the toolkit's.
  [[nodiscard]] Command host_compiler(bool is_cxx) const;
  /// The same for a CUDA source, as nvcc would have it preprocessed.
  [[nodiscard]] Command cuda_preprocessor() const;
  /// The flags for the folders that have the CUDA runtime.
  [[nodiscard]] Command library_folders() const;
  /// The lines that `nvcc -v` starts with, from which build systems learn where the toolkit is.
  [[nodiscard]] std::string settings_text() const;
  /// The numbers of the targets that NVRTC knows.
  [[nodiscard]] std::vector<int> known_targets() const;
  /// The toolkit's, as "13.0.88".
  [[nodiscard]] std::string version() const { return join(version_, "."); }
  [[nodiscard]] int major() const { return version_[0]; }

  Request request;
  Pipeline pipeline{LoaderOptions{}};
  Toolchain toolchain;
  /// Such as "sm_90" and "compute_90", the cubins first.
  std::vector<std::string> targets;
  /// That of the prelude and the companion library.
  const std::string own_folder;

private:
  void choose_targets();
  void drop_idle_ptx();

  std::array<int, 3> version_{};
  std::string scratch_;
  std::set<std::string> stems_;
  std::set<std::string> warnings_;
};

}  // namespace cukiln::detail
