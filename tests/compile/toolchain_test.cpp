#include "compile/toolchain.hpp"

#include "support/support.hpp"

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
