#include "bundle/format.hpp"
#include "bundle/match.hpp"
#include "fake_driver/fake_driver.hpp"
#include "harness/faults.hpp"
#include "toolchain/toolchain.hpp"

#include <cukiln/detail/embedded_bundle.hpp>

using namespace cukiln;
namespace fs = std::filesystem;

namespace {

/// Packs from "src", which is then deleted.
struct Shipping : test::Scratch {
  Shipping() {
    write("src/a/k.cu", R"(#include "../n.h"
#include <lib.h>
#ifdef OTHER
#include "other.h"
#endif
template <int M> __global__ void t(int*) { asm volatile("// value %0" :: "n"(N * M)); }
extern "C" __global__ void k(const real* x) { asm volatile("// value %0" :: "n"(N)); })");
    write("src/a/other.h", "#undef N\n#define N OTHER");
    write("src/n.h", "#define N 5");
    write("src/inc/lib.h", "typedef float real;");
  }
  void pack(const std::string& arguments) const {
    const auto result = test::run(*this, "cukiln bundle -o k.bundle -Isrc/inc " + arguments);
    REQUIRE_MESSAGE(result.status == 0, result.err);
    fs::remove_all(root() / "src");
    fs::remove_all(root() / "cache");
  }
  [[nodiscard]] LoaderOptions deployed(bool with_nvrtc = false) const {
    return {.search_paths = {root()},
            .cache_dir = root() / "cache",
            .cuda_home = with_nvrtc ? fs::path() : root() / "no toolkit",
            .bundles = {root() / "k.bundle"}};
  }
  static int value(const std::string& ptx) { return test::Numbered::value(ptx); }
};

}  // namespace

TEST_CASE_FIXTURE(Shipping,
                  "without NVRTC, a bundle answers for the very sources that it was packed from") {
  fs::copy(root() / "src", root() / "copy", fs::copy_options::recursive);
  pack("src/a/k.cu --arch compute_90");
  const auto compile = [&](bool with_nvrtc = false) {
    return value(
        Loader(deployed(with_nvrtc))
            .compile("copy/a/k.cu", {.include_paths = {root() / "copy/inc"}, .arch = "compute_90"})
            .image);
  };
  CHECK(compile() == 5);
  SUBCASE("the file") { write("copy/a/k.cu", "#undef N\n" + test::read(root() / "copy/a/k.cu")); }
  SUBCASE("a header") { write("copy/n.h", "#define N 5\n"); }
  SUBCASE("an include folder") { write("copy/inc/lib.h", "typedef double real;"); }
  CHECK_ERROR(SetupError, compile(), "NVRTC was not found", "its bundle cannot answer");
  CHECK(compile(true) == 5);
}

TEST_CASE_FIXTURE(Shipping, "a bundle does not answer where a new header would be read") {
  write("src/k.cu",
        "#include <climits>\n#include <cukiln/device/view.hpp>\n#include \"lib.h\"\n__global__ "
        "void k() {}");
  const auto refused_with = [&](const std::string& header, const char* folder) {
    const CompileOptions with{.include_paths = {root() / folder}, .arch = "compute_90"};
    CHECK_NOTHROW(Loader(deployed()).compile("k", with));
    const fs::path added = write(header, "");
    CHECK_ERROR(NotFoundError, Loader(deployed()).compile("k", with), header);
    fs::remove(added);
  };
  REQUIRE(
      test::run(*this, "cukiln bundle -o k.bundle -Isrc/inc src/k.cu --arch compute_90").status ==
      0);
  refused_with("src/lib.h", "src/inc");
  write("src/lib.h", "");
  REQUIRE(test::run(*this, "cukiln bundle -o k.bundle src/k.cu --arch compute_90").status == 0);
  refused_with("new/climits", "new");
  refused_with("new/cukiln/device/view.hpp", "new");
}

TEST_CASE_FIXTURE(Shipping,
                  "a bundle does not answer where another header would take one's place") {
  write("p/k/m.cu", R"(#include "beside.h"
    #include "sub/a.h"
    #include <twice.h>
    #if __has_include(<extra.h>)
    #include <extra.h>
    #endif
    __global__ void k() {})");
  write("p/k/sub/a.h", "#include \"b.h\"");
  for (const char* header : {"k/beside.h", "k/sub/b.h", "one/twice.h"})
    write(fs::path("p") / header, "");
  write("p/two/twice.h", "// another");
  REQUIRE(
      test::run(*this, "cukiln bundle -o k.bundle -Ip/one -Ip/two p/k/m.cu --arch sm_90").status ==
      0);
  fs::rename(root() / "p", root() / "q");
  const test::Environment cpath("CPATH", (root() / "q/last").c_str());
  const auto compile = [&] {
    return Loader(deployed())
        .compile("q/k/m.cu",
                 {.include_paths = {root() / "q/one", root() / "q/two"}, .arch = "sm_90"});
  };
  CHECK_NOTHROW(compile());
  std::string gone;
  std::string other;
  SUBCASE("one that was beside the source") { gone = "k/beside.h", other = "two/beside.h"; }
  SUBCASE("one that was beside a header") { gone = "k/sub/b.h", other = "one/b.h"; }
  SUBCASE("one in an earlier folder") { gone = "one/twice.h", other = "two/twice.h"; }
  SUBCASE("one that was nowhere") { gone = "nothing", other = "last/extra.h"; }
  fs::remove(root() / "q" / gone);
  write("q/" + other, "// another");
  CHECK_ERROR(SetupError, compile(), other, "not the header");
}

TEST_CASE_FIXTURE(Shipping,
                  "an NVRTC without headers does not hide a bundle, and compiles the rest") {
  write("src/h.cu", "#include <cuda_fp16.h>\n__global__ void k(__half*) {}");
  write("src/t.cu", "template <int> __global__ void t() {}");
  REQUIRE(test::run(*this, "cukiln bundle -o k.bundle src/h.cu src/t.cu --arch sm_90").status == 0);
  const detail::Toolchain real = detail::ToolchainFinder({}).get();
  fs::create_directories(root() / "no toolkit/lib");
  for (const fs::path file : {real.nvrtc, real.builtins})
    fs::create_symlink(file, root() / "no toolkit/lib" / file.filename());
  fake::reset();
  const Loader loader(deployed());
  CHECK(loader.load("src/h.cu").kernel("k"));
  const Module module = loader.load("src/t.cu");
  CHECK(module.kernel("t<3>"));
  write("src/t.cu", test::read(root() / "src/t.cu") + "__global__ void fresh() {}");
  REQUIRE(module.refresh());
  CHECK(module.kernel("fresh"));
}

TEST_CASE_FIXTURE(Shipping, "one run is enough to pack all that a program asks for") {
  write("src/g.cu",
        "#define TILE 8\ntemplate <class T> __global__ void g(T*, T) {}\n"
        "template <int, class T> __global__ void part(T*) {}");
  const auto run = [&](const LoaderOptions& with) {
    auto& driver = fake::reset();
    const Module module = Loader(with).load("g");
    module.kernel("g").launch({}, static_cast<float*>(nullptr), 1.F);
    module.kernel("g").launch({}, static_cast<long*>(nullptr), 1L);
    module.kernel("g<char>").launch({}, nullptr, 'a');
    CHECK(module.constant<int>("TILE") == 8);
    module.kernel("part<5>").launch({}, static_cast<float*>(nullptr));
    CHECK(driver.work.size() == 4);
  };
  run({.search_paths = {root() / "src"}, .cache_dir = root() / "cache"});
  fs::copy(root() / "src/g.cu", root());
  pack("src/g.cu --arch sm_90 --with-calls");
  run(deployed());
  fs::remove(root() / "g.cu");
  run(deployed());
}

TEST_CASE_FIXTURE(Shipping, "a bundle for another kind of host is not run") {
  pack("src/a/k.cu --arch compute_90");
  detail::Bundle bundle = detail::read_bundle(test::read(root() / "k.bundle"), "it");
  CHECK(bundle.host == detail::this_host);
  bundle.host = "riscv64";
  write("k.bundle", detail::write_bundle(bundle));
  CHECK_ERROR(NotFoundError, Loader(deployed()).compile("k", {.arch = "compute_90"}),
              "a host of type riscv64");
}

TEST_CASE_FIXTURE(Shipping,
                  "a bundle needs no sources, NVRTC or folder, and launches are checked") {
  pack("src/a/k.cu --arch sm_80,sm_86 --kernel 't<2>' --constant 'N + 1'");
  write("k", "the program itself, which has the kernel's name");
  const Loader loader(deployed());
  auto& driver = fake::reset();
  const Module module = loader.load("k");
  module.kernel("k").launch({}, nullptr);
  CHECK(value(driver.work.back().image) == 5);
  CHECK(test::has(driver.work.back().image, ".target sm_86"));
  CHECK_ERROR(ArgumentError, module.kernel("k").launch({}, 1.0), "argument 1 (x)", "const float*");
  CHECK(module.kernel("t< 2 >"));
  CHECK(module.constant<int>("N + 1") == 6);
  CHECK(!module.refresh());
  CHECK(loader.load("./k.cu").native() == module.native());
  {
    const fake::Context older(1);
    module.kernel("k").launch({}, nullptr);
    CHECK(driver.work.back().image.starts_with("\177ELF"));
    CHECK(loader.compile("k", {.kernels = {"t<2>"}, .rebuild = Rebuild::never}).arch == "sm_80");
  }
  CHECK(!fs::exists(root() / "cache"));

  CHECK_ERROR(NotFoundError, loader.load("k", {.defines = {{"OTHER", 1}}}), "-DOTHER=1",
              "--with-sources");
  CHECK_ERROR(NotFoundError, loader.load("k", {.arch = "sm_75"}), "sm_75",
              "compute_86, sm_80, sm_86");
  CHECK_ERROR(NotFoundError, module.kernel("t<3>"), "--kernel 't<3>'");
  CHECK_ERROR(NotFoundError, module.constant<int>("N"), "--constant 'N'");
  CHECK_ERROR(NotFoundError, loader.load("typo"), "The bundles have k.cu");
}

TEST_CASE_FIXTURE(Shipping, "code that the device cannot run is not chosen") {
  pack("src/a/k.cu --arch sm_90a");
  CHECK(Loader(deployed()).compile("k").arch == "sm_90a");
  for (const int device : {1, 2}) {
    const fake::Context other(device);
    CHECK_ERROR(NotFoundError, Loader(deployed()).load("k"), "compute_90a, sm_90a");
  }
}

TEST_CASE("code is not shared with or between NVIDIA's embedded parts") {
  using namespace detail;
  const auto choice = [](const std::string& device, std::initializer_list<const char*> targets) {
    const auto bundle = std::make_shared<Bundle>(Bundle{{{}}});
    for (const char* target : targets) bundle->files[0].builds.push_back({"", {.arch = target}});
    const auto found = find_bundled(
        {.device = device, .bundled = Recipe::Bundled{nullptr, bundle, bundle->files.data()}});
    return found ? found->arch : "none";
  };
  CHECK(choice("sm_87", {"sm_80", "sm_86", "compute_80"}) == "compute_80");
  CHECK(choice("sm_87", {"sm_86", "sm_87"}) == "sm_87");
  CHECK(choice("sm_88", {"sm_87", "compute_87"}) == "compute_87");
  CHECK(choice("sm_89", {"sm_80", "sm_87", "sm_88"}) == "sm_80");
  CHECK(choice("sm_101", {"sm_100", "sm_100f", "compute_100f"}) == "none");
  CHECK(choice("sm_103", {"sm_101", "compute_101f", "compute_100f"}) == "compute_100f");
  CHECK(choice("sm_121", {"sm_120", "compute_120"}) == "sm_120");
}

TEST_CASE_FIXTURE(Shipping, "a build that the driver refuses gives way to the next that fits") {
  write("src/n.h", "#define N (__CUDA_ARCH__ / 10)");
  bool with_sources = false;
  SUBCASE("packed") {}
  SUBCASE("and then to the sources") { with_sources = true; }
  pack(std::string("src/a/k.cu --arch sm_90,compute_86,compute_80 --constant N") +
       (with_sources ? " --with-sources" : ""));
  auto& driver = fake::reset();
  const test::LogCapture log;
  const auto load = [&] { return Loader(deployed(with_sources)).load("k"); };
  driver.on_load = [](const std::string& image) {
    return test::has(image, ".target sm_80") ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
  };
  const Module module = load();
  module.kernel("k").launch({}, nullptr);
  CHECK(value(driver.work.back().image) == 80);
  CHECK(module.constant<int>("N") == 80);
  CHECK(log.count("compute_80 is used instead of that for sm_90") == 1);

  const Module told = load();
  CHECK(told.constant<int>("N") == 90);
  CHECK_ERROR(DriverError, told.native(), "built for sm_90");

  int tries = 0;
  driver.on_load = [&](auto&) { return ++tries > 3 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE; };
  if (with_sources) {
    CHECK(load().native());
  } else {
    CHECK_ERROR(DriverError, load().native(), "loading k.cu");
  }
  driver.on_load = nullptr;
}

TEST_CASE_FIXTURE(Shipping, "a replaced bundle file is seen by loads, refreshes and watches") {
  auto& driver = fake::reset();
  const auto pack_value = [&](int number) {
    write("src/n.h", "#define N " + std::to_string(number));
    REQUIRE(
        test::run(*this,
                  "cukiln bundle -o k.bundle -Isrc/inc src/a/k.cu --arch compute_90 --constant N")
            .status == 0);
  };
  const auto running = [&](const Module& module) {
    module.kernel("k").launch({}, nullptr);
    return value(driver.work.back().image);
  };
  pack_value(1);
  const Loader loader(deployed());
  const Module module = loader.load("k");
  pack_value(2);
  CHECK(module.constant<int>("N") == 1);
  CHECK(running(loader.load("k")) == 2);
  CHECK(running(module) == 1);
  CHECK(module.refresh());
  CHECK(running(module) == 2);

  const std::string same = test::read(root() / "k.bundle");
  write("k.bundle", same.substr(0, 100));
  CHECK_ERROR(SetupError, module.refresh(), "damaged");
  write("k.bundle", same);
  CHECK(!module.refresh());
  fs::remove(root() / "k.bundle");
  CHECK(running(loader.load("k")) == 2);

  const Watch watch(module);
  pack_value(3);
  CHECK(test::eventually([&] { return running(module) == 3; }));
}

TEST_CASE_FIXTURE(Shipping, "each header that a load would read is compared with the packed one") {
  write("p/main/v.cu", R"(#include "beside.h"
#include <w.h>
#include <vector_types.h>
#if __has_include(<optional.h>)
#include <optional.h>
#endif
__global__ void k() { asm volatile("// value %0" :: "n"(7 * EDITED)); })");
  write("p/main/beside.h", "");
  write("p/one/w.h", "#include \"../common/up.h\"\n#include \"late.h\"");
  write("p/two/late.h", "#ifndef EDITED\n#define EDITED 0\n#endif");
  write("p/common/up.h", "");
  write("p/forced/first.h", "#include \"its.h\"");
  write("p/forced/its.h", "");
  const std::string edit = "#undef EDITED\n#define EDITED 1";
  write("p/two/w.h", edit);
  const std::string command = "cukiln bundle p/main/v.cu --arch compute_90 -Ip/one -Ip/two ";
  for (const char* way : {"-o k.bundle", "-o all.bundle --with-sources"})
    REQUIRE(test::run(*this, command + way + " -- -include \"$PWD/p/forced/first.h\"").status == 0);
  fs::rename(root() / "p", root() / "moved");
  const auto with = [&](std::initializer_list<const char*> folders) {
    CompileOptions options{.arch = "compute_90",
                           .flags = {"-include", root() / "moved/forced/first.h"}};
    for (const char* folder : folders) options.include_paths.push_back(root() / "moved" / folder);
    return options;
  };
  const Loader loader(deployed());
  LoaderOptions other = deployed(true);
  other.bundles = {root() / "all.bundle"};
  const Loader with_sources(other);
  const auto is_seen = [&](const CompileOptions& options, const std::string& header) {
    CHECK_ERROR(NotFoundError, loader.compile("v", options), header, "not the header");
    CHECK(value(with_sources.compile("v", options).image) == 7);
  };
  is_seen(with({"two"}), "two/w.h");
  is_seen(with({"two", "one"}), "two/w.h");

  const CompileOptions all = with({"extra", "one", "two", "main"});
  const Module module = loader.load("v", all);
  for (const std::string header : {"main/beside.h", "common/up.h", "forced/its.h", "one/late.h",
                                   "extra/w.h", "extra/vector_types.h", "two/optional.h"}) {
    CAPTURE(header);
    const fs::path path = root() / "moved" / header;
    const bool is_new = !fs::exists(path);
    write(path, edit);
    is_seen(all, header);
    CHECK_ERROR(NotFoundError, module.refresh(), header);
    is_new ? void(fs::remove(path)) : void(write(path, ""));
    CHECK(!module.refresh());
  }

  // A folder that was not shipped is stood in for, and another project's header is not its own.
  write("moved/app/main/beside.h", edit);
  CHECK(value(loader.compile("v", with({"gone/one", "two", "app/main"})).image) == 0);

  detail::Bundle early = detail::read_bundle(test::read(root() / "k.bundle"), "");
  early.files.at(0).searched = early.files.at(0).nearby = {};
  write("k.bundle", detail::write_bundle(early));
  CHECK(value(loader.compile("v", all).image) == 0);
  is_seen(with({"two"}), "two/w.h");
  write("moved/main/beside.h", edit);
  is_seen(all, "main/beside.h");
}

TEST_CASE_FIXTURE(Shipping, "a path that only leads into an include folder is no search of them") {
  write("p/v.cu", "#if __has_include(\"one/x.h\")\n#endif\n__global__ void k() {}");
  write("p/two/x.h", "");
  REQUIRE(
      test::run(*this, "cukiln bundle p/v.cu --arch sm_90 -Ip/one -Ip/two -o k.bundle").status ==
      0);
  const CompileOptions options{.include_paths = {root() / "p/one", root() / "p/two"}};
  CHECK(Loader(deployed()).compile("v", options).cached);
  write("p/one/x.h", "");
  CHECK_ERROR(NotFoundError, Loader(deployed()).compile("v", options), "one/x.h");
}

TEST_CASE_FIXTURE(Shipping, "a search counts although #pragma once skipped what it found") {
  write("p/v.cu", "#include \"../p/two/x.h\"\n#include <x.h>\n__global__ void k() {}");
  write("p/two/x.h", "#pragma once");
  REQUIRE(
      test::run(*this, "cukiln bundle p/v.cu --arch sm_90 -Ip/one -Ip/two -o k.bundle").status ==
      0);
  const CompileOptions options{.include_paths = {root() / "p/one", root() / "p/two"}};
  CHECK(Loader(deployed()).compile("v", options).cached);
  write("p/one/x.h", "");
  CHECK_ERROR(NotFoundError, Loader(deployed()).compile("v", options), "one/x.h");
}

TEST_CASE_FIXTURE(Shipping, "with its sources, other defines and instances compile") {
  write("src/first.h", "#define FIRST 3");
  pack("src/a/k.cu --base-dir src --arch sm_90 --with-sources -- -include src/first.h");
  const std::vector<std::string> flags{"-include", "src/first.h"};
  CHECK(Loader(deployed()).compile("a/k", {.flags = flags}).cached);
  CHECK_THROWS_AS(Loader(deployed()).compile("a/k"), SetupError);
  const Loader loader(deployed(true));
  const CompileOptions other{.defines = {{"OTHER", "FIRST"}}, .arch = "compute_90", .flags = flags};
  CHECK(value(loader.compile("a/k", other).image) == 3);
  CHECK(loader.compile("a/k", other).cached);
  CHECK(loader.load("a/k").kernel("t<7>"));
  CHECK(loader.load("a/k").constant<int>("N") == 5);
}

TEST_CASE_FIXTURE(Shipping, "a source on the search path wins") {
  pack("src/a/k.cu --arch compute_90");
  const test::Environment variable("CUKILN_BUNDLES", (root() / "k.bundle").c_str());
  const Loader loader(options());
  CHECK(value(loader.compile("k").image) == 5);
  write("k.cu", "__global__ void k() { asm volatile(\"// value 6\"); }");
  CHECK(value(loader.compile("k", {.arch = "compute_90"}).image) == 6);
  CHECK_THROWS_AS(Loader(deployed()).compile("k"), SetupError);
}

TEST_CASE_FIXTURE(Shipping, "linked files are packed as one, and one on the search path wins too") {
  write("src/main.cu", "extern __device__ int f(); __global__ void run(int* o) { *o = f(); }");
  write("src/part.cu",
        "#include \"n.h\"\n__device__ int f() { return N; } __global__ void old() {}");
  pack("src/main.cu --link src/part.cu --arch sm_90 --with-sources");
  CHECK(Loader(deployed()).load("main", {.link = {"part"}}).kernel("old"));
  const Loader loader(deployed(true));
  CHECK(loader.load("main", {.arch = "sm_80", .link = {"part"}}).kernel("old"));
  write("part.cu", "__device__ int f() { return 1; } __global__ void fresh() {}");
  CHECK(loader.load("main", {.link = {"part"}}).kernel("fresh"));
}

TEST_CASE_FIXTURE(Shipping, "variants whose files differ only in their folders") {
  write("src/v.cu",
        "#include <real.h>\n__global__ void k() { asm volatile(\"// value %0\" :: \"n\"(BITS + "
        "FIRST)); }");
  for (const std::string bits : {"32", "64"}) {
    write("src/f" + bits + "/include/real.h", "#define BITS " + bits);
    write("src/f" + bits + "/first.h", "#define FIRST " + bits + "00");
    write("src/f" + bits + "/op.cu", "__global__ void op" + bits + "() {}");
  }
  LoaderOptions options = deployed();
  options.bundles.clear();
  for (const char* arguments : {"-Isrc/f32/include -- -include src/f32/first.h",
                                "-Isrc/f64/include -- -include src/f32/first.h",
                                "-Isrc/f32/include -- -include src/f64/first.h",
                                "-Isrc/f32/include -DFIRST --link src/f32/op.cu",
                                "-Isrc/f32/include -DFIRST --link src/f64/op.cu"}) {
    const fs::path& file =
        options.bundles.emplace_back(root() / std::to_string(options.bundles.size()));
    REQUIRE(test::run(*this, "cukiln bundle src/v.cu --arch compute_90 -o '" + file.native() +
                                 "' " + arguments)
                .status == 0);
  }
  fs::remove_all(root() / "src");
  const Loader loader(options);
  const auto build = [&](const std::string& folder, const std::string& first) {
    return value(loader
                     .compile("v", {.include_paths = {root() / "moved" / folder / "include"},
                                    .flags = {"-include", first}})
                     .image);
  };
  CHECK(build("f32", "f32/first.h") == 3232);
  CHECK(build("f64", "src/f32/first.h") == 3264);
  CHECK(build("f32", "/moved/f64/first.h") == 6432);
  CHECK(value(loader
                  .compile("v", {.include_paths = {"extra", "f64/include"},
                                 .flags = {"-include", "f32/first.h"}})
                  .image) == 3264);
  CHECK_THROWS_AS(build("f64", "f64/first.h"), NotFoundError);
  CHECK(loader.load("v", {.defines = {{"FIRST"}}, .link = {"f64/op"}}).kernel("op64"));
  CHECK_THROWS_AS((void)loader.load("v", {.defines = {{"FIRST"}}, .link = {"f16/op"}}),
                  NotFoundError);
  CHECK_THROWS_AS(build("f32", write("f32/first.h", "#define FIRST 0")), NotFoundError);
  write("moved/f32/include/real.h", "#define BITS 16");
  CHECK_THROWS_AS(build("f32", "f32/first.h"), NotFoundError);
}

TEST_CASE_FIXTURE(Shipping, "headers and linked files that are present count only if they differ") {
  write("lib/main.cu", "#include \"util.h\"\n#include <top.h>\n__global__ void k() {}");
  write("lib/util.h", "");
  write("third/util.h", "#error");
  write("top/top.h", "");
  write("top/below/x", "");
  write("parts/part.cu", "#include \"../shared.h\"");
  write("shared.h", "");
  pack("lib/main.cu --arch sm_90 -Ithird -Ilib -Itop/below/.. --link parts/part.cu");
  const CompileOptions options{
      .include_paths = {root() / "extra", root() / "third", root() / "lib", root() / "top"},
      .link = {"parts/part"}};
  CHECK(Loader(deployed()).load("main", options).kernel("k"));
  for (const char* header : {"top/top.h", "shared.h"}) {
    write(header, "// edited");
    CHECK_THROWS_AS((void)Loader(deployed()).load("main", options), NotFoundError);
    write(header, "");
  }
  test::check_has(test::run(*this, "cukiln bindings lib/main.cu -Itop --base-dir .").out,
                  {"load(\"lib/main.cu\""});
}

TEST_CASE_FIXTURE(Shipping, "packed sources keep their links, and yield to the caller's headers") {
  write("src/real/s.h", "#pragma once\nstruct S {};");
  fs::create_directory_symlink("real", root() / "src/alias");
  write("src/s.cu", "#include \"real/s.h\"\n#include \"alias/s.h\"\n");
  pack("src/a/k.cu src/s.cu --arch sm_90 --with-sources --kernel 't<2>' --constant N");
  CHECK(Loader(deployed()).load("k").kernel("t<2>"));
  const Loader loader(deployed(true));
  CHECK(!loader.compile("s", {.defines = {{"OTHER"}}}).cached);
  const fs::path mine = write("mine/lib.h", "typedef double real;").parent_path();
  CHECK(loader.load("k", {.include_paths = {mine}}).kernel("k").info().params.at(0).type ==
        "const double*");
}

TEST_CASE_FIXTURE(Shipping, "two files of one name that are built in are not guessed between") {
  write("src/k.cu", "__global__ void other() {}");
  REQUIRE(test::run(*this, "cukiln bundle src/k.cu --arch sm_90 -o other.bundle").status == 0);
  pack("src/a/k.cu --arch sm_90");
  const std::string first = test::read(root() / "k.bundle");
  const std::string second = test::read(root() / "other.bundle");
  const Loader loader(options());
  const detail::EmbeddedBundle one(first.data(), first.size());
  {
    const detail::EmbeddedBundle two(second.data(), second.size());
    CHECK_ERROR(ArgumentError, loader.load("k"), "built in twice", "src/a/k.cu", "src/k.cu");
  }
  CHECK(loader.load("k").kernel("k"));
}

TEST_CASE_FIXTURE(Shipping, "the command refuses what would lose or confuse files") {
  write("src/k.cu", "");
  const auto fails = [&](const std::string& arguments, std::string_view message) {
    const auto result =
        test::run(*this, "cukiln bundle --arch sm_90 -Isrc/inc src/a/k.cu " + arguments);
    CHECK(result.status == 2);
    test::check_has(result.err, {message});
  };
  fails("src/k.cu -o out", "--base-dir");
  write("src/absolute.cu", "#include \"" + (root() / "src/n.h").native() + '"');
  fails("src/absolute.cu --with-sources -o out", "by its absolute path");
  fails("-o out --base-dir src/inc", "not under the base");
  fails("-o src/k.bundle --depfile src/n.h", "not written by this command");
  fails("-o out --arch 90", "is not a target");
  fails("-o out --constant NOTHING", "NOTHING");
  fails("-o src/n.h", "not written by this command");
  CHECK(test::read(root() / "src/n.h") == "#define N 5");
  CHECK(!fs::exists(root() / "out"));
}
