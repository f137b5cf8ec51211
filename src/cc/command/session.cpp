#include "cc/command/session.hpp"

#include "driver/context.hpp"
#include "model/target.hpp"
#include "support/library.hpp"

namespace cukiln::detail {

namespace fs = std::filesystem;

std::vector<std::string> sorted_targets(std::vector<std::string> targets) {
  std::ranges::sort(targets, {}, [](const std::string& name) {
    return std::tuple(Target(name).is_ptx, Target(name).number, name);
  });
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
  return targets;
}

void write_output(const std::string& path, std::string_view bytes) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw FileError(fmt::format("cannot write {}: {}", path, error_text(errno)));
  write_all(file.get(), bytes, path);
}

Session::Session(Request its)
    : request(std::move(its)),
      toolchain(pipeline.toolchain({})),
      own_folder(fs::canonical("/proc/self/exe").parent_path()) {
  choose_targets();
  toolchain = pipeline.toolchain({.job = {.arch = targets.front()}});
  // The file's real name ends in the whole version.
  const std::string release = nvrtc_version(toolchain);
  const std::string real = fs::canonical(toolchain.nvrtc).filename();
  const std::size_t build = real.find(release + '.');
  version_ = {nvrtc_major(toolchain),
              static_cast<int>(leading_number(release.substr(release.find('.') + 1))),
              build == real.npos
                  ? 0
                  : static_cast<int>(leading_number(real.substr(build + release.size() + 1)))};
  if (request.keeps_files) return;
  scratch_ = fs::temp_directory_path() / "cukiln-cc-XXXXXX";
  if (!::mkdtemp(scratch_.data())) throw_setup_error("make " + scratch_, errno, "set TMPDIR");
}

Session::~Session() {
  std::error_code ignored;
  if (!scratch_.empty()) fs::remove_all(scratch_, ignored);
}

std::vector<int> Session::known_targets() const {
  const Library nvrtc(toolchain.nvrtc, "NVRTC cannot be loaded: install it again");
  int count = 0;
  nvrtc.get<int(int*)>("nvrtcGetNumSupportedArchs")(&count);
  std::vector<int> numbers(static_cast<std::size_t>(count));
  nvrtc.get<int(int*)>("nvrtcGetSupportedArchs")(numbers.data());
  return numbers;
}

void Session::choose_targets() {
  std::vector<std::string> warnings;
  targets = generated_targets(request.targets, warnings);
  std::string arch;
  for (const auto& [name, value] : request.targets) {
    if (name == "--gpu-architecture") arch = value;
  }
  if (std::ranges::count(request.targets, "--gpu-code", &Flag::name) != 0) arch.clear();
  if (arch == "native") {
    try {
      int count = 0;
      check(driver().device_count(&count), "counting the GPUs");
      for (int device = 0; device < count; ++device) targets.push_back(device_arch(device));
    } catch (const Error& error) {
      warnings.push_back(fmt::format("-arch=native gives the default target: {}", error.what()));
    }
  } else if (arch == "all" || arch == "all-major") {
    int newest = 0;
    for (const int number : known_targets()) {
      if (arch == "all" || targets.empty() || number % 10 == 0)
        targets.push_back(fmt::format("sm_{}", number));
      if (number % 10 == 0) newest = std::max(newest, number);
    }
    targets.push_back(fmt::format("compute_{}", newest));
  } else if (!arch.empty()) {
    targets += {arch, replace_all(replace_all(arch, "sm_", "compute_"), "lto_", "compute_")};
  }
  if (targets.empty()) {
    const std::string number = nvrtc_major(toolchain) < 13 ? "52" : "75";
    targets = {"sm_" + number, "compute_" + number};
  }
  for (std::string& target : targets) {
    request.optimises_at_link |= target.starts_with("lto_");
    target = replace_all(target, "lto_", "sm_");
  }
  targets = sorted_targets(std::move(targets));
  if (request.is_relocatable && request.goal != Request::Goal::ptx) drop_idle_ptx();
  for (const std::string& warning : warnings) warn("warning: " + warning + '\n');
}

/// Linked PTX takes a compile of its own, so it is left out where only cubins would ever run.
void Session::drop_idle_ptx() {
  const std::vector<std::string> all = targets;
  std::set<std::string_view> used{all.back()};
  for (const int number : known_targets()) {
    const Target gpu(fmt::format("sm_{}", number));
    std::string_view chosen;
    for (const std::string& name : all) {
      const Target one(name);
      if (one.number > gpu.number || (!one.is_ptx && !one.is_kin(gpu))) continue;
      if (chosen.empty() || Target(chosen).is_ptx) chosen = name;
    }
    used.insert(chosen);
  }
  std::erase_if(targets, [&](auto& name) { return Target(name).is_ptx && !used.contains(name); });
}

std::string Session::run(const Command& command) const {
  if (request.is_verbose) fmt::print(stderr, "#$ {}\n", shell_text(command));
  Finished finished = run_program(command);
  if (!finished.ok) throw ToolFailed();
  return std::move(finished.output);
}

void Session::warn(const std::string& text) {
  if (warnings_.insert(text).second) fmt::print(stderr, "{}", text);
}

std::string Session::stem_for(const std::string& input) {
  std::string stem =
      fs::path(request.keeps_files ? request.keep_folder : scratch_) / fs::path(input).stem();
  while (!stems_.insert(stem).second) stem += '_';
  return stem;
}

Command Session::host_compiler(bool is_cxx) const {
  Command command = Command{request.compiler} + request.preprocessing + request.host;
  if (is_cxx && !request.standard.empty()) command.push_back("-std=" + request.standard);
  for (const std::string& folder : toolchain.include_dirs) {
    // g++ searches that one anyway, and must do so after its own.
    if (folder != "/usr/include") command += {"-isystem", folder};
  }
  return command;
}

Command Session::cuda_preprocessor() const {
  std::set<unsigned> numbers;
  for (const std::string& target : targets) numbers.insert(10 * Target(target).number);
  Command command = host_compiler(true) + request.cuda_macros;
  command.insert(command.begin() + 1, {"-include", own_folder + "/prelude.h"});
  for (const char* kind : {"__CUDACC_VER", "__CUDA_API_VER"}) {
    command += {fmt::format("-D{}_MAJOR__={}", kind, version_[0]),
                fmt::format("-D{}_MINOR__={}", kind, version_[1])};
  }
  return command + Command{fmt::format("-D__CUDACC_VER_BUILD__={}", version_[2]),
                           fmt::format("-D__CUDA_ARCH_LIST__={}", join(numbers, ",")),
                           "-D__CUDACC__",
                           "-D__NVCC__",
                           "-D__NVCC_DIAG_PRAGMA_SUPPORT__=1",
                           "-x",
                           "c++"};
}

Command Session::library_folders() const {
  const fs::path beside = fs::path(toolchain.nvrtc).parent_path();
  Command flags;
  // The wheels of CUDA 12 each have a folder of their own.
  for (const fs::path& folder : {beside / "stubs", beside, beside / "../../cuda_runtime/lib"}) {
    if (fs::is_directory(folder)) flags.push_back("-L" + folder.native());
  }
  return flags;
}

std::string Session::settings_text() const {
  fs::path top = fs::path(toolchain.nvrtc).parent_path().parent_path();
  if (top.parent_path().filename() == "targets") top = top.parent_path().parent_path();
  Command includes;
  for (const std::string& folder : toolchain.include_dirs) includes.push_back("-I" + folder);
  std::string text =
      fmt::format("#$ TOP={0}\n#$ NVVMIR_LIBRARY_DIR={0}/nvvm/libdevice\n#$ PATH={1}\n",
                  top.native(), environment("PATH"));
  text += fmt::format("#$ INCLUDES={}\n#$ LIBRARIES={}\n", shell_text(includes),
                      shell_text(library_folders()));
  return text + fmt::format("#$ nvrtc -arch compute_{}\n", Target(targets.front()).number);
}

}  // namespace cukiln::detail
