#include "bundle/format.hpp"
#include "harness/support.hpp"

#include <future>

using namespace cukiln;

namespace {

struct Gain : test::Project {
  Gain() { save(1); }
  void save(int factor) const {
    const std::string text = "__device__ int gain; __global__ void k(int* o) { *o = gain * " +
                             std::to_string(factor) + "; }";
    std::filesystem::rename(write("saved.tmp", text), root() / "gain.cu");
  }
  static int result(const Module& module) {
    Vector<int> out(1);
    module.kernel("k").launch({}, out);
    return out[0];
  }
};

}  // namespace

TEST_CASE_FIXTURE(Gain,
                  "a launch that hears of new code from the callback finds its variables set") {
  const Module module = loader.load("gain");
  module.variable<int>("gain").set(7);
  CHECK(result(module) == 7);
  std::promise<void> told;
  const Watch watch(module, [&](const Error* failure) {
    if (failure) return;
    told.set_value();
    module.variable<int>("gain").set(7);
  });
  save(2);
  REQUIRE(told.get_future().wait_for(std::chrono::minutes(1)) == std::future_status::ready);
  CHECK(result(module) == 14);
}

TEST_CASE_FIXTURE(Gain, "a bundle's cubin that the driver refuses gives way to its PTX") {
  REQUIRE(test::run(*this, "cukiln bundle gain.cu -o k.bundle").status == 0);
  detail::Bundle bundle = detail::read_bundle(test::read(root() / "k.bundle"), "");
  detail::Artifact& cubin = bundle.files.at(0).builds.back().artifact;
  cubin.image = compile("gain", {.arch = cubin.arch.starts_with("sm_8") ? "sm_90" : "sm_80"}).image;
  const Loader deployed({.search_paths = {root() / "nowhere"},
                         .bundles = {write("k.bundle", detail::write_bundle(bundle))}});
  const test::LogCapture log;
  const Module module = deployed.load("gain");
  module.variable<int>("gain").set(7);
  CHECK(result(module) == 7);
  CHECK(log.count("is used instead") == 1);
}
