#include "toolchain/toolchain.hpp"

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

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

}  // namespace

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
  SUBCASE("in two homes") { newer = "a/lib64", older = "b/lib"; }
  install_as(*this, newer, "13");
  install_as(*this, older, "12");
  const test::Environment unpinned("CUKILN_CUDA_HOME", nullptr);
  const test::Environment first("CUDA_HOME", (root() / "a").c_str());
  const test::Environment second("CUDA_PATH", (root() / "b").c_str());
  const auto chosen_under = [](int version, const fs::path& home = {}) {
    fake::reset().version = version;
    std::string nvrtc = detail::ToolchainFinder(home).get().nvrtc;
    fake::reset();
    return nvrtc;
  };
  CHECK(chosen_under(12080) == root() / older / "libnvrtc.so.12");
  CHECK(chosen_under(13000) == root() / newer / "libnvrtc.so.13");
  CHECK(chosen_under(14000) == root() / newer / "libnvrtc.so.13");
  // With no driver, or no better choice, it still compiles for other machines.
  CHECK(chosen_under(0) == root() / newer / "libnvrtc.so.13");
  CHECK(chosen_under(12080, root() / "a").starts_with((root() / "a").native()));
}

TEST_CASE_FIXTURE(test::Scratch, "advice names the wheels of the CUDA that is in use") {
  const auto advice_under = [&](int version, std::string_view wheels) {
    fake::reset().version = version;
    CHECK_ERROR(SetupError, detail::ToolchainFinder(root()).get(), wheels);
    fake::reset();
  };
  advice_under(13000, "nvidia-cuda-nvrtc nvidia-cuda-runtime nvidia-cuda-cccl nvidia-cuda-crt`");
  advice_under(12080, "nvidia-cuda-runtime-cu12 nvidia-cuda-cccl-cu12 nvidia-cuda-nvcc-cu12`");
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
