// What the host and a worker say to each other. Both are of one build, so any of it may change.
#pragma once

#include "model/artifact.hpp"
#include "model/folding.hpp"
#include "model/option_table.hpp"
#include "model/source_path.hpp"

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

namespace cukiln::detail {

/// The descriptors with which the worker's program starts: one for jobs, and one for its keeper.
constexpr int worker_socket = 3;
constexpr int keeper_socket = 4;
constexpr const char* keeper_name = "cukiln-keeper";
/// What a worker is for: to run NVRTC, or to try a Tuner's candidates on the device.
constexpr const char* compiling_role = "compile";
constexpr const char* trying_role = "try";
constexpr std::chrono::milliseconds warm_up_delay(100);
/// The exit status of a worker that is not from the build that started it.
constexpr int worker_mismatch = 78;

/// Where nvcc's host compiler would find libraries unasked. They are searched last.
constexpr std::array<std::string_view, 4> system_folders{"/usr/local/include",
#ifdef __aarch64__
                                                         "/usr/include/aarch64-linux-gnu",
#else
                                                         "/usr/include/x86_64-linux-gnu",
#endif
                                                         "/usr/include", "/usr/include/eigen3"};

/// In bytes. A copy of a smaller variable is not worth avoiding.
constexpr std::size_t large_variable = 4096;

struct Toolchain {
  std::string nvrtc{};
  std::string builtins{};
  /// Empty if the toolkit has none.
  std::string nvjitlink{};
  std::vector<std::string> include_dirs{};
  /// Of the three libraries together.
  Hash identity{};
  /// Those of CPATH and CPLUS_INCLUDE_PATH, which nvcc's host compiler searches after the
  /// toolkit's.
  std::vector<std::string> environment_dirs{};

  static auto fields(auto& s) {
    return std::tie(s.nvrtc, s.builtins, s.nvjitlink, s.include_dirs, s.identity,
                    s.environment_dirs);
  }
};

/// CompileOptions in canonical form, with no folder in them.
struct Settings {
  /// As NVRTC takes them, but that a message may have its name in place of its number.
  std::vector<std::string> flags{};
  /// As "NAME=VALUE": those that nvcc would define for the flags, and NVRTC does not.
  std::vector<std::string> macros{};
  /// The words of the option table's switches that are turned.
  std::vector<std::string> switches{};
  /// The result is an object to link, and with `lto` one that is still to be optimised.
  bool relocatable = false;
  /// NVRTC has no such flag, and would count the warnings that cukiln hides.
  bool warnings_are_errors = false;
  /// The same for some only, by their numbers.
  std::vector<std::string> refused_warnings{};

  /// As in `has(&CompileOptions::lto)`.
  [[nodiscard]] bool has(SwitchName which) const {
    return CompileOptions().*which.member != (std::ranges::count(switches, which.word) != 0);
  }
  static auto fields(auto& s) {
    return std::tie(s.flags, s.macros, s.switches, s.relocatable, s.warnings_are_errors,
                    s.refused_warnings);
  }
};

/// Make an image, or an object to link.
struct CompileTask {
  std::vector<std::string> instances{};
  /// Asks for WorkerReply::texts.
  bool wants_texts = false;
  /// It is a late instance: it is loaded beside the module itself, and uses the variables of that.
  bool shares = false;
  /// The module's large variables, of which it then needs no copy.
  std::vector<std::string> large_variables{};

  static auto fields(auto& s) {
    return std::tie(s.instances, s.wants_texts, s.shares, s.large_variables);
  }
};

/// Take one step towards a variant. Each is cached, so that short runs add up. It reads no source.
struct VariantTask {
  enum class Step : std::uint8_t { pin, fold, assemble };

  Step step = Step::pin;
  /// The plain build with the one kernel, or what the step before has made of it.
  Artifact input{};
  Folding folding{};
  VariantForm form{};

  static auto fields(auto& s) { return std::tie(s.step, s.input, s.folding, s.form); }
};

/// Find the value of an expression at the end of the source.
struct EvaluateTask {
  std::string expression{};

  static auto fields(auto& s) { return std::tie(s.expression); }
};

/// Join objects into an image. It reads no source.
struct LinkTask {
  struct Object {
    std::string file{};
    Artifact artifact{};
    /// It is a PTX, cubin or fatbin file, and the artifact has only its bytes.
    bool ready_made = false;

    static auto fields(auto& s) { return std::tie(s.file, s.artifact, s.ready_made); }
  };
  std::vector<Object> objects{};

  static auto fields(auto& s) { return std::tie(s.objects); }
};

struct Job {
  std::variant<CompileTask, EvaluateTask, LinkTask, VariantTask> task{};
  Toolchain toolchain{};
  SourcePath main{};
  std::string source{};
  /// By name.
  std::map<std::string, std::string> memory_files{};
  /// The user's, as the compiler opens them.
  std::vector<std::string> include_dirs{};
  Settings settings{};
  std::string arch{};
  /// `arch` is a device's, so PTX for an older target will do if NVRTC does not know it.
  bool arch_of_device = false;
  /// The targets that -gencode and -code name, for fitting_target().
  std::vector<std::string> generated{};
  /// No one waits for it, so it runs at low priority.
  bool is_background = false;
  /// Not sent. It ends such a job with an error.
  std::stop_token stop{};
  /// Not sent. Whether many like it are waiting; the pool asks just before it sends the job.
  std::function<bool()> has_followers{};

  static auto fields(auto& s) {
    return std::tie(s.task, s.toolchain, s.main, s.source, s.memory_files, s.include_dirs,
                    s.settings, s.arch, s.arch_of_device, s.generated, s.is_background);
  }

  /// The template instances that it builds.
  [[nodiscard]] std::span<const std::string> instances() const {
    const auto* compile = std::get_if<CompileTask>(&task);
    return compile ? compile->instances : std::span<const std::string>();
  }
  /// Whether it builds a late instance.
  [[nodiscard]] bool shares() const {
    const auto* compile = std::get_if<CompileTask>(&task);
    return compile && compile->shares;
  }
  /// Empty unless it evaluates one.
  [[nodiscard]] std::string_view expression() const {
    const auto* evaluate = std::get_if<EvaluateTask>(&task);
    return evaluate ? evaluate->expression : std::string_view();
  }
  /// Every folder that a path which the compiler looks at can start from, the main file's first.
  [[nodiscard]] std::vector<std::string> roots() const {
    const std::string path = main.path();
    std::vector<std::string> all{path.substr(0, path.rfind('/'))};
    all.insert(all.end(), include_dirs.begin(), include_dirs.end());
    all.insert(all.end(), toolchain.include_dirs.begin(), toolchain.include_dirs.end());
    all.insert(all.end(), toolchain.environment_dirs.begin(), toolchain.environment_dirs.end());
    return all;
  }
};

/// The include folders that g++ takes from its environment.
inline std::vector<std::string> folders_of_environment() {
  std::vector<std::string> folders = path_list({}, "CPATH");
  std::ranges::move(path_list({}, "CPLUS_INCLUDE_PATH"), std::back_inserter(folders));
  return folders;
}

/// With this flag, the kernels of CUB's and Thrust's algorithms can be among a job's instances.
constexpr std::string_view library_kernels_flag = "-D__CUKILN_CCCL_KERNELS=1";
inline bool has_library_kernels(const Job& job) {
  return std::ranges::count(job.settings.flags, library_kernels_flag) != 0;
}

/// NVRTC gives a static kernel, and a static variable of the global namespace, the same symbol in
/// every file. With this flag and a word of the file's own, they get that word as an ABI tag.
constexpr std::string_view own_tag_flag = "-D__CUKILN_OWN_TAG=";
inline std::string own_tag(const Job& job) {
  for (const std::string& flag : job.settings.flags) {
    if (flag.starts_with(own_tag_flag)) return flag.substr(own_tag_flag.size());
  }
  return {};
}

struct WorkerRequest {
  Job job{};
  bool has_followers = false;

  static auto fields(auto& s) { return std::tie(s.job, s.has_followers); }
};

/// The one message of a keeper.
struct WorkerEnd {
  /// An errno, if the worker never ran.
  int start_error = 0;
  /// As from waitpid.
  int status = 0;

  static auto fields(auto& s) { return std::tie(s.start_error, s.status); }
};

/// With `question`, the job goes on once the host has sent the bytes of the step that `wanted`
/// names, or an empty message if it has none.
enum class Status : std::uint8_t { ok, compile_error, argument_error, setup_error, question };

/// What one call of NVRTC gave, which a later job may need again. Only a worker reads its bytes.
struct CompilerStep {
  Hash key{};
  std::string bytes{};

  static auto fields(auto& s) { return std::tie(s.key, s.bytes); }
};

struct WorkerReply {
  Status status = Status::ok;
  std::string message{};
  /// After a failure it has the log and the inputs only.
  ObservedArtifact observed{};

  /// The worker used a precompiled header for this file.
  bool precompiled = false;
  /// It has one, or will make one unless it gets another job within warm_up_delay.
  bool warm = false;
  /// By path, the files from which host code is skipped, as they were last compiled.
  std::map<std::string, std::string> texts{};
  std::vector<CompilerStep> steps{};
  Hash wanted{};

  static auto fields(auto& s) {
    return std::tie(s.status, s.message, s.observed, s.precompiled, s.warm, s.texts, s.steps,
                    s.wanted);
  }
};

}  // namespace cukiln::detail
