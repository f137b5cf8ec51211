#include "worker/link/linker.hpp"

#include "support/library.hpp"
#include "support/text.hpp"
#include "toolchain/toolchain.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/link/ready_made.hpp"
#include "worker/unit/explain.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace cukiln::detail {
namespace {

/// Code that is generated at link time must be told again how it was meant to be compiled.
std::vector<std::string> linker_flags(const Job& job, const std::string& arch, bool lto) {
  std::vector<std::string> flags{"-arch=" + replace_all(arch, "compute_", "sm_"), "-no-cache"};
  if (lto) flags.emplace_back("-lto");
  if (arch.starts_with("compute_")) flags.emplace_back("-ptx");
  std::map<std::string, std::string> chosen;
  for (const std::string& flag : job.settings.flags) {
    const std::string name = flag.substr(0, flag.find('='));
    const std::string value = flag.substr(name.size());
    if (name == "--generate-line-info") flags.emplace_back("-lineinfo");
    if (name == "--device-debug") flags.emplace_back("-g");
    if (name == "--ptxas-options") flags.push_back("-Xptxas" + value);
    if (name == "-Ofc" || name == "--Ofast-compile") flags.push_back("-Xptxas=-Ofc" + value);
    if (name.ends_with("-device-stack-protector"))
      flags.push_back("-Xptxas=--device-stack-protector" + value);
    if (name == "--maxrregcount") chosen["-maxrregcount"] = value;
    if (name == "--fmad" && value == "=false" && !lto) flags.emplace_back("-Xptxas=--fmad=false");
    if (!lto) continue;
    if (name == "-jtd" || name == "--jump-table-density") chosen["-jump-table-density"] = value;
    if (name == "--ftz" || name == "--prec-div" || name == "--prec-sqrt" || name == "--fmad")
      chosen[name == "--fmad" ? "-fma" : name.substr(1)] = value == "=true" ? "=1" : "=0";
    if (name == "--use_fast_math")
      chosen.insert({{"-ftz", "=1"}, {"-prec-div", "=0"}, {"-prec-sqrt", "=0"}});
  }
  for (const auto& [name, value] : chosen) flags.push_back(name + value);
  return flags;
}

/// Takes what is written to standard error while it lives. nvJitLink reports a symbol that is
/// defined twice there only, and goes on as if all were well.
class ErrorCapture {
public:
  ErrorCapture() { ::dup2(file_.get(), STDERR_FILENO); }
  ErrorCapture(const ErrorCapture&) = delete;
  ErrorCapture& operator=(const ErrorCapture&) = delete;
  ~ErrorCapture() { ::dup2(saved_.get(), STDERR_FILENO); }

  [[nodiscard]] std::string text() const {
    std::string bytes(std::size_t{1} << 16, '\0');
    const ssize_t size = ::pread(file_.get(), bytes.data(), bytes.size(), 0);
    return bytes.substr(0, static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  }

private:
  Descriptor saved_{::dup(STDERR_FILENO)};
  Descriptor file_{::memfd_create("cukiln-link", 0)};
};

}  // namespace

LinkerOutput run_linker(const Job& job, const LinkTask& task, const std::string& arch) {
  if (job.toolchain.nvjitlink.empty()) {
    throw SetupError(
        fmt::format("linking needs nvJitLink beside NVRTC: install it from the CUDA toolkit, or "
                    "`pip install {}`",
                    wheel_name("nvjitlink", nvrtc_major(job.toolchain))));
  }
  const Library library(job.toolchain.nvjitlink, "nvJitLink cannot be loaded: install it again");
  const auto call = [&](const std::string& name, auto... args) {
    return library.get<int(decltype(args)...)>(("nvJitLink" + name).c_str())(args...) == 0;
  };
  const std::vector<std::string> flags =
      linker_flags(job, arch, std::ranges::any_of(task.objects, is_intermediate));
  std::vector<const char*> words;
  words.reserve(flags.size());
  for (const std::string& flag : flags) words.push_back(flag.c_str());

  const ErrorCapture printed;
  void* linker = nullptr;
  std::string errors;
  bool ok = call("Create", &linker, static_cast<std::uint32_t>(words.size()), words.data());
  for (const LinkTask::Object& object : task.objects) {
    if (!ok) break;
    const LinkInput kind = input_kind(object);
    const std::string& image = object.artifact.image;
    ok = call("AddData", linker, static_cast<int>(kind), image.c_str(),
              image.size() + (kind == LinkInput::ptx ? 1 : 0), object.file.c_str());
    if (!ok && object.ready_made) {
      errors = fmt::format("error: {}, which is for {}, cannot be linked for {}\n", object.file,
                           object.artifact.arch, arch);
    }
  }
  ok = ok && call("Complete", linker);
  const auto output = [&](const std::string& getter) {
    std::size_t size = 0;
    std::string bytes(linker && call(getter + "Size", linker, &size) ? size : 0, '\0');
    if (!bytes.empty()) call(getter, linker, bytes.data());
    return bytes;
  };
  errors += up_to_zero(output("GetErrorLog")) + printed.text();
  LinkerOutput linked;
  const std::string remarks = up_to_zero(output("GetInfoLog"));
  for (const std::string_view line : split(remarks, '\n')) {
    if (!line.starts_with("INFO: ")) linked.log.append(line) += '\n';
  }
  if (ok && errors_in(printed.text()).empty()) {
    linked.image = arch.starts_with("compute_") ? up_to_zero(output("GetLinkedPtx"))
                                                : output("GetLinkedCubin");
  }
  call("Destroy", &linker);
  if (linked.image.empty()) throw explain_link_failure(job, errors);
  return linked;
}

}  // namespace cukiln::detail
