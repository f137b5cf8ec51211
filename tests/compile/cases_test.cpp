// Each folder of tests/cases says in `expect` what is right. Those about staleness are in
// cache/, those about arguments in launch/, and gpu/kernels_test.cpp runs some.

#include "support/cases.hpp"

#include <clocale>

using namespace cukiln;

TEST_CASE_FIXTURE(test::Cases, "cases that compile unchanged") {
  for (const char* name : {"angle-not-beside",
                           "arg-struct-layout",
                           "arg-types",
                           "bom-main",
                           "coop-groups",
                           "crlf",
                           "cub-block",
                           "cuda-runtime-h",
                           "fp16-mma",
                           "gnu-extensions",
                           "include-dead-branch",
                           "latin1-comment",
                           "no-final-newline",
                           "nonascii-path",
                           "once-in-main",
                           "same-name-headers",
                           "smem-48k-edge",
                           "constexpr-unannotated",
                           "cuda-h",
                           "curand",
                           "eigen-fixed",
                           "host-global-var",
                           "host-helper",
                           "implicit-math-macros",
                           "implicit-uint",
                           "int128",
                           "std-array-algorithm",
                           "std-c-headers",
                           "std-cmath",
                           "std-cstdint",
                           "std-traits-limits",
                           "std-unused-host-headers"}) {
    INFO(std::string(name));
    CHECK(compile_case(name).kernels.at(0).name == "k");
  }
}

TEST_CASE_FIXTURE(test::Cases, "cases whose headers must be tracked") {
  const auto tracked = [&](const char* name) {
    std::vector<std::string> paths;
    for (const auto& path : compile_case(name).dependencies)
      paths.push_back(path.lexically_relative(folder(name)));
    return paths;
  };
  using Paths = std::vector<std::string>;
  CHECK(tracked("crlf") == Paths{"kernel.cu", "one.h"});
  CHECK(tracked("angle-not-beside") == Paths{"kernel.cu", "inc/gain.h"});
  CHECK(tracked("nonascii-path") == Paths{"kernel.cu", "données 核/step.h"});
  CHECK(tracked("same-name-headers") ==
        Paths{"kernel.cu", "fluid/api.h", "fluid/config.h", "solid/api.h", "solid/config.h"});
}

TEST_CASE_FIXTURE(test::Cases, "case arch-90a") {
  CHECK(compile_case("arch-90a", "sm_90a").arch == "sm_90a");
  CHECK_ERROR(CompileError, compile_case("arch-90a"), "sm_90a");
}

TEST_CASE_FIXTURE(test::Cases, "case extern-device-fn") {
  for (const char* arch : {"sm_90", "compute_90"}) {
    CHECK_ERROR(CompileError, compile_case("extern-device-fn", arch),
                "elsewhere(float) is used but not defined");
  }
}

TEST_CASE_FIXTURE(test::Cases, "case float-literal-locale") {
  REQUIRE(test::run(*this, "localedef -i de_DE -f ISO-8859-1 ./comma").status == 0);
  const test::Environment locales("LOCPATH", root().c_str());
  const test::Environment chosen("LC_ALL", "comma");
  REQUIRE(std::setlocale(LC_ALL, ""));
  REQUIRE(*std::localeconv()->decimal_point == ',');
  CHECK(
      test::has(compile_case("float-literal-locale", "compute_90").image, "1076887552"));  // 2.75f
  CHECK(Define("X", 2.75).value == "2.75");
  CHECK(*std::localeconv()->decimal_point == ',');
  std::setlocale(LC_ALL, "C");
}

TEST_CASE_FIXTURE(test::Cases, "cases that compile if their library allows it, and else say so") {
  for (const auto& [name, advice] :
       {std::pair{"cub-umbrella", "<cub/block/"}, {"thrust-seq", "Thrust needs a host compiler"}}) {
    try {
      CHECK(compile_case(name).kernels.size() >= 1);
    } catch (const CompileError& error) {
      const std::string message = error.what();
      test::check_has(message.substr(0, message.find('\n')), {advice});
    }
  }
}
