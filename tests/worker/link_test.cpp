#include "harness/linked.hpp"
#include "harness/toolkit_nvcc.hpp"

#include <cukiln/cukiln.h>

#include <array>

using namespace cukiln;

TEST_CASE_FIXTURE(test::Linked, "files are linked into one module, and each is cached alone") {
  CompileOptions with{.arch = "sm_90", .kernels = {"pattern<int>"}, .link = {"gain"}};
  SUBCASE("plainly") {}
  SUBCASE("with LTO") { with.lto = true; }
  SUBCASE("to PTX") { with.arch = "compute_90"; }
  const Compiled first = compile("main", with);
  CHECK(test::signatures(first) == std::vector<std::string>{"local(float*)", "pattern<int>(int*)",
                                                            "reset(short)", "run(float*)"});
  CHECK(first.dependencies ==
        std::vector{root() / "main.cu", root() / "gain.cu", root() / "gain.h"});
  CHECK(first.image.starts_with("\177ELF") == (with.arch == "sm_90"));
  CHECK(first.log.empty());
  CHECK(compile("main", with).cached);

  const test::LogCapture log(LogLevel::info);
  write("gain.h", "#define GAIN 3");
  const Compiled second = compile("main", with);
  CHECK(second.reason == "gain.cu: gain.h changed");
  CHECK(second.image != first.image);
  CHECK(log.count("compiling") == 1);
  CHECK(log.count("linking") == 1);
}

TEST_CASE_FIXTURE(test::Linked, "a name that two files have for their own variables is refused") {
  write("a.cu", "static __device__ int own; __global__ void a() { ++own; }");
  write("b.cu", "static __device__ int own; __global__ void b() { ++own; }");
  bool lto = false;
  SUBCASE("plainly") {}
  SUBCASE("with LTO") { lto = true; }
  const Module module = loader.load("a", {.link = {"b"}, .lto = lto});
  CHECK_ERROR(NotFoundError, module.variable<int>("own").get(), "several variables own");
}

TEST_CASE_FIXTURE(test::Linked, "a symbol that is missing or defined twice is named") {
  write("empty.cu", "");
  write("twin.cu", "__device__ float amplify(float x) { return x; }");
  write("middle.cu",
        "extern __device__ float deeper(int); __device__ int calls; __device__ float "
        "amplify(float) { return deeper(1); }");
  for (const bool lto : {false, true}) {
    const auto link = [&](std::vector<test::fs::path> files) {
      return compile("main", {.arch = "sm_90", .link = std::move(files), .lto = lto});
    };
    CHECK_ERROR(CompileError, link({"empty"}), "amplify(float) is used but not defined",
                "calls is used but not defined");
    CHECK_ERROR(CompileError, link({"middle"}), "deeper(int)");
    CHECK_ERROR(CompileError, link({"gain", "twin"}),
                "amplify(float) is defined in both gain.cu and twin.cu");
    CHECK_ERROR(NotFoundError, link({"absent"}), "absent.cu");
  }
}

TEST_CASE_FIXTURE(test::Linked, "the C interface takes the command line's options as flags") {
  write("whole.cu", "template <class T> __global__ void t() {}\nint main() { throw 1; }");
  const std::array paths{root().c_str(), static_cast<const char*>(nullptr)};
  const std::array<const char*, 5> flags{"--link=gain", "--lto", "--skip-host-code",
                                         "--kernel=t<int>"};
  cukiln_loader* from_c = nullptr;
  cukiln_module* module = nullptr;
  cukiln_kernel* kernel = nullptr;
  REQUIRE(cukiln_create_loader(paths.data(), (root() / "cache").c_str(), &from_c) == CUKILN_OK);
  CHECK(cukiln_load(from_c, "whole", flags.data(), &module) == CUKILN_OK);
  CHECK(cukiln_find_kernel(module, "reset", &kernel) == CUKILN_OK);
  cukiln_destroy_kernel(kernel);
  cukiln_destroy_module(module);
  cukiln_destroy_loader(from_c);
}

TEST_CASE_FIXTURE(test::Linked, "flags take effect at link time too") {
  const auto image = [&](const std::string& flags) {
    return compile("main", {.arch = "sm_90", .flags = {flags}, .link = {"gain"}}).image;
  };
  CHECK(image("-lto") == image("-dlto"));
  CHECK(image("-lto") != image(""));
  CHECK(image("-lto -Xptxas -O0").size() > image("-lto").size());
}

TEST_CASE_FIXTURE(test::Linked, "a ready-made file is linked as it is, and never stale") {
  const std::string nvcc = test::toolkit_nvcc();
  if (nvcc.empty()) return;
  std::string kind;
  SUBCASE("PTX") { kind = "ptx"; }
  SUBCASE("a cubin") { kind = "cubin"; }
  SUBCASE("a fatbin") { kind = "fatbin"; }
  const std::string file = "gain." + kind;
  const auto make_with = [&](const std::string& gain) {
    write("gain.h", "#define GAIN " + gain);
    REQUIRE(test::run(*this, nvcc + " -arch=sm_90 -rdc=true gain.cu -" + kind).status == 0);
  };
  write("gain.cu", test::read(root() / "gain.cu") + "__constant__ float spare[3];");
  make_with("2");
  write("twin.cu", "__device__ float amplify(float x) { return x; }");
  write("needy.cu", "extern __device__ int gone(); __global__ void k(int* p) { *p = gone(); }");
  for (const bool lto : {false, true}) {
    const CompileOptions options{.arch = "sm_90", .link = {file}, .lto = lto};
    const Compiled compiled = compile("main", options);
    CHECK(compiled.kernels.size() == 3);
    CHECK(compiled.dependencies == std::vector{root() / "main.cu", root() / file});
    CHECK(compile("main", options).cached);
    CHECK_ERROR(CompileError,
                compile("main", {.arch = "sm_90", .link = {file, "twin"}, .lto = lto}),
                "amplify(float)", "twin.cu");
    CHECK_ERROR(CompileError, compile("needy", options), "gone()");
  }
  CHECK_ERROR(CompileError, compile("main", {.link = {file}}), file, "name an sm_ target");
  CHECK_ERROR(CompileError, compile("main", {.arch = "sm_80", .link = {file}}), file, "sm_80");

  const Module module = loader.load("main", {.link = {file}});
  module.kernel("reset").launch({}, short{1});
  CHECK_ERROR(ArgumentError, module.kernel("reset").launch({}, 1, 2), "reset");
  CHECK_NOTHROW((void)module.variable<float>("spare"));
  CHECK(!module.refresh());
  make_with("3");
  CHECK(module.refresh());

  write(file, test::read(root() / file).substr(0, 400));
  CHECK_ERROR(CompileError, module.refresh(), file);
}

TEST_CASE_FIXTURE(test::Project, "PTX that was written by hand is linked") {
  write("k.cu", "extern \"C\" __device__ int op(); __global__ void k(int* p) { *p = op(); }");
  write("op.ptx", R"(.version 8.0 .target sm_80 .address_size 64
    .visible .func (.param .b32 result) op() { st.param.b32 [result], 7; ret; }
    .visible .entry own(.param .f32 x) { ret; })");
  const Module module = loader.load("k", {.link = {"op.ptx"}});
  CHECK(module.kernel("k"));
  CHECK(module.kernel("own").info().params.at(0).type == "float");
}

TEST_CASE_FIXTURE(test::Project, "an instance is made by the file that has its template") {
  write("a.cu", "__constant__ float gain; template <class T> __global__ void own(T*) {}");
  write("b.cu",
        "extern __constant__ float gain; template <int N> __global__ void times(float* x) { *x = N "
        "* gain; }");
  const Compiled compiled =
      compile("a", {.arch = "sm_90", .kernels = {"times<3>", "own<int>"}, .link = {"b"}});
  CHECK(compiled.kernels.size() == 2);
  CHECK(compiled.templates == std::vector<std::string>{"own", "times"});
  CHECK_ERROR(CompileError,
              compile("a", {.arch = "sm_90", .kernels = {"times<3>", "none<1>"}, .link = {"b"}}),
              "none");
}

TEST_CASE_FIXTURE(test::Linked, "a whole program cannot be linked") {
  write("whole.cubin", compile("gain", {.arch = "sm_90"}).image);
  CHECK_ERROR(CompileError, compile("main", {.arch = "sm_90", .link = {"whole.cubin"}}),
              "whole.cubin", "-rdc=true");
  test::check_has(compile("whole.cubin", {.link = {"main"}}).log, {"nothing is linked"});
}
