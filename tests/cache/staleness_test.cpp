// Every test here runs twice: within one Loader, and with a new process for each compile. Each
// kernel stores a number, which is read back from its PTX, so a stale result is a wrong number.

#include "harness/faults.hpp"

#include <nlohmann/json.hpp>

#include <atomic>
#include <thread>

namespace fs = std::filesystem;

namespace {

struct Observed {
  int value;
  /// Empty for a hit.
  std::string reason;
  bool operator==(const Observed&) const = default;
};

std::ostream& operator<<(std::ostream& out, const Observed& seen) {
  return out << seen.value << " (" << seen.reason << ')';
}

const std::string first_time = "it is not in the cache";
const std::string hit;

template <class Separate>
struct Tree : test::Project {
  void kernel(const std::string& before, const std::string& name = "k.cu") const {
    write(name,
          before +
              "\n__global__ void k(int* out) { asm volatile(\"// value %0\" :: \"n\"(VALUE)); }\n");
  }

  Observed build(const std::string& name = "k.cu", std::vector<std::string> flags = {}) const {
    for (auto& flag : flags) {
      if (flag.starts_with("-I")) flag = "-I" + (root() / flag.substr(2)).native();
    }
    std::string ptx;
    std::string reason;
    if constexpr (Separate::value) {
      std::string command = "cukiln compile --json --arch sm_90 -o out.ptx " + name + " --";
      for (const auto& flag : flags) command += " '" + flag + '\'';
      const auto result = test::run(*this, command);
      if (result.status != 0) throw cukiln::CompileError(result.err);
      ptx = test::read(root() / "out.ptx");
      reason = nlohmann::json::parse(result.out).at("reason");
    } else {
      auto compiled = compile(name, {.flags = flags});
      ptx = std::move(compiled.image);
      reason = std::move(compiled.reason);
    }
    return {std::stoi(ptx.substr(ptx.find("// value ") + 9)), reason};
  }
};

}  // namespace

#define BOTH_WAYS(name) TEST_CASE_TEMPLATE(name, Separate, std::false_type, std::true_type)

BOTH_WAYS("a nested header edited with its size and mtime kept; then touched, and reverted") {
  const Tree<Separate> tree;
  tree.kernel("#include \"top.h\"");
  tree.write("top.h", "#include \"deep/rate.h\"");
  const auto rate = tree.write("deep/rate.h", "#define VALUE 1");
  const auto mtime = fs::last_write_time(rate);
  SUBCASE("at once") {}
  SUBCASE("once its stamp is trusted") {
    std::this_thread::sleep_for(std::chrono::milliseconds(2100));
  }
  CHECK(tree.build() == Observed{1, first_time});
  CHECK(tree.build() == Observed{1, hit});

  tree.write(rate, "#define VALUE 2");
  fs::last_write_time(rate, mtime);
  CHECK(tree.build() == Observed{2, "deep/rate.h changed"});

  fs::last_write_time(rate, mtime + std::chrono::hours(1));
  fs::last_write_time(tree / "k.cu", mtime + std::chrono::hours(1));
  tree.write("deep/unrelated.h", "#define VALUE 3");
  CHECK(tree.build() == Observed{2, hit});
  tree.write(rate, "#define VALUE 1");
  CHECK(tree.build() == Observed{1, hit});
}

BOTH_WAYS("a header written through a shared mapping, on disk and in memory") {
  const Tree<Separate> tree;
  const test::Environment temporary("TMPDIR", "/dev/shm");
  const test::Scratch memory;
  tree.kernel("#include \"tens.h\"\n#include <ones.h>\n#define VALUE (10 * TENS + ONES)");
  const test::Mapping tens(tree.write("tens.h", "#define TENS 0"));
  const test::Mapping ones(memory.write("ones.h", "#define ONES 0"));
  const std::vector flags{"-I" + memory.root().native()};
  // Only the first write to a page changes the file's times.
  tens.back() = ones.back() = '1';
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));
  CHECK(tree.build("k.cu", flags).value == 11);
  ones.back() = '2';
  CHECK(tree.build("k.cu", flags).value == 12);
  tens.back() = '2';
  CHECK(tree.build("k.cu", flags).value == 22);
}

BOTH_WAYS("an include folder that is named through /proc") {
  const Tree<Separate> tree;
  tree.kernel("#include <v.h>");
  for (const fs::path& process : {fs::canonical("/proc/self"), fs::path("/proc/self")}) {
    const std::vector flags{"-I" + (process / "root").native() + (tree / "inc").native()};
    for (const int value : {1, 2}) {
      tree.write("inc/v.h", "#define VALUE " + std::to_string(value));
      CHECK(tree.build("k.cu", flags).value == value);
    }
    CHECK(tree.build("k.cu", flags).reason == hit);
  }
}

BOTH_WAYS("a file included within extern \"C\", or through a macro") {
  const Tree<Separate> tree;
  SUBCASE("extern") { tree.kernel("extern \"C\" {\n#include \"sizes.cu\"\n}"); }
  SUBCASE("macro") {
    tree.kernel("#define S(x) #x\n#define PICK(x) S(x.cu)\n#include PICK(sizes)");
  }
  tree.write("sizes.cu", "#define VALUE 1");
  tree.build();
  tree.write("sizes.cu", "#define VALUE 2");
  CHECK(tree.build() == Observed{2, "sizes.cu changed"});
}

BOTH_WAYS("a header that shadows another, and is deleted again") {
  const Tree<Separate> tree;
  const std::vector<std::string> flags{"-Ifirst", "-Isecond"};
  tree.kernel("#include <sub/tune.h>");
  tree.write("second/sub/tune.h", "#define VALUE 2");
  CHECK(tree.build("k.cu", flags).value == 2);
  tree.write("first/sub/other.h", "");
  CHECK(tree.build("k.cu", flags) == Observed{2, hit});
  tree.write("first/sub/tune.h", "#define VALUE 1");
  CHECK(tree.build("k.cu", flags) == Observed{1, "first/sub/tune.h now exists"});
  CHECK(tree.build("k.cu", {"-Isecond", "-Ifirst"}).value == 2);
  fs::remove(tree / "first/sub/tune.h");
  CHECK(tree.build("k.cu", flags) == Observed{2, hit});
  fs::remove(tree / "second/sub/tune.h");
  CHECK_THROWS_AS(tree.build("k.cu", flags), cukiln::CompileError);
}

BOTH_WAYS("__has_include turning true, and false") {
  const Tree<Separate> tree;
  tree.kernel(
      "#if __has_include(\"a.h\")\n#define A 1\n#else\n#define A 0\n#endif\n"
      "#if __has_include(\"b.h\")\n#define VALUE (10 + A)\n#else\n#define VALUE A\n#endif");
  tree.write("b.h", "");
  CHECK(tree.build().value == 10);
  tree.write("a.h", "");
  CHECK(tree.build() == Observed{11, "a.h now exists"});

  fs::remove(tree / "b.h");
  CHECK(tree.build() == Observed{1, "b.h no longer exists"});
}

BOTH_WAYS("a link retargeted, to a file or a folder") {
  const Tree<Separate> tree;
  tree.kernel("#include \"link.h\"\n#include \"folder/y.h\"\n#define VALUE (X + Y)");
  const auto point = [&](const char* link, const char* target) {
    fs::remove(tree / link);
    fs::create_symlink(target, tree / link);
  };
  tree.write("one.h", "#define X 1");
  tree.write("two.h", "#define X 2");
  tree.write("ten/y.h", "#define Y 10");
  tree.write("twenty/y.h", "#define Y 20");
  point("link.h", "one.h");
  point("folder", "ten");
  CHECK(tree.build().value == 11);
  point("link.h", "two.h");
  CHECK(tree.build() == Observed{12, "link.h changed"});
  point("folder", "twenty");
  CHECK(tree.build() == Observed{22, "folder/y.h changed"});
}

BOTH_WAYS("a link that #pragma once skipped becomes a copy") {
  const Tree<Separate> tree;
  const std::string text =
      "#pragma once\n#ifdef ONCE\n#undef VALUE\n#define VALUE 2\n#else\n#define ONCE\n#define "
      "VALUE 1\n#endif\n";
  tree.kernel("#include \"a.h\"\n#include \"b.h\"");
  tree.write("a.h", text);
  fs::create_symlink("a.h", tree / "b.h");
  CHECK(tree.build().value == 1);
  fs::remove(tree / "b.h");
  tree.write("b.h", text);
  CHECK(tree.build() == Observed{2, "b.h leads to another file"});
}

BOTH_WAYS("an edit during the compile is not cached as if it had been compiled") {
  const Tree<Separate> tree;
  // The header is read first, and the slow include keeps the compiler busy while it changes.
  tree.kernel("#include \"rate.h\"\n#include <cuda_fp16.h>");
  int last = 0;
  int compiled = 0;
  const auto edit = [&] {
    fs::rename(tree.write("next.h", "#define VALUE " + std::to_string(++last)), tree / "rate.h");
  };
  // A busy disk can hold up the editor for a whole compile. Such a try shows nothing.
  for (int tries = 0; compiled == last && tries < 50; ++tries) {
    edit();
    const std::jthread editor([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(2)))
        edit();
    });
    compiled = tree.build().value;
  }
  REQUIRE(compiled < last);
  CHECK(tree.build() == Observed{last, "rate.h changed"});
  tree.write("rate.h", "#define VALUE " + std::to_string(compiled));
  CHECK(tree.build() == Observed{compiled, hit});
}

BOTH_WAYS("another source, define or target") {
  const Tree<Separate> tree;
  tree.kernel("#define VALUE (N + __CUDA_ARCH__)");
  CHECK(tree.build("k.cu", {"-DN=1"}).value == 901);
  CHECK(tree.build("k.cu", {"-DN=2"}) == Observed{902, "the options changed"});
  CHECK(tree.build("k.cu", {"-DN=2", "-arch=compute_80"}) == Observed{802, "the target changed"});
  CHECK(tree.build("k.cu", {"-DN=1"}) == Observed{901, hit});
  tree.kernel("#define VALUE N");
  CHECK(tree.build("k.cu", {"-DN=2", "-arch=compute_80"}) == Observed{2, "k.cu changed"});
}

BOTH_WAYS("identical files in two folders each get their own config.h") {
  const Tree<Separate> tree;
  tree.kernel("#include \"config.h\"", "a/k.cu");
  tree.kernel("#include \"config.h\"", "b/k.cu");
  tree.write("a/config.h", "#define VALUE 1");
  tree.write("b/config.h", "#define VALUE 2");
  CHECK(tree.build("a/k.cu").value == 1);
  CHECK(tree.build("b/k.cu").value == 2);
  CHECK(tree.build("a/k.cu") == Observed{1, hit});
  CHECK(tree.build("b/k.cu") == Observed{2, hit});
}

BOTH_WAYS("a moved checkout hits, unless the result holds its path") {
  const Tree<Separate> tree;
  std::string extra;
  std::vector<std::string> flags{"-Iold/inc"};
  bool moves = false;
  SUBCASE("plain") { moves = true; }
  SUBCASE("line information") { flags.emplace_back("-lineinfo"); }
  SUBCASE("__FILE__, folded") {
    extra = "__global__ void where(int* n) { *n = sizeof __FILE__; }\n";
  }
  SUBCASE("__BASE_FILE__") { extra = "static_assert(sizeof __BASE_FILE__ > 1);\n"; }
  SUBCASE("source_location") {
    extra =
        "#include <cuda/std/source_location>\n"
        "static_assert(*cuda::std::source_location::current().file_name());\n";
  }
  tree.write("old/inc/Eigen/src/Core/util/Macros.h", "");
  SUBCASE("a library's macros") {
    tree.write("old/inc/Eigen/src/id.h", "#define PATH \\\n __FILE__\n# define ID sizeof PATH");
    extra = "#include <Eigen/src/id.h>\n";
    SUBCASE("used") { extra += "static_assert(ID > 1);\n"; }
    SUBCASE("not used") { moves = true; }
  }
  SUBCASE("a library's default argument") {
    tree.write("old/inc/Eigen/src/id.h",
               "__device__ constexpr char id(const char* f = __builtin_FILE()) { return *f; }");
    extra = "#include <Eigen/src/id.h>\nstatic_assert(id());\n";
  }
  SUBCASE("a macro") { flags.push_back("-DHERE=\"" + (tree / "old/src").native() + '"'); }
  SUBCASE("__FILE__") { extra = "__global__ void where() { printf(__FILE__); }\n"; }
  tree.kernel(extra + "#include <v.h>\n#include \"../up.h\"", "old/src/k.cu");
  tree.write("old/inc/v.h", "#define VALUE UP");
  tree.write("old/up.h", "#define UP 1");
  tree.build("old/src/k.cu", flags);
  fs::rename(tree / "old", tree / "new");
  flags[0] = "-Inew/inc";
  CHECK(tree.build("new/src/k.cu", flags) ==
        Observed{1, moves ? hit : "the folders moved, and the result holds their paths"});
  tree.write("new/up.h", "#define UP 2");
  CHECK(tree.build("new/src/k.cu", flags) == Observed{2, "../up.h changed"});
}

BOTH_WAYS("a copied checkout follows an absolute include to the original") {
  const Tree<Separate> tree;
  tree.kernel("#include \"" + tree.write("old/v.h", "#define VALUE 1").native() + '"', "old/k.cu");
  tree.build("old/k.cu");
  fs::copy(tree / "old", tree / "new");
  tree.write("old/v.h", "#define VALUE 2");
  CHECK(tree.build("new/k.cu").value == 2);
}
