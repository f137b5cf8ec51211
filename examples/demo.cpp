// Loads a kernel, loads it again, edits a header that it includes at second hand, and loads it once
// more. It works on a scratch copy of kernels/demo with an empty cache. Run it from the checkout.

#include <cukiln/cukiln.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace fs = std::filesystem;

namespace {

bool find_gpu() {
  try {
    cukiln::StreamView().synchronize();
    return true;
  } catch (const cukiln::SetupError& error) {
    std::printf("No GPU: %s.\nCompiling for sm_90 instead.\n\n", error.what());
    return false;
  }
}

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(what);
}

void step(const char* title, const fs::path& folder, bool has_gpu, bool expect_hit, float gravity) {
  // A new loader each time, as in a new run of a program.
  const cukiln::Loader loader({.search_paths = {folder}, .cache_dir = folder / "cache"});
  const auto start = std::chrono::steady_clock::now();
  const cukiln::Compiled compiled = loader.compile("fall", {.arch = has_gpu ? "" : "sm_90"});
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  std::printf("%s\n   %s for %s in %.2f ms%s%s\n", title, compiled.cached ? "cached" : "compiled",
              compiled.arch.c_str(), took.count(), compiled.cached ? "" : ": ",
              compiled.reason.c_str());
  require(compiled.cached == expect_hit, "the cache gave the wrong answer");
  if (!has_gpu) return;

  const cukiln::Vector<float> seconds(1'000'000, 2.0F);
  cukiln::Vector<float> metres(seconds.size());
  loader.load("fall").kernel("fall").launch(cukiln::cover(seconds.size()), seconds.size(), seconds,
                                            metres);
  for (const float value : metres.read())
    require(std::abs(value - 2 * gravity) < 1e-4F, "the result is wrong");
  std::printf("   launched: a million stones each fall %.2f m in 2 s, as they should\n", metres[0]);
}

void demonstrate(const fs::path& folder) {
  fs::copy("kernels/demo", folder, fs::copy_options::recursive);
  const bool has_gpu = find_gpu();
  step("1. Load fall.cu", folder, has_gpu, false, 9.81F);
  step("2. Load it again", folder, has_gpu, true, 9.81F);
  std::ofstream(folder / "physics/constants.cuh") << "constexpr float gravity = 1.62f;\n";
  step("3. Set gravity to the Moon's in physics/constants.cuh, and load it again", folder, has_gpu,
       false, 1.62F);
  if (!has_gpu) std::puts("\nThe compiles and the cache were real. Nothing was launched.");
}

}  // namespace

int main() {
  std::string folder = fs::temp_directory_path() / "cukiln-demo.XXXXXX";
  int status = 0;
  try {
    require(::mkdtemp(folder.data()) != nullptr, "no scratch folder could be made");
    demonstrate(folder);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "demo: %s\n", error.what());
    status = 1;
  }
  fs::remove_all(folder);
  return status;
}
