#include "toolchain/toolchain.hpp"

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <deque>

using namespace cukiln;
namespace fs = std::filesystem;

namespace {

/// Links the installed NVRTC into `lib`, and creates `folders`.
void install(const test::Scratch& scratch, const fs::path& lib,
             const std::vector<std::string>& folders) {
  const auto real = detail::ToolchainFinder({}).get();
  fs::create_directories(scratch / lib);
  for (const fs::path file : {real.nvrtc, real.builtins})
    fs::create_symlink(file, scratch / lib / file.filename());
  for (const auto& folder : folders) fs::create_directories(scratch / folder);
}

/// The installed NVRTC, under the names of another release.
void install_as(const test::Scratch& scratch, const fs::path& lib, const std::string& major) {
  const auto real = detail::ToolchainFinder({}).get();
  fs::create_directories(scratch / lib);
  fs::create_symlink(real.nvrtc, scratch / lib / ("libnvrtc.so." + major));
  fs::create_symlink(real.builtins, scratch / lib / ("libnvrtc-builtins.so." + major + ".8"));
}

/// With stubs for the rest of a toolkit.
void install_whole(const test::Scratch& scratch, const std::string& home,
                   const std::string& major) {
  install_as(scratch, home + "/lib", major);
  fs::create_symlink("libnvrtc.so." + major, scratch / home / ("lib/libnvJitLink.so." + major));
  for (const char* header : {"cuda_fp16.h", "crt/mma.h", "cuda/std/type_traits"})
    scratch.write(home + "/include/" + header, "");
  scratch.write(home + "/include/cuda_runtime_api.h", "#define CUDART_VERSION  " + major + "080\n");
}

/// Two whole toolkits, of which "a" is preferred.
struct Toolkits : test::Scratch {
  Toolkits() {
    install_whole(*this, "a", "13");
    install_whole(*this, "b", "12");
    for (const auto& [name, home] : {std::pair("CUDA_HOME", "a"), std::pair("CUDA_PATH", "b")})
      variables.emplace_back(name, (root() / home).c_str());
    variables.emplace_back("CUKILN_CUDA_HOME", nullptr);
    fake::reset();
  }
  [[nodiscard]] static std::string chosen(const std::string& arch = "sm_90") {
    return fs::path(detail::ToolchainFinder({}).get(arch).nvrtc)
        .parent_path()
        .parent_path()
        .filename();
  }
  ~Toolkits() {
    while (!variables.empty()) variables.pop_back();
  }
  std::deque<test::Environment> variables;
};

}  // namespace

TEST_CASE_FIXTURE(Toolkits, "a toolkit with a flaw does not hide one without") {
  CHECK(chosen() == "a");
  CHECK(chosen("sm_70") == "b");
  fake::reset().version = 12080;
  CHECK(chosen() == "b");
  fake::reset();
  std::string why;
  SUBCASE("headers") {
    fs::remove_all(root() / "a/include/cuda"), why = "<cuda/std/type_traits> is not beside it";
  }
  SUBCASE("linker") { fs::remove(root() / "a/lib/libnvJitLink.so.13"), why = "no nvJitLink"; }
  SUBCASE("built-ins") {
    fs::remove(root() / "a/lib/libnvrtc-builtins.so.13.8"), why = "no libnvrtc-builtins";
  }
  SUBCASE("mixed") {
    write("a/include/cuda_runtime_api.h", "#define CUDART_VERSION 12090"),
        why = "those of CUDA 12.9";
  }
  CHECK(chosen() == "b");
  test::check_has(test::run(*this, "cukiln doctor").out,
                  {"ok       NVRTC    12.8, ", "unused   NVRTC ", why});
}

TEST_CASE_FIXTURE(Toolkits, "headers of another release are never used in silence") {
  write("a/include/cuda_runtime_api.h", "#define CUDART_VERSION 13010");
  const test::LogCapture log;
  (void)detail::ToolchainFinder(root() / "a").get();
  CHECK(log.count("NVRTC 13.8 is used with the headers of CUDA 13.1") == 1);

  write("old/cuda_runtime_api.h", "#define CUDART_VERSION 12040");
  const Loader loader({.cache_dir = root() / "cache", .cuda_home = root() / "b"});
  for (int i = 0; i < 2; ++i)
    (void)loader.compile(Source{}, {.include_paths = {root() / "old"}, .arch = "sm_90"});
  CHECK(log.count("NVRTC 12.8 is used with the headers of CUDA 12.4") == 1);
}

TEST_CASE_FIXTURE(Toolkits, "the toolkit of the nvcc on PATH comes before the usual places") {
  write("b/bin/nvcc", "");
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"})
    variables.emplace_back(name, nullptr);
  write("wrappers/bin/nvcc", "");
  variables.emplace_back("PATH",
                         fmt::format("{0}/wrappers/bin:{0}/b/bin", root().native()).c_str());
  CHECK(chosen() == "b");
}

TEST_CASE_FIXTURE(test::Scratch, "NVRTC and its own headers are found in each kind of install") {
  std::string lib;
  std::vector<std::string> includes;
  const std::string wheels = "lib/python3.12/site-packages/nvidia/";
  SUBCASE("system") { lib = "lib64", includes = {"include/cccl", "include"}; }
  SUBCASE("conda") {
    lib = "targets/x86_64-linux/lib";
    includes = {"targets/x86_64-linux/include/cccl", "targets/x86_64-linux/include"};
    install(*this, "lib", {"include"});
  }
  SUBCASE("wheels of CUDA 13") {
    lib = wheels + "cu13/lib", includes = {wheels + "cu13/include/cccl", wheels + "cu13/include"};
  }
  SUBCASE("wheels of CUDA 12") {
    lib = wheels + "cuda_nvrtc/lib";
    includes = {wheels + "cuda_cccl/include", wheels + "cuda_runtime/include",
                wheels + "cuda_nvcc/include"};
  }
  install(*this, lib, includes);
  const test::Environment home("CUKILN_CUDA_HOME", root().c_str());
  const auto found = detail::ToolchainFinder({}).get();
  CHECK(fs::path(found.nvrtc).parent_path() == root() / lib);
  for (auto& folder : includes) folder = root() / folder;
  CHECK(found.include_dirs == includes);
}

TEST_CASE_FIXTURE(test::Scratch, "a missing NVRTC is named, with what to install") {
  const Loader loader({.cuda_home = root()});
  CHECK_ERROR(SetupError, loader.compile(Source{}, {.arch = "sm_90"}), "NVRTC", root().native(),
              "pip install");
}

TEST_CASE_FIXTURE(test::Scratch, "of two NVRTCs, the first that the driver can run is chosen") {
  fs::path newer;
  fs::path older;
  SUBCASE("in one folder") { newer = older = "a/lib"; }
  SUBCASE("wheels") { newer = "a/nvidia/cu13/lib", older = "a/nvidia/cuda_nvrtc/lib"; }
  install_as(*this, newer, "13");
  install_as(*this, older, "12");
  const auto chosen_under = [&](int version) {
    fake::reset().version = version;
    std::string nvrtc = detail::ToolchainFinder(root() / "a").get().nvrtc;
    fake::reset();
    return nvrtc;
  };
  CHECK(chosen_under(12080) == root() / older / "libnvrtc.so.12");
  CHECK(chosen_under(13000) == root() / newer / "libnvrtc.so.13");
  CHECK(chosen_under(14000) == root() / newer / "libnvrtc.so.13");
  // With no driver, or no better choice, it still compiles for other machines.
  CHECK(chosen_under(0) == root() / newer / "libnvrtc.so.13");
}

TEST_CASE_FIXTURE(test::Scratch, "advice names the wheels of the CUDA that is in use") {
  const auto advice_under = [&](int version, std::string_view wheels) {
    fake::reset().version = version;
    CHECK_ERROR(SetupError, detail::ToolchainFinder(root()).get(), wheels);
    fake::reset();
  };
  advice_under(13000,
               "nvidia-cuda-nvrtc nvidia-cuda-runtime nvidia-cuda-cccl nvidia-cuda-crt "
               "nvidia-nvjitlink nvidia-curand`");
  advice_under(
      12080,
      "nvidia-cuda-runtime-cu12 nvidia-cuda-cccl-cu12 nvidia-cuda-nvcc-cu12 nvidia-nvjitlink-cu12");
  install_as(*this, "lib", "12");
  test::check_has(test::run(*this, "CUKILN_CUDA_HOME=. cukiln doctor").out,
                  {"the wheel nvidia-cuda-runtime-cu12"});
}

TEST_CASE_FIXTURE(test::Scratch, "another NVRTC is a miss, even within one loader's life") {
  install(*this, "cuda/lib", {});
  auto chosen = options();
  chosen.cuda_home = root() / "cuda";
  const Loader loader(chosen);
  const auto compile = [&] {
    return loader.compile(Source{.text = "__global__ void k() {}"}, {.arch = "sm_90"});
  };
  compile();
  CHECK(compile().cached);

  // The same built-ins under another build ID.
  const fs::path builtins = detail::ToolchainFinder(chosen.cuda_home).get().builtins;
  std::string bytes = test::read(builtins);
  const std::string id = detail::library_identity(builtins);
  bytes.at(bytes.find(id) + id.size() - 1) ^= 1;
  fs::remove(builtins);
  write(builtins, bytes);
  CHECK(compile().reason == "NVRTC changed");
}
