#include "fake_driver/fake_driver.hpp"
#include "harness/cases.hpp"

using namespace cukiln;
using test::signature;

TEST_CASE_FIXTURE(test::Cases, "case names, compiled and then cached") {
  for (const Rebuild policy : {Rebuild::if_changed, Rebuild::never}) {
    const Module module = Loader(options()).load(folder("names") / "kernel", {.rebuild = policy});
    const auto found = [&](const char* name) { return signature(module.kernel(name).info()); };
    CHECK(found("plain") == "plain(float*)");
    CHECK(found("_Z5plainPf") == "plain(float*)");
    CHECK(found("::phys::drift") == "phys::drift(float*)");
    CHECK(found("scale<float,4>") == "scale<float, 4>(float*)");
    CHECK(found("hidden") == "hidden(float*)");
    CHECK(found("twin(int *)") == "twin(int*)");
    CHECK(signature(module.kernel<void(float*)>("twin").info()) == "twin(float*)");
    CHECK_ERROR(NotFoundError, found("twin"), "overloaded", "twin(float*)", "twin(int*)");
    CHECK_ERROR(NotFoundError, found("drift"), "no kernel drift", "phys::drift(float*)",
                "scale<...>");
    CHECK_ERROR(ArgumentError, module.kernel<void(const float*)>("plain"),
                "declared const float*, but the kernel takes float*");
    CHECK_ERROR(ArgumentError, module.kernel<void()>("plain"), "1 parameters, and 0");
  }
  CHECK_ERROR(CompileError, load_case("names").kernel("scale<nothing, 4>"), "scale<nothing, 4>",
              "\"nothing\" is undefined");
  CHECK_ERROR(NotFoundError, load_case("names").kernel("scalar<float, 4>"),
              "no kernel scalar<float, 4>", "scale<...>");
}

TEST_CASE_FIXTURE(test::Project, "files are found by name over the search paths, or by path") {
  write("a/k.cu", "__global__ void in_a() {}");
  write("b/k.cu", "__global__ void in_b() {}");
  write("b/only.cu", "__global__ void only() {}");
  const auto first_kernel = [](const Loader& from, const test::fs::path& name) {
    return from.load(name).kernels().at(0).name;
  };
  const test::Environment cache("CUKILN_CACHE_DIR", (root() / "cache").c_str());
  const test::Environment path("CUKILN_PATH",
                               ((root() / "b").native() + "::" + (root() / "a").native()).c_str());
  const Loader chosen({.search_paths = {root() / "a", root() / "b"}});
  CHECK(first_kernel(chosen, "k") == "in_a");
  CHECK(first_kernel(chosen, "only.cu") == "only");
  CHECK(first_kernel(chosen, root() / "b/k") == "in_b");
  CHECK(first_kernel(Loader(), "k") == "in_b");
  CHECK_ERROR(NotFoundError, chosen.load("none"), "none.cu", (root() / "a").native(),
              (root() / "b").native());
  write("stray.cu", "__global__ void stray() {}");
  CHECK(test::run(*this, "env -u CUKILN_PATH cukiln compile stray --arch sm_90").status == 0);
  CHECK(test::run(*this, "CUKILN_PATH=a cukiln compile stray --arch sm_90").status == 2);
  CHECK(test::run(*this, "CUKILN_PATH=a cukiln compile b/only --arch sm_90").status == 0);
}

TEST_CASE_FIXTURE(test::Project, "variables are found by name and checked for their type") {
  const Module module = load(R"(
    __device__ int counter; namespace cfg { __constant__ float table[16]; }
    __device__ const double fixed[2] = {1, 2};
    #define MAKE(name) __device__ short name;
    MAKE(made) __global__ void k() { ++made; })");
  module.variable<int>("counter").set(5);
  CHECK(module.variable<int>("counter").get() == 5);
  CHECK(module.variable<float>("cfg::table").size() == 16);
  CHECK_ERROR(ArgumentError, module.variable<float>("counter"), "asked for as float", "holds int");
  CHECK_ERROR(ArgumentError, module.variable<char>("made"), "holds short");
  CHECK_ERROR(NotFoundError, module.variable<int>("table"), "no __device__", "cfg::table");
}

TEST_CASE_FIXTURE(test::Project, "ready-made images are checked as far as they tell") {
  auto& driver = fake::reset();
  const std::string text =
      "extern \"C\" __global__ void c(float* x, float a, int n) {}\n"
      "__global__ void cpp(const float* x, float a) {}\n__device__ int count;";
  write("k.ptx", compile_text(text).image);
  const std::string cubin = compile_text(text, {.arch = "sm_90"}).image;
  write("k.cubin", cubin);
  Vector<float> x(1);
  for (const char* name : {"k.ptx", "k.cubin"}) {
    const Module module = loader.load(name);
    module.kernel<void(float*, float, int)>("c").launch({}, x, 1.0F, 1);
    module.kernel("cpp").launch({}, x, 1.0);
    CHECK_ERROR(ArgumentError, module.kernel("c").launch({}, x, 1.0F, 1L), "argument 3", "4 bytes");
    CHECK_ERROR(ArgumentError, module.kernel("cpp").launch({}, Vector<int>(1), 1),
                "takes const float*");
    CHECK_ERROR(ArgumentError, module.variable<double>("count"), "4 bytes");
  }
  CHECK(driver.count("c") == 2);
  CHECK(compile("k.cubin").arch == "sm_90");

  write("cut.cubin", cubin.substr(0, cubin.size() - 1));
  write("text.ptx", "hello");
  CHECK_ERROR(CompileError, loader.load("cut.cubin"), "not a whole cubin");
  CHECK_ERROR(CompileError, loader.load("text.ptx"), "not a whole cubin or PTX");
}

TEST_CASE_FIXTURE(test::Project, "a constant is what the kernel saw, and is cached like the rest") {
  write("sizes.h", "#define BLOCK (TILE * 2)");
  write("k.cu",
        "#include \"sizes.h\"\nnamespace a { constexpr float gain = -0.1f; enum class E : short { "
        "x = -3 }; }\n__device__ int live;");
  const CompileOptions with{.defines = {{"TILE", 64}}};
  const Module module = loader.load("k", with);
  CHECK(module.constant<int>("BLOCK") == 128);
  CHECK(module.constant<double>("BLOCK") == 128);
  CHECK(module.constant<float>("a::gain") == -0.1F);
  CHECK(module.constant<long>("a::E::x") == -3);
  CHECK(module.constant<std::uint64_t>("~0ull") == UINT64_MAX);
  CHECK(module.constant<bool>("__CUDA_ARCH__ == 900 && sizeof(long) > 4"));
  CHECK_ERROR(ArgumentError, module.constant<std::int8_t>("BLOCK"),
              "is 128, which does not fit signed char");
  CHECK_ERROR(ArgumentError, module.constant<int>("a::gain"), "floating");
  CHECK_ERROR(ArgumentError, module.constant<int>("1; int x"), "one expression");
  for (const char* other : {"MISSING", "live", "\"text\""})
    CHECK_ERROR(NotFoundError, module.constant<int>(other), "not a constant number");

  CHECK(Loader(options())
            .load("k", {.defines = with.defines, .rebuild = Rebuild::never})
            .constant<int>("BLOCK") == 128);
  write("sizes.h", "#define BLOCK TILE");
  CHECK(loader.load("k", with).constant<int>("BLOCK") == 64);
  CHECK(module.constant<int>("BLOCK") == 128);
}
