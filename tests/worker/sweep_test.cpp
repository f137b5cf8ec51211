#include "harness/support.hpp"
#include "toolchain/toolchain.hpp"

using namespace cukiln;

namespace {

/// One worker, which is given several jobs at once.
struct Sweep : test::Scratch {
  struct Case {
    std::string file;
    std::vector<Define> defines;
  };

  /// A kernel whose PTX shows the value of `expression`, after a library's header and `own`.
  void write_kernel(const std::string& name, const std::string& expression,
                    const std::string& own = "<own.h>", const std::string& more = "") const {
    write(name, "// " + name + "\n#include <cstdint>\n#include " + own + '\n' + more +
                    "\n__global__ void k() { asm volatile(\"// value %0\" :: \"n\"(int(" +
                    expression + "))); }");
  }
  [[nodiscard]] CompileOptions with(const std::vector<Define>& defines) const {
    return {.defines = defines, .include_paths = {root() / "inc"}, .arch = "compute_90"};
  }
  std::vector<std::future<Compiled>> start(const std::vector<Case>& cases) {
    // Behind one that never ends, so that the first to start sees the others waiting.
    std::stop_source stop;
    const auto blocker = loader.compile_async(Source{.text = test::endless_source()}, with({}),
                                              {.stop = stop.get_token()});
    std::vector<std::future<Compiled>> pending;
    pending.reserve(cases.size());
    for (const Case& one : cases)
      pending.push_back(loader.compile_async(one.file, with(one.defines)));
    stop.request_stop();
    return pending;
  }
  std::string values(const std::vector<Case>& cases) {
    std::string all;
    for (auto& one : start(cases)) {
      const Compiled compiled = one.get();
      const std::string value = compiled.image.substr(compiled.image.find("// value ") + 9);
      all += (all.empty() ? "" : " ") + std::to_string(std::stoi(value));
      CHECK(compiled.log == "");
    }
    return all;
  }
  static bool has_precompiled_headers() {
    return detail::nvrtc_version(detail::ToolchainFinder({}).get()) != "12.6";
  }
  void check_uses(int expected) const {
    CHECK(log.count("used a precompiled header") == (has_precompiled_headers() ? expected : 0));
  }
  [[nodiscard]] Loader one_worker(const std::string& cache) const {
    return Loader({.search_paths = {root()}, .cache_dir = root() / cache, .jobs = 1});
  }

  const test::LogCapture log{LogLevel::debug};
  const Loader loader = one_worker("cache");
};

}  // namespace

TEST_CASE_FIXTURE(Sweep, "a sweep shares one header across values, flags, names and folders") {
  // Neither a parameter of a macro nor a test for being defined needs the value.
  write("inc/own.h", "#define TWICE(TILE) (2 * TILE)\n#ifdef TILE\n#define HAS 1000\n#endif");
  const std::string optional = "#ifndef EXTRA\n#define EXTRA 0\n#endif";
  write_kernel("one/a.cu", "HAS + TWICE(TILE) + EXTRA", "<own.h>", optional);
  write_kernel("two/b.cu", "sizeof(__FILE__) - sizeof(__BASE_FILE__) + __LINE__ + TILE");
  CHECK(values({{"one/a", {{"TILE", 1}, {"EXTRA", 100}}},
                {"one/a", {{"TILE", "(1 + 1)"}, {"EXTRA", "sizeof \"a, b\""}}},
                {"one/a", {{"TILE", 3}}},
                {"two/b", {{"TILE", 40}}}}) == "1102 1009 1006 45");
  check_uses(4);
}

TEST_CASE_FIXTURE(Sweep, "a shared header gives the same image, messages and inputs as none") {
  write("inc/own.h",
        "namespace { __device__ int hidden; }\ntemplate <class T> __device__ T get() { int idle; "
        "return hidden; }");
  for (const std::string name : {"a.cu", "b.cu"}) {
    write(name, std::string(name == "a.cu" ? "" : "\xEF\xBB\xBF/* Two\r\nlines. */\r\n") +
                    "#include <cstdint>\r\n#include <own.h>\r\nstatic __device__ void "
                    "spare() {}\r\n__global__ void k(TYPE* o) { int unused; *o = get<TYPE>(); }");
  }
  auto pending = start({{"a", {{"TYPE", "int"}}},
                        {"a", {{"TYPE", "long"}}},
                        {"b", {{"TYPE", "float"}}},
                        {"b", {{"TYPE", "oops"}}}});
  const Compiled shared = pending[2].get();
  const Loader fresh = one_worker("other");
  const Compiled alone = fresh.compile("b", with({{"TYPE", "float"}}));
  CHECK(shared.image == alone.image);
  CHECK(shared.log == alone.log);
  CHECK(shared.diagnostics.size() == 3);
  CHECK(shared.dependencies == alone.dependencies);
  CHECK(test::signatures(shared) == test::signatures(alone));
  CHECK_ERROR(CompileError, pending[3].get(), "b.cu(6)", "\"oops\" is undefined");
  check_uses(3);
}

TEST_CASE_FIXTURE(Sweep, "a header that depends on a define never serves another value of it") {
  std::string expected = "1 2";
  std::vector<Define> second{{"TILE", 2}};
  std::string header;
  const std::string paste = "#define JOIN(a, b) a##b\n";
  SUBCASE("written out") { header = "constexpr int seen = TILE;"; }
  SUBCASE("pasted, in an #if") {
    header =
        paste +
        "#if JOIN(TI, LE) == 1\nconstexpr int seen = 1;\n#else\nconstexpr int seen = 2;\n#endif";
  }
  SUBCASE("pasted, and then only made into a string") {
    header = paste +
             "#define Q(x) #x\n#define S(x) Q(x)\nconstexpr int seen = S(JOIN(TI, LE))[0] - '0';";
  }
  SUBCASE("taken away") {
    header = "#undef TILE\n#define TILE 7\n#define seen TILE";
    expected = "7 7";
  }
  SUBCASE("tested, and then left out") {
    header = "#ifdef TI\\\nLE\nconstexpr int seen = 1;\n#else\nconstexpr int seen = 2;\n#endif";
    second = {};
  }
  SUBCASE("tested by a pasted name, and then left out") {
    header =
        "#define HAS(x) defined(TI##x)\n#if HAS(LE)\nconstexpr int seen = 1;\n#else\nconstexpr int "
        "seen = 2;\n#endif";
    second = {};
  }
  SUBCASE("undefined at first") {
    header = "#if OTHER\nconstexpr int seen = 2;\n#else\nconstexpr int seen = 1;\n#endif";
    second = {{"TILE", 1}, {"OTHER"}};
  }
  write("inc/own.h", header);
  write_kernel("a.cu", "seen");
  CHECK(values({{"a", {{"TILE", 1}}}, {"a", second}}) == expected);
  // It was made, and would have been at hand for the second.
  if (has_precompiled_headers()) CHECK(log.count("used a precompiled header") >= 1);
}

TEST_CASE_FIXTURE(Sweep, "the libraries are shared even if the user's own header needs a define") {
  write("own.h", "constexpr int seen = TILE;");
  write_kernel("a.cu", "seen", "\"own.h\"");
  CHECK(values({{"a", {{"TILE", 1}}}, {"a", {{"TILE", 2}}}, {"a", {{"TILE", 3}}}}) == "1 2 3");
  check_uses(3);
}

TEST_CASE_FIXTURE(Sweep, "a define that clashes with a name in a header is an error all the same") {
  write("inc/own.h", "template <int TILE> struct Tiled {};");
  write_kernel("a.cu", "0");
  for (auto& one : start({{"a", {{"TILE", 1}}}, {"a", {{"TILE", 2}}}}))
    CHECK_ERROR(CompileError, one.get(), "own.h(1)");
}

TEST_CASE_FIXTURE(Sweep, "a header that depends on the main file's path never serves another") {
  SUBCASE("by its name") {
    write("inc/own.h", "constexpr int seen = sizeof(__BASE_FILE__);");
    for (const char* name : {"a.cu", "longer.cu"}) write_kernel(name, "seen - sizeof(__FILE__)");
    CHECK(values({{"a", {}}, {"longer", {}}}) == "0 0");
  }
  SUBCASE("by what lies above it") {
    for (const std::string project : {"1", "2", "3"}) {
      write(project + "/common/v.h", "constexpr int seen = " + project + ';');
      write_kernel(project + "/kernels/a.cu", "seen", "\"../common/v.h\"");
    }
    CHECK(values({{"1/kernels/a", {}},
                  {"1/kernels/a", {{"X", 1}}},
                  {"2/kernels/a", {}},
                  {"3/kernels/a", {}}}) == "1 1 2 3");
  }
  SUBCASE("by what lies beside it") {
    write("inc/own.h", "constexpr int seen = 1;");
    write("two/own.h", "constexpr int seen = 2;");
    for (const char* name : {"one/a.cu", "two/a.cu"}) write_kernel(name, "seen", "\"own.h\"");
    CHECK(values({{"one/a", {}}, {"two/a", {}}}) == "1 2");
  }
}

TEST_CASE_FIXTURE(Sweep, "a header's warning is given for each compile of a sweep") {
  write("inc/own.h", "#warning careful");
  write_kernel("a.cu", "TILE");
  for (auto& one : start({{"a", {{"TILE", 1}}}, {"a", {{"TILE", 2}}}}))
    CHECK(test::has(one.get().log, "careful"));
}
