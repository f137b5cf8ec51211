// Checks each line of each tests/cases/*/expect that needs no GPU. harness/cases.hpp has the
// format.

#include "harness/cases.hpp"

#include <clocale>

using namespace cukiln;

namespace {

void check_line(const test::Cases& cases, const std::string& name, const test::Expectation& line) {
  const test::fs::path folder = test::Cases::folder(name);
  const auto compile = [&] { return cases.compile(folder / "kernel.cu", line.options); };
  if (line.verb == "fails") {
    CHECK_ERROR(CompileError, compile(), line.text);
    return;
  }
  const Compiled compiled = compile();
  if (line.verb == "stores") {
    CHECK(test::stored_constant(compiled) == std::stod(line.text));
  } else if (line.verb == "emits") {
    test::check_has(compiled.image, {line.text});
  } else if (line.verb == "warns") {
    test::check_has(compiled.log, {line.text});
  } else if (line.verb == "kernel") {
    CHECK(std::ranges::count(test::signatures(compiled), line.text) == 1);
  } else if (line.verb == "reads") {
    CHECK(std::ranges::count(compiled.dependencies, folder / line.text) == 1);
  } else {
    CHECK(line.verb == "gives");
  }
}

}  // namespace

TEST_CASE_FIXTURE(test::Cases, "each case does what its expect file says") {
  for (const std::string& name : names()) {
    const auto lines = expectations(name);
    INFO(name);
    CHECK(std::ranges::any_of(lines, [](const auto& line) { return line.verb != "gives"; }));
    for (const test::Expectation& line : lines) {
      INFO(line.verb, " ", line.text);
      CHECK_NOTHROW(check_line(*this, name, line));
    }
  }
}

TEST_CASE_FIXTURE(test::Cases, "case float-literal-locale") {
  REQUIRE(test::run(*this, "localedef -i de_DE -f ISO-8859-1 ./comma").status == 0);
  const test::Environment locales("LOCPATH", root().c_str());
  const test::Environment chosen("LC_ALL", "comma");
  REQUIRE(std::setlocale(LC_ALL, ""));
  REQUIRE(*std::localeconv()->decimal_point == ',');
  CHECK(test::stored_constant(compile_case("float-literal-locale", "compute_90")) == 2.75);
  CHECK(Define("X", 2.75).value == "2.75");
  CHECK(*std::localeconv()->decimal_point == ',');
  std::setlocale(LC_ALL, "C");
}
