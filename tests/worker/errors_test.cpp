#include "harness/support.hpp"

#include <sys/stat.h>

using namespace cukiln;

TEST_CASE_FIXTURE(test::Project, "an error has the user's own file and line, and nothing of ours") {
  const auto header = write("inc/bad.h", "\n\nconstexpr int n = missing;\n");
  try {
    compile_text("#include \"inc/bad.h\"\n__global__ void k(Unknown x) {}");
    FAIL("it compiled");
  } catch (const CompileError& error) {
    REQUIRE(error.diagnostics().size() == 2);
    CHECK(error.diagnostics()[0].file == header);
    CHECK(error.diagnostics()[0].line == 3);
    CHECK(error.diagnostics()[1].line == 2);
    test::check_has(error.what(), {"text.cu does not compile", "\"missing\" is undefined"});
    CHECK(!test::has(error.what(), "__ck"));
  }
}

TEST_CASE_FIXTURE(test::Project, "a file that ends within a bracket is told so in its own terms") {
  for (const char* text : {"__global__ void k() {\n", "namespace a {\n__global__ void k() {}\n",
                           "struct S { int x; }\n"}) {
    try {
      compile_text(text);
      FAIL_CHECK("it compiled");
    } catch (const CompileError& error) {
      test::check_has(error.log(), {"expected"});
      CHECK_MESSAGE(!test::has(error.log(), "__c"), error.log());
    }
  }
}

TEST_CASE_FIXTURE(test::Project, "source text includes its in-memory headers by the usual rules") {
  const Source source{"demo.cu",
                      "#include \"a/api.h\"\n#include <a/api.h>\n#include \"config.h\"\n"
                      "static_assert(A == 1 && TOP == 2);\n__global__ void k() { int unused; }",
                      {{"a/api.h", "#pragma once\n#include \"config.h\"\nstruct Once {};"},
                       {"a/config.h", "#define A 1"},
                       {"config.h", "#define TOP 2"}}};
  const auto compiled = loader.compile(source, {.arch = "sm_90"});
  CHECK(compiled.diagnostics.at(0).file == "demo.cu");
  CHECK(compiled.diagnostics.at(0).line == 5);
  CHECK(loader.compile(source, {.arch = "sm_90"}).cached);
  Source edited = source;
  edited.headers["config.h"] += "\n";
  CHECK(loader.compile(edited, {.arch = "sm_90"}).reason == "the in-memory headers changed");
  CHECK_ERROR(ArgumentError, loader.compile(Source{.headers = {{"../up.h", ""}}}), "relative path");
}

TEST_CASE_FIXTURE(test::Project, "what is not a source file is refused by name, without waiting") {
  REQUIRE(::mkfifo((root() / "pipe.cu").c_str(), 0600) == 0);
  CHECK_ERROR(CompileError, compile("pipe"), "pipe.cu", "not a regular file");
  CHECK_ERROR(CompileError, compile_text("#include \"pipe.cu\""), "pipe.cu", "not a regular file");
  test::fs::resize_file(write("huge.h", ""), std::size_t{1} << 30);
  CHECK_ERROR(CompileError, compile_text("#include \"huge.h\""), "huge.h", "the limit is");
  CHECK_ERROR(CompileError, compile_text(std::string("int a;\n\0int b;", 14)),
              "line 2 holds a zero byte");
  write("folder.h/x", "");
  CHECK_ERROR(CompileError, compile_text("#include \"folder.h\""), "folder.h");
  CHECK_ERROR(NotFoundError, compile(root() / "folder.h"), "is a folder");
}

TEST_CASE_FIXTURE(test::Scratch, "a source that stalls the compiler leaves the loader working") {
  auto limited = options();
  limited.compile_time_limit = std::chrono::seconds(3);
  const Loader loader(limited);
  const auto compile = [&](const std::string& text) {
    return loader.compile(Source{.text = text}, {.arch = "sm_90"});
  };
  CHECK_ERROR(CompileError, compile(test::endless_source()), "3000 ms", "compile_time_limit");
  CHECK(compile("__global__ void k() {}").kernels.size() == 1);
}

TEST_CASE_FIXTURE(test::Scratch, "a limit of 0 is none") {
  auto unlimited = options();
  unlimited.compile_time_limit = {};
  unlimited.compile_memory_limit = 0;
  CHECK(Loader(unlimited)
            .compile(Source{.text = "__global__ void k() {}"}, {.arch = "sm_90"})
            .kernels.size() == 1);
}
