// The ways from a live context to a kernel that can be launched.

#include "bench.hpp"
#include "driver/context.hpp"
#include "support/library.hpp"
#include "support/text.hpp"
#include "toolchain/toolchain.hpp"

#include <fstream>
#include <thread>

namespace bench {

using namespace cukiln::detail;

std::string read_text(const fs::path& path) {
  return read_file(path, max_blob_bytes).value().bytes;
}

RawNvrtc::RawNvrtc() {
  const Toolchain toolchain = ToolchainFinder({}).get();
  ::dlopen(toolchain.builtins.c_str(), RTLD_LAZY);
  library_ = ::dlopen(toolchain.nvrtc.c_str(), RTLD_LAZY);
  flags_ = {"-arch=" + device_arch(current_device())};
  if (const auto version = nvrtc_version(toolchain); version != "12.6" && version != "12.8")
    flags_.emplace_back("--no-cache");
  for (const auto& folder : toolchain.include_dirs) flags_.push_back("-I" + folder);
}

std::string RawNvrtc::compile(const fs::path& file, const std::string& text,
                              const std::vector<std::string>& extra) const {
  const auto call = [&](const char* name, auto... args) {
    if (reinterpret_cast<int (*)(decltype(args)...)>(::dlsym(library_, name))(args...) != 0)
      throw cukiln::Error(std::string(name) + " failed");
  };
  std::vector<const char*> words;
  for (const auto* list : {&flags_, &extra})
    std::ranges::transform(*list, std::back_inserter(words), &std::string::c_str);
  void* program = nullptr;
  call("nvrtcCreateProgram", &program, text.c_str(), file.c_str(), 0, nullptr, nullptr);
  call("nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data());
  std::size_t size = 0;
  call("nvrtcGetCUBINSize", program, &size);
  std::string cubin(size, '\0');
  call("nvrtcGetCUBIN", program, cubin.data());
  call("nvrtcDestroyProgram", &program);
  return cubin;
}

namespace {

struct Subject {
  fs::path file;
  std::string kernel;
  std::string symbol;
  fs::path cache;

  [[nodiscard]] cukiln::Loader loader() const { return cukiln::Loader({.cache_dir = cache}); }
  void load(const cukiln::Loader& from, const cukiln::CompileOptions& options = {}) const {
    (void)from.load(file, options).kernel(kernel).native();
  }
  void load_raw(const std::string& cubin) const {
    CUmod_st* module = nullptr;
    CUfunc_st* function = nullptr;
    check(driver().module_load(&module, cubin.data()), "loading");
    check(driver().module_function(&function, module, symbol.c_str()), "finding the kernel");
  }
  [[nodiscard]] std::string edited(int edit) const {
    return replace_all(read_text(file), "1.0f", std::to_string(edit + 2) + ".0f");
  }
};

double resident_megabytes() {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return static_cast<double>(pages) * 4096 / 1e6;
}

std::vector<double> load_once(const Subject& subject, cukiln::Rebuild rebuild) {
  const double before = resident_megabytes();
  std::optional<cukiln::Loader> loader;
  const double time =
      timed([&] { subject.load(loader.emplace(subject.loader()), {.rebuild = rebuild}); });
  return {time, resident_megabytes() - before};
}

constexpr int edits = 5;

double edit_with_cukiln(Subject subject) {
  const Subject original = subject;
  subject.file.replace_filename("edited.cu");
  subject.cache /= "edits";
  fs::remove_all(subject.cache);
  const cukiln::Loader loader = subject.loader();
  std::vector<double> times;
  for (int edit = 0; edit <= edits; ++edit) {
    std::ofstream(subject.file) << original.edited(edit);
    times.push_back(timed([&] { subject.load(loader); }));
    // As long as a person takes over an edit, in which the worker warms up.
    if (edit == 0)
      std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(2 * times[0] + 500));
  }
  return median({times.begin() + 1, times.end()});
}

double edit_with_nvrtc(const Subject& subject) {
  const RawNvrtc nvrtc;
  fs::create_directories(subject.cache);
  std::vector<double> times;
  for (int edit = 0; edit <= edits; ++edit) {
    const std::string text = subject.edited(edit);
    times.push_back(timed([&] {
      subject.load_raw(
          nvrtc.compile(subject.file, text, {"--pch", "--pch-dir=" + subject.cache.native()}));
    }));
  }
  return median({times.begin() + 1, times.end()});
}

constexpr int many = 16;

void many_with_cukiln(const Subject& subject, const cukiln::Loader& loader) {
  std::vector<std::future<cukiln::Module>> modules;
  modules.reserve(many);
  for (int i = 0; i < many; ++i)
    modules.push_back(loader.load_async(
        subject.file, {.defines = {{"VARIANT", i}}, .rebuild = cukiln::Rebuild::always}));
  for (auto& module : modules) (void)module.get().kernel(subject.kernel).native();
}

void many_with_nvrtc(const Subject& subject) {
  const RawNvrtc nvrtc;
  std::vector<std::future<std::string>> cubins;
  cubins.reserve(many);
  for (int i = 0; i < many; ++i) {
    cubins.push_back(std::async(std::launch::async, [&, i] {
      return nvrtc.compile(subject.file, read_text(subject.file),
                           {"-DVARIANT=" + std::to_string(i)});
    }));
  }
  for (auto& cubin : cubins) subject.load_raw(cubin.get());
}

}  // namespace

std::vector<double> measure_load(const std::vector<std::string>& args) {
  const std::string& what = args.at(0);
  const Subject subject{args.at(1), args.at(2), args.at(3), args.at(4)};
  const cukiln::Buffer<char> live_context(1);
  if (what == "hit") return load_once(subject, cukiln::Rebuild::never);
  if (what == "miss") return load_once(subject, cukiln::Rebuild::always);
  if (what == "edit") return {edit_with_cukiln(subject)};
  if (what == "raw-edit") return {edit_with_nvrtc(subject)};
  if (what == "raw-many") return {timed([&] { many_with_nvrtc(subject); })};
  if (what == "many") {
    const cukiln::Loader loader = subject.loader();
    return {timed([&] { many_with_cukiln(subject, loader); })};
  }
  const fs::path saved = subject.file.native() + ".cubin";
  if (what == "raw-hit") return {timed([&] { subject.load_raw(read_text(saved)); })};
  std::string cubin;
  const double time = timed(
      [&] { subject.load_raw(cubin = RawNvrtc().compile(subject.file, read_text(subject.file))); });
  std::ofstream(saved, std::ios::binary) << cubin;
  return {time};
}

}  // namespace bench
