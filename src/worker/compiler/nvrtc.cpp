#include "worker/compiler/nvrtc.hpp"

#include "model/target.hpp"
#include "support/text.hpp"
#include "toolchain/toolchain.hpp"
#include "worker/compiler/preprocessor.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr int invalid_option = 5;  // NVRTC_ERROR_INVALID_OPTION
constexpr const char* cannot_load =
    "NVRTC cannot be loaded: install it again, or raise a low LoaderOptions::compile_memory_limit";

/// NVRTC's own flags take a message by its number only, but its front end knows names too.
void spell_named_message(std::string& flag) {
  const auto equals = flag.find('=');
  if (!flag.starts_with("--diag-") || equals == std::string::npos || is_digit(flag[equals + 1]))
    return;
  flag = "-Xcudafe=--diag_" + flag.substr(std::size("--diag-") - 1);
}

/// The name of a message that the front end stopped at for not knowing it; empty if it did not.
std::string unknown_message(std::string_view log) {
  constexpr std::string_view said = "invalid error tag in diagnostic control option: ";
  const auto at = log.find(said);
  if (at == std::string_view::npos) return {};
  log.remove_prefix(at + said.size());
  return std::string(log.substr(0, log.find('\n')));
}

}  // namespace

// NVRTC opens its built-ins by bare name, and so gets the copy that is already loaded.
Nvrtc::Nvrtc(const Toolchain& toolchain)
    : builtins_(toolchain.builtins, cannot_load), library_(toolchain.nvrtc, cannot_load) {
  if (identify(toolchain) != toolchain.identity) {
    throw SetupError(toolchain.nvrtc + " was replaced just now: try again");
  }
  int major = 0;
  int minor = 0;
  call("nvrtcVersion", &major, &minor);
  version_ = major * 100 + minor;
  // The default of 256 MiB is too little for two of libcu++'s larger headers. It is only reserved.
  if (has_precompiled_headers()) call("nvrtcSetPCHHeapSize", std::size_t{1} << 30);
  if (version_ < 1206) {
    throw SetupError(
        fmt::format("{} is NVRTC {}.{}: install 12.6 or later, and set "
                    "CUKILN_CUDA_HOME to it",
                    toolchain.nvrtc, major, minor));
  }
}

std::string Nvrtc::choose_target(const std::string& arch, bool of_device) const {
  int count = 0;
  call("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> known(static_cast<std::size_t>(count));
  call("nvrtcGetSupportedArchs", known.data());
  std::ranges::sort(known);
  const auto wanted = static_cast<int>(Target(arch).number);
  const auto above = std::ranges::upper_bound(known, wanted);
  if (above != known.begin() && above[-1] == wanted) return arch;
  if (above != known.begin() && of_device) return fmt::format("compute_{}", above[-1]);
  throw ArgumentError(fmt::format("NVRTC {}.{} has no target {}; it has sm_{}", version_ / 100,
                                  version_ % 100, arch, join(known, ", sm_")));
}

std::string Nvrtc::output(void* program, const std::string& getter) const {
  std::size_t size = 0;
  call((getter + "Size").c_str(), program, &size);
  std::string bytes(size, '\0');
  if (size != 0) call(getter.c_str(), program, bytes.data());
  return bytes;
}

NvrtcOutput Nvrtc::compile(const std::string& path, const std::string& source,
                           std::vector<std::string> flags,
                           const std::vector<std::string>& name_expressions) const {
  // Its own cache would initialise CUDA, and is keyed without the headers.
  if (version_ >= 1209) flags.emplace_back("--no-cache");
  std::ranges::for_each(flags, spell_named_message);
  // Releases differ in the messages that they have.
  for (std::string warnings;;) {
    NvrtcOutput result = run(path, source, flags, name_expressions);
    const std::string name = result.ok ? "" : unknown_message(result.log);
    const auto names_it = [&](const std::string& flag) {
      return flag.starts_with("-Xcudafe=--diag_") && flag.ends_with('=' + name);
    };
    // Later releases have this one and its kin under longer names.
    const auto named = std::ranges::find_if(flags, names_it);
    if (name.starts_with("h_hd_") && named != flags.end()) {
      *named = replace_all(*named, "=h_hd_", "=h_general_hd_");
      continue;
    }
    if (name.empty() || std::erase_if(flags, names_it) == 0) {
      result.flag_warnings = std::move(warnings);
      return result;
    }
    warnings += fmt::format(
        "warning: the flag for the message {} has no effect: NVRTC has none of that name\n", name);
  }
}

NvrtcOutput Nvrtc::run(const std::string& path, const std::string& source,
                       const std::vector<std::string>& flags,
                       const std::vector<std::string>& name_expressions) const {
  std::vector<const char*> words;
  words.reserve(flags.size());
  for (const std::string& flag : flags) words.push_back(flag.c_str());

  void* program = nullptr;
  const char* const* no_headers = nullptr;
  call("nvrtcCreateProgram", &program, source.c_str(), path.c_str(), 0, no_headers, no_headers);
  for (const std::string& expression : name_expressions) {
    call("nvrtcAddNameExpression", program, expression.c_str());
  }
  const int status =
      call("nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data());

  const auto text = [&](const char* getter) { return up_to_zero(output(program, getter)); };
  // That never counts as a success, so the log alone tells how it went.
  const bool only_preprocesses =
      std::ranges::count(flags, preprocess_flag) > std::ranges::count(flags, also_compile_flag);
  NvrtcOutput result{.ok = status == 0, .log = text("nvrtcGetProgramLog")};
  if (result.ok) {
    result.ptx = text("nvrtcGetPTX");
    result.cubin = output(program, "nvrtcGetCUBIN");
    result.lto_ir = output(program, "nvrtcGetLTOIR");
    for (const std::string& expression : name_expressions) {
      const char* lowered = "";
      call("nvrtcGetLoweredName", program, expression.c_str(), &lowered);
      result.lowered.emplace_back(lowered);
    }
  } else if (trim(result.log).empty() && !only_preprocesses) {
    result.log =
        fmt::format("error: {}", library_.get<const char*(int)>("nvrtcGetErrorString")(status));
  }
  call("nvrtcDestroyProgram", &program);
  if (status == invalid_option && contains(result.log, "--std") &&
      std::ranges::count(flags, "--std=c++23") != 0) {
    throw ArgumentError(fmt::format("NVRTC {}.{} lacks -std=c++23: use c++20, or a newer NVRTC",
                                    version_ / 100, version_ % 100));
  }
  if (status == invalid_option) {
    throw ArgumentError(fmt::format("NVRTC refuses a flag: {}", trim(result.log)));
  }
  return result;
}

}  // namespace cukiln::detail
