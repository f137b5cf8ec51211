#include "harness/support.hpp"

TEST_CASE("a log is parsed whatever its file names hold") {
  const cukiln::CompileError error("failed:",
                                   "/a (1): b/k.cu(12): error: identifier \"x\" is undefined\n"
                                   "    x(3): error: = 1;\n"
                                   "k.cu(3): warning #177-D: variable \"y\" was declared\n\n"
                                   "Remark: The warnings can be suppressed\n"
                                   "ptxas fatal   : Unresolved extern function 'f'\n"
                                   "1 error detected in the compilation of \"k.cu\".\n");
  const auto& found = error.diagnostics();
  REQUIRE(found.size() == 3);
  CHECK(found[0].file == "/a (1): b/k.cu");
  CHECK(found[0].line == 12);
  CHECK(found[0].text == "identifier \"x\" is undefined");
  CHECK(found[1].severity == cukiln::Severity::warning);
  CHECK(found[2].severity == cukiln::Severity::error);
  CHECK(found[2].file.empty());
}
