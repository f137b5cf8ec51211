#include "oracle/oracle.hpp"
#include "support/text.hpp"

namespace {

using namespace test;
using namespace cukiln::detail;

/// tests/oracle/constructs says how it is laid out.
std::vector<Row> constructs() {
  std::vector<Row> rows;
  const std::string text = read(SOURCE_DIR "/tests/oracle/constructs");
  for (const std::string_view line :
       split(std::string_view(text).substr(text.find("\n== ")), '\n')) {
    if (line.starts_with("== ")) {
      rows.push_back({fmt::format("syntax {}", line.substr(3))});
    } else if (line.starts_with("= ")) {
      rows.back().constant = line.substr(2);
    } else if (line.starts_with("> ")) {
      rows.back().statements = line.substr(2);
    } else if (!line.empty()) {
      rows.back().declarations.append(line).append("\n");
    }
  }
  return rows;
}

TEST_CASE_FIXTURE(Oracle, "keywords, pragmas and literals mean what they do to nvcc") {
  for (const int standard : {11, 14, 17, 20})
    CHECK(compare("", constructs(), standard, Batch::apart) > 50);
  check_all_needed("syntax");
}

TEST_CASE_FIXTURE(
    Oracle, "the attributes and built-ins that the host's headers use do what they do under nvcc") {
  const std::string text = preprocessed("#include <bits/stdc++.h>\n");
  std::vector<Row> rows;
  for (const std::string& name : matches(text, "__attribute__ ?\\(\\( ?(__[a-z_]+__)[,)]")) {
    rows.push_back({"attribute " + name, "sizeof(T) * 1000 + alignof(T)", "",
                    fmt::format("struct [[gnu::{0}]] T {{ char a; int b __attribute__(({0})); }} "
                                "__attribute__(({0}));",
                                name)});
  }
  for (const std::string& name :
       matches(text + " __builtin_ffs __builtin_parityll __builtin_bswap16",
               "(__builtin_[a-z0-9_]+)")) {
    rows.push_back({"built-in " + name + " constant", name + "(12)"});
    rows.push_back({"built-in " + name, "", fmt::format("keep(p, {}(*(int*)p[0]));", name)});
  }
  CHECK(compare("", rows) > 50);
  check_all_needed("built-in");
}

}  // namespace
