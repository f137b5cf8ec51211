#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"
#include "support/elf.hpp"

#include <set>

using namespace cukiln;

namespace {

struct Debugged : test::Scratch {
  Source source{"gen/é k.cu",
                "\n#include \"twice.h\"\n__device__ const char* where = __FILE__;\n"
                "__global__ void k(int* p, int n) { *p = twice(*p) + n; }\n",
                {{"twice.h", "__device__ __noinline__ int twice(int x) { return 2 * x; }\n"}}};
  std::set<test::fs::path> folders;

  Debugged() { fake::reset(); }
  ~Debugged() {
    for (const auto& folder : folders) test::fs::remove(folder.parent_path());
  }

  [[nodiscard]] Loader loader(const char* level, std::vector<test::fs::path> bundles = {}) const {
    const test::Environment variable("CUKILN_DEBUG_INFO", level);
    LoaderOptions with = options();
    with.bundles = std::move(bundles);
    return Loader(with);
  }

  static std::string section(const std::string& image, std::string_view name) {
    for (const detail::ElfSection& one : detail::elf_sections(image)) {
      if (one.name == name) return std::string(one.bytes);
    }
    return {};
  }

  /// The one that the line table has in place of the folder in memory.
  test::fs::path folder_of(const std::string& image) {
    const std::string table = detail::is_elf(image) ? section(image, ".debug_line") : image;
    const auto at = table.find("/tmp/");
    REQUIRE(at != std::string::npos);
    if (detail::is_elf(image)) CHECK(!test::has(table, "/__cukiln__/memory"));
    return *folders.insert(table.substr(at, 18)).first;
  }

  void check_copies(const std::string& image) {
    const test::fs::path folder = folder_of(image);
    CHECK(test::read(folder / source.name) == source.text);
    CHECK(test::read(folder / "twice.h") == source.headers.at("twice.h"));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Debugged, "the environment turns on line tables and device debugging") {
  write("k.cu", "__global__ void k(int* p) { *p = 1; }");
  CHECK(section(loader("off").compile("k").image, ".debug_line").empty());
  const Compiled lines = loader("lines").compile("k");
  CHECK(test::has(section(lines.image, ".debug_line"), "k.cu"));
  CHECK(section(lines.image, ".debug_info").empty());
  CHECK(loader(nullptr).compile("k", {.line_info = true}).cached);

  const Compiled full = loader("full").compile("k", {.line_info = true});
  CHECK(!section(full.image, ".debug_info").empty());
  CHECK(full.log == "");
  CHECK(loader("lines").compile("k", {.flags = {"-G"}}).image == full.image);
  CHECK_ERROR(ArgumentError, loader("1"), "CUKILN_DEBUG_INFO", "lines, full or off");
}

TEST_CASE_FIXTURE(Debugged, "the paths in a Source's line table lead to its text") {
  write("other.cu", "__global__ void other() {}");
  check_copies(loader("lines").compile(source).image);
  check_copies(loader("full").compile(source).image);
  check_copies(loader(nullptr).compile(source, {.arch = "compute_90", .line_info = true}).image);
  check_copies(loader(nullptr).compile(source, {.arch = "sm_100", .flags = {"-G"}}).image);
  check_copies(loader("lines").compile(source, {.link = {"other"}}).image);
  check_copies(loader("full").compile(source, {.link = {"other"}, .lto = true}).image);
  CHECK(folders.size() == 1);

  // Another text of the same name has a folder of its own.
  source.text += "// edited\n";
  check_copies(loader("lines").compile(source).image);
  CHECK(folders.size() == 2);
}

TEST_CASE_FIXTURE(Debugged, "a cached build finds its text after the copies were lost or changed") {
  const test::fs::path folder = folder_of(loader("lines").compile(source).image);
  CHECK(test::fs::status(folder).permissions() == test::fs::perms::owner_all);
  SUBCASE("lost") { test::fs::remove_all(folder); }
  SUBCASE("changed") { write(folder / "twice.h", "another text"); }
  SUBCASE("the link leads elsewhere") {
    test::fs::create_directory(root() / "elsewhere");
    test::fs::remove(folder.parent_path());
    test::fs::create_directory_symlink(root() / "elsewhere", folder.parent_path());
  }
  const Compiled again = loader("lines").compile(source);
  CHECK(again.cached);
  check_copies(again.image);
  CHECK(!test::fs::exists(root() / "elsewhere" / folder.filename()));
}

TEST_CASE_FIXTURE(Debugged, "the copies lie in the cache, and are cleared with it") {
  const test::fs::path folder = folder_of(loader("lines").compile(source).image);
  CHECK(test::fs::equivalent(folder.parent_path(), root() / "cache/sources"));
  CHECK(test::run(*this, "cukiln cache verify && cukiln cache clear").status == 0);
  CHECK(test::fs::is_empty(root() / "cache/sources"));
}

TEST_CASE_FIXTURE(Debugged, "debugging changes neither a Source's name nor its data") {
  const Compiled compiled = loader("lines").compile(source);
  folder_of(compiled.image);
  CHECK(compiled.file == source.name);
  CHECK(test::has(section(compiled.image, ".nv.global.init"), "/__cukiln__/memory/gen/"));
  source.text += "oops";
  CHECK_ERROR(CompileError, loader("lines").compile(source), "\ngen/é k.cu(5)");
}

TEST_CASE_FIXTURE(Debugged, "the plain kernel runs for a baked value, since only it has lines") {
  std::vector<std::string> images;
  fake::reset().on_load = [&](const std::string& image) {
    images.push_back(image);
    return CUDA_SUCCESS;
  };
  for (const char* level : {"lines", "full"}) {
    const Kernel kernel = loader(level).load(source, {.arch = "compute_90"}).kernel("k");
    kernel.launch({}, nullptr, baked(3));
  }
  CHECK(images.size() == 2);
  for (const std::string& image : images) check_copies(image);
  fake::reset();
}

TEST_CASE_FIXTURE(Debugged, "a bundle is compiled again for debugging if it has its sources") {
  const auto file = write("src/k.cu", "__global__ void k(int* p) { *p = 1; }");
  const test::Run packed =
      test::run(*this,
                "export CUKILN_DEBUG_INFO=full; cukiln bundle src/k.cu --arch sm_90 -o bare.bundle"
                " && cukiln bundle src/k.cu --arch sm_90 --with-sources -o whole.bundle");
  REQUIRE_MESSAGE(packed.status == 0, packed.err);

  const Compiled bare = loader("lines", {root() / "bare.bundle"}).compile("k");
  CHECK(section(bare.image, ".debug_line").empty());
  CHECK(test::has(bare.log, "its bundle has no sources"));
  const Loader whole = loader("lines", {root() / "whole.bundle"});
  CHECK(test::read(folder_of(whole.compile("k").image) / file.relative_path()) == test::read(file));
  CHECK(!whole.load("k").refresh());
}
