// What the host and a worker say to each other.
#pragma once

#include "base/artifact.hpp"

#include <array>
#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace cukiln::detail {

/// Paths under this exist only in a worker's memory.
constexpr std::string_view virtual_folder = "/__cukiln__/";
/// Holds a Source and its headers.
constexpr std::string_view memory_folder = "/__cukiln__/memory";

constexpr int worker_socket = 3;
constexpr std::chrono::milliseconds warm_up_delay(100);
/// The exit status of a worker that is not from the build that started it.
constexpr int worker_mismatch = 78;

/// Where nvcc's host compiler would find libraries unasked. They are searched last.
constexpr std::array<std::string_view, 3> system_folders{"/usr/local/include", "/usr/include",
                                                         "/usr/include/eigen3"};

struct Toolchain {
  std::string nvrtc{};
  std::string builtins{};
  /// Empty if the toolkit has none.
  std::string nvjitlink{};
  std::vector<std::string> include_dirs{};
  /// Of the three libraries together.
  Hash identity{};

  static auto fields(auto& s) {
    return std::tie(s.nvrtc, s.builtins, s.nvjitlink, s.include_dirs, s.identity);
  }
};

/// CompileOptions in canonical form, with no path in them.
struct Settings {
  /// As NVRTC takes them.
  std::vector<std::string> flags{};
  std::vector<std::string> instances{};

  bool nvcc_defaults = true;
  /// The result is an object to link, and with `lto` one that is still to be optimised.
  bool relocatable = false;
  bool lto = false;
  /// An expression to evaluate at the end of the source, instead of making an image.
  std::string constant{};
  /// NVRTC has no such flag, and would count the warnings that cukiln hides.
  bool warnings_are_errors = false;
  bool skip_host_code = false;

  static auto fields(auto& s) {
    return std::tie(s.flags, s.instances, s.nvcc_defaults, s.relocatable, s.lto, s.constant,
                    s.warnings_are_errors, s.skip_host_code);
  }
};

struct Object {
  std::string file{};
  Artifact artifact{};

  static auto fields(auto& s) { return std::tie(s.file, s.artifact); }
};

struct Job {
  Toolchain toolchain{};
  std::string path{};
  std::string source{};
  /// By name within memory_folder.
  std::map<std::string, std::string> memory_files{};
  /// The user's, absolute.
  std::vector<std::string> include_dirs{};
  Settings settings{};
  std::string arch{};
  /// `arch` is a device's, so PTX for an older target will do if NVRTC does not know it.
  bool arch_of_device = false;
  /// If there are any, the job is to link them, and has no source.
  std::vector<Object> objects{};
  /// Asks for Reply::texts.
  bool wants_texts = false;

  static auto fields(auto& s) {
    return std::tie(s.toolchain, s.path, s.source, s.memory_files, s.include_dirs, s.settings,
                    s.arch, s.arch_of_device, s.objects, s.wants_texts);
  }

  /// Every folder that a path which the compiler looks at can start from, the main file's first.
  [[nodiscard]] std::vector<std::string> roots() const {
    std::vector<std::string> all{path.substr(0, path.rfind('/'))};
    all.insert(all.end(), include_dirs.begin(), include_dirs.end());
    all.insert(all.end(), toolchain.include_dirs.begin(), toolchain.include_dirs.end());
    return all;
  }
};

enum class Status : std::uint8_t { ok, compile_error, argument_error, setup_error };

struct Reply {
  Status status = Status::ok;
  std::string message{};
  /// After a failure it has the log and the inputs only.
  Outcome outcome{};

  /// The worker used a precompiled header for this file.
  bool precompiled = false;
  /// It has one, or will make one unless it gets another job within warm_up_delay.
  bool warm = false;
  /// By path, the files from which host code is skipped, as they were last compiled.
  std::map<std::string, std::string> texts{};

  static auto fields(auto& s) {
    return std::tie(s.status, s.message, s.outcome, s.precompiled, s.warm, s.texts);
  }
};

}  // namespace cukiln::detail
