#include "bundle/format.hpp"
#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"
#include "support/sections.hpp"
#include "tune/results/record.hpp"
#include "types.hpp"

using namespace cukiln;
namespace fs = std::filesystem;

struct GoldenGains {
  float gain;
  int n;
};

namespace {

const fs::path golden = SOURCE_DIR "/tests/golden";

}  // namespace

TEST_CASE_FIXTURE(test::Scratch,
                  "a bundle that is missing, cut short or has any bit flipped says so") {
  const LoaderOptions options{.bundles = {root() / "k.bundle"}};
  CHECK_ERROR(NotFoundError, Loader(options).load("golden"), "no bundle", "k.bundle");
  std::string whole;
  SUBCASE("version 1") { whole = test::read(golden / "v1.bundle"); }
  SUBCASE("version 2") { whole = test::read(golden / "v2.bundle"); }
  for (std::size_t at = 0; at < whole.size(); at += at < 64 ? 1 : 97) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    for (const std::string& bytes : {flipped, whole.substr(0, at)}) {
      write("k.bundle", bytes);
      CHECK_ERROR(SetupError, Loader(options).load("golden"), "k.bundle", "damaged");
    }
  }
}

TEST_CASE_FIXTURE(test::Scratch, "a bundle of each version opens whole") {
  std::string name;
  SUBCASE("version 1") { name = "v1.bundle"; }
  SUBCASE("version 2") { name = "v2.bundle"; }
  const Loader loader({.cache_dir = root(), .bundles = {golden / name}});
  const CompileOptions options{.defines = {{"TILE", 4}}};
  const Compiled compiled = loader.compile("golden", options);
  CHECK(compiled.arch == "sm_90");
  CHECK(compiled.templates == std::vector<std::string>{"fill"});
  CHECK(test::signatures(compiled) ==
        std::vector<std::string>{"fill<short>(short*)",
                                 "phys::drift(bool, unsigned int, int, double, const Point&, "
                                 "Point, cukiln::View<Point>)"});
  const Module module = loader.load("golden", options);
  CHECK(module.constant<int>("TILE") == 4);
  CHECK_ERROR(ArgumentError, module.variable<int>("gain"), "float");
  Vector<Point> by(1);
  Vector<Point> points(1);
  const Kernel drift = module.kernel("phys::drift");
  drift.launch({}, true, 1, -1, 1, by, Point{}, points);
  CHECK_ERROR(ArgumentError, drift.launch({}, true, -1, -1, 1, by, Point{}, points),
              "argument 2 (n)");
  CHECK(fs::is_empty(root()));
  CHECK(loader.load("golden", {.defines = {{"TILE", 5}}}).constant<int>("TILE") == 5);
}

TEST_CASE_FIXTURE(
    test::Scratch,
    "a stored bundle's calls and members need no NVRTC, and its inexact variant never runs") {
  const fake::State& driver = fake::reset();
  const Loader loader(
      {.cache_dir = root(), .cuda_home = root() / "none", .bundles = {golden / "calls.bundle"}});
  const Module module = loader.load("calls");
  Buffer<float> data(4);
  module.kernel("scale").launch({}, data, GoldenGains{2, 1});
  CHECK(test::has(driver.work.back().name, "scaleIf"));
  module.kernel("shift").launch({}, data, baked(3));
  CHECK(module.kernel("shift").variants().at(0).launches == 0);
  CHECK(test::has(driver.work.back().image, "_param_1]"));

  const detail::Bundle bundle = detail::read_bundle(test::read(golden / "calls.bundle"), "");
  std::string members;
  std::vector<std::string> defaults;
  for (const detail::BundledBuild& build : bundle.files.at(0).builds) {
    const detail::Artifact& code = build.artifact;
    if (!code.callee.defaults.empty()) defaults = code.callee.defaults;
    const auto* index = members.empty() ? code.shapes.find("GoldenGains") : nullptr;
    if (!index) continue;
    for (const auto& member : code.shapes.all[*index].members)
      members += member.name + std::to_string(member.offset);
  }
  CHECK(members == "gain0n4");
  CHECK(defaults == std::vector{std::string("\7\0\0\0", 4)});
}

TEST_CASE("a stored bundle keeps its host, its definitions, and the checks of its winner") {
  const detail::Bundle bundle = detail::read_bundle(test::read(golden / "checked.bundle"), "");
  CHECK(bundle.host == "x86_64");
  test::check_has(bundle.files.at(0).builds.at(0).artifact.definitions.at("Mode").text, {"enum"});
  const auto record = detail::tuning::read_payload(bundle.tunings.at("k.cu")).at(0);
  CHECK(record.programs.size() == 1);
  CHECK(!record.alignments.empty());
  CHECK(record.ranked().size() == 3);
}

TEST_CASE("version 2 keeps all that version 1 has") {
  using namespace detail;
  const Bundle old = read_bundle(test::read(golden / "v1.bundle"), "");
  const Bundle again = read_bundle(write_bundle(old), "");
  const auto members = [](const BundledFile& file) {
    std::string all = encode(file.name, file.options, file.path, file.include_dirs,
                             file.pre_includes, file.link, file.inputs);
    for (const BundledBuild& build : file.builds) all += encode(build.constant, build.artifact);
    return all;
  };
  CHECK(members(again.files.at(0)) == members(old.files.at(0)));
  CHECK(again.sources == old.sources);
}

TEST_CASE("a bundle with a later release's section is refused, not read in part") {
  using namespace detail;
  const std::string whole = test::read(golden / "v2.bundle");
  const std::string payload = encode("later", "value") + whole.substr(28);
  CHECK_ERROR(SetupError,
              read_bundle(whole.substr(0, 12) + encode(hash_bytes(payload)) + payload, "k.bundle"),
              "k.bundle needs a newer cukiln");
}

TEST_CASE_FIXTURE(test::Scratch, "the golden files are as they were stored") {
  const auto result = test::run(*this, "cd '" + golden.native() + "' && sha256sum -c SHA256SUMS");
  CHECK_MESSAGE(result.status == 0, result.out);
}

TEST_CASE_FIXTURE(test::Scratch,
                  "a stored bundle's exact variant needs no NVRTC, and its PTX gives more") {
  const fake::State& driver = fake::reset();
  Buffer<float> data(4);
  const auto shifts_by = [&](int by, const fs::path& cuda_home) {
    const Kernel shift =
        Loader({.cache_dir = root(), .cuda_home = cuda_home, .bundles = {golden / "exact.bundle"}})
            .load("calls", {.arch = "compute_90"})
            .kernel("shift");
    shift.launch({}, data, baked(by));
    return shift.variants().at(0).launches == 1 &&
           !test::has(driver.work.back().image, "_param_1]");
  };
  CHECK(shifts_by(3, root() / "none"));
  CHECK(!shifts_by(4, root() / "none"));
  CHECK(shifts_by(4, {}));
  const detail::Bundle bundle = detail::read_bundle(test::read(golden / "exact.bundle"), "");
  CHECK(std::ranges::any_of(bundle.files.at(0).builds, [](const detail::BundledBuild& one) {
    return one.artifact.assembly.size() == 1;
  }));
}
