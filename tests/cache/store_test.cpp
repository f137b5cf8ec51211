#include "harness/support.hpp"

#include <unistd.h>

using namespace cukiln;
namespace fs = std::filesystem;

namespace {

struct Cached : test::Project {
  Cached() {
    write("k.cu", "#include \"k.h\"\n__global__ void k(int* out) { int unused; *out = N; }");
    write("k.h", "#define N 7");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Cached, "the three policies, and the variable that overrides them") {
  CHECK_ERROR(NotFoundError, compile("k", {.rebuild = Rebuild::never}), "k.cu", "never");
  CHECK(!compile("k").cached);
  CHECK(compile("k", {.rebuild = Rebuild::never}).cached);
  CHECK(compile("k", {.rebuild = Rebuild::always}).reason == "a rebuild was asked for");
  write("k.h", "#define N 8");
  CHECK_ERROR(NotFoundError, compile("k", {.rebuild = Rebuild::never}), "k.h changed");
  {
    const test::Environment policy("CUKILN_REBUILD", "never");
    CHECK_THROWS_AS(
        Loader(options()).compile("k", {.arch = "compute_90", .rebuild = Rebuild::always}),
        NotFoundError);
  }
  const test::Environment policy("CUKILN_REBUILD", "sometimes");
  CHECK_ERROR(ArgumentError, Loader(), "sometimes", "if_changed");
}

TEST_CASE_FIXTURE(Cached, "a hit starts no worker, and the host never loads NVRTC") {
  CHECK(test::run(*this, "cukiln compile k.cu --arch compute_90").status == 0);
  const test::Environment no_worker("CUKILN_WORKER", "/nonexistent");
  const Loader fresh(options());
  CHECK(fresh.compile("k", {.arch = "compute_90"}).cached);
  CHECK(test::workers_of(::getpid()).empty());
  CHECK_ERROR(SetupError, fresh.compile("k", {.arch = "sm_90"}), "/nonexistent");
  CHECK(!compile("k", {.arch = "sm_90"}).cached);
  CHECK(test::workers_of(::getpid()).size() == 1);
  CHECK(!test::has(test::read("/proc/self/maps"), "libnvrtc"));
}

TEST_CASE_FIXTURE(Cached, "warnings are shown on a hit too, under the folder of that request") {
  const test::LogCapture log;
  CHECK(loader.load("k"));
  CHECK(log.count("k.cu(2): warning") == 1);
  write("moved/k.h", test::read(root() / "k.h"));
  const auto moved = write("moved/k.cu", test::read(root() / "k.cu"));
  CHECK(loader.load(moved));
  CHECK(log.count("moved/k.cu(2): warning") == 1);
  const auto compiled = loader.compile(moved);
  CHECK(compiled.cached);
  CHECK(compiled.diagnostics.at(0).file == moved);
}

TEST_CASE_FIXTURE(Cached, "a damaged entry of any kind is at worst a logged miss") {
  const std::string image = compile("k").image;
  const test::LogCapture log;
  for (const std::string kind : {".index", ".manifest", ".code", ".stamps"}) {
    for (const bool cut : {true, false}) {
      const int before = log.count("damaged");
      for (const auto& entry : fs::recursive_directory_iterator(root() / "cache")) {
        if (entry.path().extension() != kind) continue;
        std::string bytes = test::read(entry);
        bytes.back() ^= 1;
        write(entry, cut ? bytes.substr(0, bytes.size() / 2) : bytes);
      }
      CHECK(compile("k").image == image);
      CHECK(log.count("damaged") == before + 1);
      CHECK(compile("k").cached);
    }
  }
}

TEST_CASE_FIXTURE(Cached,
                  "the cache is private, and one that cannot be written costs one warning") {
  compile("k");
  CHECK(fs::status(root() / "cache").permissions() == fs::perms::owner_all);
  const test::LogCapture log;
  const Loader blocked({.search_paths = {root()}, .cache_dir = root() / "k.h" / "cache"});
  CHECK(!blocked.compile("k", {.arch = "sm_90"}).cached);
  CHECK(!blocked.compile("k", {.arch = "sm_90"}).cached);
  CHECK(log.count("") == 1);
  CHECK(log.count("will not be cached") == 1);
}

TEST_CASE_FIXTURE(Cached, "the cache folder comes from the code, the variable, or XDG") {
  const test::Environment xdg("XDG_CACHE_HOME", (root() / "xdg").c_str());
  Loader().compile(root() / "k", {.arch = "sm_90"});
  CHECK(fs::exists(root() / "xdg/cukiln/v1"));
  const test::Environment variable("CUKILN_CACHE_DIR", (root() / "variable").c_str());
  Loader(options()).compile("k", {.arch = "sm_90"});
  CHECK(!fs::exists(root() / "variable"));
  Loader().compile(root() / "k", {.arch = "sm_90"});
  CHECK(fs::exists(root() / "variable/v1"));
}
