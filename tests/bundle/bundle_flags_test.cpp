#include "bundle/words.hpp"
#include "harness/linked.hpp"
#include "harness/toolkit_nvcc.hpp"

using namespace cukiln;

namespace {

struct PackedWithFlags : test::Linked {
  /// With no sources to find.
  Loader pack(const std::string& arguments) const {
    const auto result = test::run(*this, "cukiln bundle -o k.bundle " + arguments);
    REQUIRE_MESSAGE(result.status == 0, result.err);
    return Loader({.search_paths = {root() / "elsewhere"},
                   .cache_dir = root() / "cache",
                   .bundles = {root() / "k.bundle"}});
  }
};

}  // namespace

TEST_CASE_FIXTURE(PackedWithFlags, "a bundle minds a flag's macro only if its sources test it") {
  write("k.cu", "#ifdef __CUDACC_RDC__\n#endif\n__global__ void k() {}");
  const Loader packed = pack("k.cu --arch sm_90 -- -dc -O3 -maxrregcount=32");
  const Compiled compiled =
      packed.compile("k", {.arch = "compute_90", .flags = {"-rdc=true -maxrregcount 32 -keep"}});
  test::check_has(compiled.image, {".maxnreg 32"});
  test::check_has(compiled.log, {"warning: the flag -keep"});
  CHECK_ERROR(NotFoundError, packed.compile("k", {.flags = {"-O3 -maxrregcount=32"}}),
              "__CUDACC_RDC__", "packed with the flag");
}

TEST_CASE_FIXTURE(PackedWithFlags, "a bundle has and gives the suffix that -gencode names") {
  const std::string flags =
      "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a";
  write("k.cu", "__global__ void k() {}");
  const Loader packed = pack("k.cu --arch sm_80,sm_90 -- " + flags);
  CHECK(packed.compile("k", {.flags = {flags}}).arch == "sm_90a");
  CHECK(packed.compile("k", {.arch = "sm_90", .flags = {flags}}).arch == "sm_90a");
  CHECK(packed.compile("k", {.arch = "compute_80", .flags = {flags}}).arch == "compute_80");
  CHECK_ERROR(NotFoundError, pack("k.cu --arch sm_90").compile("k", {.flags = {flags}}), "sm_90a");
}

TEST_CASE("a bundle of version 1 answers flags that its packer lost, with a warning") {
  const Loader loader({.bundles = {SOURCE_DIR "/tests/golden/v1.bundle"}});
  const auto with = [&](std::vector<std::string> flags) {
    return loader.compile(
        "golden", {.defines = {{"TILE", 4}}, .flags = std::move(flags), .rebuild = Rebuild::never});
  };
  CHECK(with({"-O3", "--expt-relaxed-constexpr", "-rdc=true", "-Wreorder"}).log.empty());
  test::check_has(with({"-O3 -DOTHER"}).log, {"-O3 -DOTHER has no effect", "Pack it again"});
  test::check_has(with({"-gencode=arch=compute_90a,code=compute_90a"}).log, {"-gencode"});
}

TEST_CASE("the words that version 1 made of some flags still match those flags") {
  const std::vector<std::pair<std::vector<std::string>, std::vector<std::string>>> rows{
      {{"-DA=1 -DB=2"}, {"-DA=1 -DB=2"}},
      {{"-lineinfo -DB=2", "-DA"}, {"-DA=1"}},
      {{"-ccbin g++ -DB=2"}, {}},
      {{"-lto"}, {}},
      {{"-Xptxas", "-O3 -dlcm=ca"}, {"--ptxas-options=-O3", "--ptxas-options=-dlcm=ca"}},
      {{"-restrict", "-Ofc max", "-jtd=4"}, {"-restrict", "-Ofc max", "-jtd=4"}}};
  for (const auto& row : rows) {
    const CompileOptions options{.flags = row.first, .link = {"other"}};
    detail::Recipe recipe = detail::make_recipe(options);
    CHECK(detail::other_options({.lost_flags = true}, {.options = row.second}, options, recipe) ==
          "");
  }
}

TEST_CASE_FIXTURE(PackedWithFlags, "a bundle links ready-made files, also from its sources") {
  const std::string nvcc = test::toolkit_nvcc();
  if (nvcc.empty()) return;
  REQUIRE(test::run(*this, nvcc + " -arch=sm_90 -rdc=true -cubin gain.cu").status == 0);
  const Loader packed = pack("main.cu --link gain.cubin --arch sm_90 --with-sources");
  test::fs::remove(root() / "gain.cubin");
  const Module module = packed.load("main", {.link = {"gain.cubin"}});
  CHECK(module.kernel("reset"));
  CHECK(module.constant<int>("1 + 1") == 2);
  CHECK(packed.compile("main", {.defines = {{"NEW"}}, .link = {"gain.cubin"}}).kernels.size() == 3);
}
