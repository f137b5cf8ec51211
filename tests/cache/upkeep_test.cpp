// Layers, the size limit and `cukiln cache`.

#include "cache/settings.hpp"
#include "harness/faults.hpp"

#include <algorithm>

using namespace cukiln;
using test::Numbered;
namespace fs = std::filesystem;

TEST_CASE_FIXTURE(Numbered, "a layer that cannot be read costs one warning, and doctor names it") {
  fs::create_directory(root() / "empty");
  const test::LogCapture log;
  auto layered = options();
  layered.cache_layers = {root() / "missing", root() / "empty", root() / "k.cu"};
  const Loader one(layered);
  build(one);
  CHECK(build(one).cached);
  CHECK(log.count("") == 2);
  CHECK(log.count("missing cannot be read (No such file") == 1);
  CHECK(log.count("k.cu cannot be read (Not a directory") == 1);
  test::check_has(test::run(*this, "CUKILN_CACHE_LAYERS=cache:missing cukiln doctor").out,
                  {"ok       layer", "PROBLEM  layer", "missing cannot be read"});
}

TEST_CASE_FIXTURE(Numbered, "a layer is read, checked like the rest, and never written") {
  build(loader);
  const auto snapshot = [&] {
    std::vector<std::pair<fs::path, fs::file_time_type>> all;
    for (const fs::path& file : files_in("cache"))
      all.emplace_back(file, fs::last_write_time(file));
    return all;
  };
  const test::Environment layers("CUKILN_CACHE_LAYERS",
                                 ("/proc/missing:" + (root() / "cache").native()).c_str());
  const Loader above(
      {.search_paths = {root()}, .cache_dir = root() / "above", .cache_size_limit = 1 << 20});
  auto before = snapshot();
  CHECK(build(above).cached);
  set(2);
  CHECK(build(above).reason == "n.h changed");
  CHECK(value(build(above).image) == 2);
  set(1);
  CHECK(build(above).cached);
  CHECK((snapshot() == before));

  for (const fs::path& file : files_in("cache")) write(file, "damaged");
  before = snapshot();
  const test::LogCapture log;
  CHECK(value(build(above).image) == 1);
  CHECK(log.count("damaged") == 1);
  CHECK((snapshot() == before));
}

TEST_CASE_FIXTURE(Numbered, "past the limit, what was used least recently goes") {
  constexpr std::size_t limit = 200 << 10;
  const test::Environment size("CUKILN_CACHE_SIZE_LIMIT", "200K");
  const Loader limited(options());
  const auto variant = [&](int number) {
    return limited.compile("k", {.defines = {{"VARIANT", number}}, .arch = "compute_90"}).cached;
  };
  variant(0);
  for (int i = 1; i < 30; ++i) {
    CHECK(!variant(i));
    CHECK(variant(0));
    CHECK(files_in("cache").size() - 1 <= limit / 4096);
  }
  CHECK(variant(29));
  CHECK(variant(24));
  CHECK(!variant(1));
}

TEST_CASE("sizes") {
  CHECK(detail::parse_size("4096", "") == 4096);
  CHECK(detail::parse_size("500M", "") == 500 << 20);
  CHECK(detail::parse_size("2GiB", "") == std::uint64_t{2} << 30);
  for (const char* bad : {"-1", "1.5G", "G", "5 G", "5X", "5Gigs", "99999999999T"}) {
    const test::Environment size("CUKILN_CACHE_SIZE_LIMIT", bad);
    CHECK_ERROR(ArgumentError, Loader(), "CUKILN_CACHE_SIZE_LIMIT", bad);
  }
}

TEST_CASE_FIXTURE(Numbered, "the commands touch only the cache's own files") {
  CHECK(
      test::run(*this, "cukiln cache stats && cukiln cache clear && cukiln cache verify").status ==
      0);
  CHECK(!fs::exists(root() / "cache"));
  build(loader);
  set(2);
  build(loader);
  const auto own = files_in("cache");
  const fs::path entry = *std::ranges::find(own, ".code", &fs::path::extension);
  const std::string digits(30, 'a');
  std::vector<fs::path> foreign{write("cache/notes.txt", "x"),
                                write("cache/v1/notes.code", "x"),
                                write(entry.native() + ".backup", "x"),
                                write("cache/v1/zz/" + digits + ".index", "x"),
                                write("cache/v1/aa/" + digits + ".cu", "x"),
                                write("cache/v1/aa/" + digits + ".index/inner", "x"),
                                write("cache/v2/aa/" + digits + ".index", "x"),
                                write("outside/" + digits + ".index", "x")};
  fs::create_symlink(root() / "k.cu",
                     foreign.emplace_back(root() / "cache/v1/aa" / (digits + ".stamps")));
  if (!fs::exists(root() / "cache/v1/bb"))
    fs::create_symlink(root() / "outside", root() / "cache/v1/bb");
  const fs::path abandoned = write(entry.native() + ".tmp123abc", "x");
  fs::last_write_time(abandoned, fs::file_time_type::clock::now() - std::chrono::hours(2));
  const fs::path in_progress = write(entry.native() + ".tmp456def", "x");

  test::check_has(test::run(*this, "cukiln cache stats").out,
                  {"results  2\n", "limit    5120 MiB"});
  test::check_has(test::run(*this, "cukiln cache list").out, {"compute_90", "k.cu: k\n"});
  CHECK(test::run(*this, "cukiln cache verify").out == "7 good, 0 damaged\n");
  write(entry, "cut");
  const auto verified = test::run(*this, "cukiln cache verify");
  CHECK(verified.status == 1);
  test::check_has(verified.out, {entry.native(), "6 good, 1 damaged"});
  CHECK(test::run(*this, "cukiln cache trim").out == "removed 1 files, 4 KiB\n");
  CHECK(!fs::exists(abandoned));
  CHECK(test::run(*this, "cukiln cache trim --size 20K").out == "removed 2 files, 8 KiB\n");
  CHECK(test::run(*this, "cukiln cache trim --size lots").status == 2);
  CHECK(test::run(*this, "cukiln cache clear").status == 0);
  for (const fs::path& file : own) CHECK(fs::exists(file) == (file.filename() == "cukiln-usage"));
  for (const fs::path& file : foreign) CHECK(fs::exists(file));
  CHECK(fs::exists(in_progress));
}

TEST_CASE_FIXTURE(test::Scratch,
                  "the golden folders have every kind of entry, and all can be cleared") {
  for (const std::string folder : {"cache", "cache2"}) {
    INFO(folder);
    fs::remove_all(root() / "cache");
    fs::copy(SOURCE_DIR "/tests/golden/" + folder, root() / "cache", fs::copy_options::recursive);
    CHECK(test::run(*this, "cukiln cache verify").out == "5 good, 0 damaged\n");
    const test::Run listed = test::run(*this, "cukiln cache list");
    CHECK(listed.err == "");
    if (folder == "cache") CHECK(listed.out == "");
    if (folder == "cache2") test::check_has(listed.out, {"compute_90", "golden.cu: phys::drift"});
    test::check_has(test::run(*this, "cukiln cache clear").out, {"removed 5 files"});
  }
}
