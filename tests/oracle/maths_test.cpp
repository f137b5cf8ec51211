#include "oracle/oracle.hpp"
#include "support/text.hpp"

namespace {

using namespace test;

/// Each call of `function` with one of `types` for each of its first `count` arguments.
void add_calls(const std::string& function, int count, const std::vector<std::string>& types,
               std::vector<Row>& rows, const std::string& shown = "",
               const std::string& values = "") {
  if (count == 0) {
    const std::string name = fmt::format("maths {}({})", function, shown.substr(2));
    const std::string call = fmt::format("{}({})", function, values.substr(2));
    // These have no rounding to differ in, and nvcc makes no code for some of them.
    const bool classifies = !matches(function, "(^is|::is|signbit|fpclassify)").empty();
    rows.push_back({name, "",
                    classifies ? fmt::format("auto x = {}; keep(p, decltype(x)());", call)
                               : fmt::format("keep(p, {});", call)});
    return;
  }
  for (const std::string& type : types)
    add_calls(function, count - 1, types, rows, fmt::format("{}, {}", shown, type),
              fmt::format("{}, *({}*)p[{}]", values, type, count));
}

TEST_CASE_FIXTURE(Oracle, "maths functions give nvcc's types by nvcc's routines") {
  const std::string text = preprocessed("#include <cmath>\n");
  const std::vector<std::string> usual{"float", "double", "int"};
  std::vector<Row> rows;
  for (const int count : {1, 2, 3}) {
    const std::string parameters =
        fmt::format("\\(((const )?(float|double) [a-z_]+(, )?){{{}}}\\)", count);
    for (const std::string& name :
         matches(text, " ([a-z][a-z0-9]*[a-eg-z0-9]|erf|isinf)" + parameters)) {
      // Those of three arguments and Bessel's are long, and have nothing that the others lack.
      if ((count == 3 && name != "fma") || name[1] == '0' || name[1] == '1') continue;
      for (const char* scope : {"", "std::"}) add_calls(scope + name, count, usual, rows);
    }
  }
  const std::vector<std::string> all{"bool", "char",          "short",     "int",   "unsigned",
                                     "long", "unsigned long", "long long", "float", "double"};
  for (const char* name : {"abs", "std::abs", "sqrt", "std::sqrt"}) add_calls(name, 1, all, rows);
  for (const char* name : {"min", "pow"}) add_calls(name, 2, all, rows);
  for (const char* name : {"ldexp", "std::ldexp", "scalbn", "std::scalbn"})
    add_calls(name, 2, usual, rows);
  CHECK(compare("#include <cmath>\n#include <cstdlib>\n", rows) > 600);
  check_all_needed("maths");
}

}  // namespace
