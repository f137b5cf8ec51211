#include "harness/toolkit_nvcc.hpp"
#include "oracle/oracle.hpp"
#include "support/text.hpp"

#include <map>

namespace {

using namespace test;
using cukiln::detail::join;

using Names = std::set<std::string>;

Names macro_names(const Oracle& oracle, const std::string& source, int standard) {
  return matches(oracle.nvcc(source, fmt::format("-E -Xcompiler -dM -std=c++{}", standard)),
                 "^#define ([A-Za-z0-9_]+)");
}

/// The macros that the toolkit's own headers keep for themselves, or have for launching from a
/// kernel. No user's file has a use for them.
bool is_toolkits_own(const std::string& name) {
  static const std::string text =
      run(Scratch(),
          "cd \"$(dirname " + toolkit_nvcc() +
              ")/../include\" && grep -h '# "
              "*define' cuda_device_runtime_api.h cuda_runtime*.h sm_*.h* *_functions.h* *_types.h "
              "channel_descriptor.h crt/*.h*")
          .out;
  static const Names all = matches(text, "# *define +((_|cudaStream)[A-Za-z0-9_]+)");
  // NVRTC always has those of <cstdarg>.
  return all.contains(name) || name.starts_with("va_");
}

/// The names in `all` that cukiln defines though nvcc does not, or the other way round.
std::string misdefined(const Oracle& oracle, const std::string& source, int standard,
                       const Names& all, const Names& defined) {
  std::string text = source;
  for (const std::string& name : all) {
    if (!is_toolkits_own(name))
      text += fmt::format("#if{}def {}\n#warning {}\n#endif\n", defined.contains(name) ? "n" : "",
                          name, name);
  }
  return join(matches(oracle.compile_text(text, {.standard = standard}).log, "directive: (.*)"),
              " ");
}

/// Those of g++'s library, and the C library's twins of them.
Names standard_headers(const Oracle& oracle) {
  const std::string where =
      *matches(oracle.preprocessed("#include <vector>"), "\"(/[^\"]*)/vector\"").begin();
  Names headers;
  for (const auto& entry : fs::directory_iterator(where)) {
    const std::string name = entry.path().filename();
    if (entry.is_regular_file() && !entry.path().has_extension()) headers.insert(name);
  }
  return headers;
}

TEST_CASE_FIXTURE(Oracle,
                  "a file that includes nothing has nvcc's macros, and no others of theirs") {
  std::map<int, Names> defined;
  Names all = {"__EDG__", "__clang__", "__has_feature", "SIZE_MAX", "FLT_MAX"};
  for (const int standard : {11, 14, 17, 20}) {
    defined[standard] = macro_names(*this, "", standard);
    all.insert(defined[standard].begin(), defined[standard].end());
  }
  REQUIRE(all.size() > 1500);
  for (const auto& by_standard : defined) {
    CAPTURE(by_standard.first);
    CHECK(misdefined(*this, "", by_standard.first, all, by_standard.second) == "");
  }
}

TEST_CASE_FIXTURE(Oracle, "each standard header has nvcc's macros, and none of another's") {
  std::map<std::string, Names> defined;
  Names all;
  for (const std::string& header : standard_headers(*this)) {
    const std::string source = fmt::format("#include <{}>\n", header);
    write("header.cu", source);
    const Run listed =
        run(*this, command + " -std=c++17 -arch=compute_90 -E -Xcompiler -dM header.cu");
    if (listed.status != 0) continue;
    defined[header] = matches(listed.out, "^#define ([A-Za-z0-9_]+)");
    all.insert(defined[header].begin(), defined[header].end());
  }
  REQUIRE(defined.size() > 80);
  for (const auto& [name, names] : defined) {
    const std::string header = name;
    CAPTURE(header);
    try {
      CHECK(misdefined(*this, fmt::format("#include <{}>\n", header), 17, all, names) == "");
    } catch (const cukiln::CompileError& error) {
      diagnosed("header " + header + " in C++17", error.what());
    }
  }
  check_all_needed("header");
}

TEST_CASE_FIXTURE(Oracle, "macros have nvcc's values and types") {
  // The last two come from libcu++, which has limits of its own.
  const std::string headers =
      "#include <cerrno>\n#include <cfenv>\n#include <cfloat>\n#include <cinttypes>\n#include "
      "<climits>\n"
      "#include <cwchar>\n#include <version>\n#include <limits>\n#include <algorithm>\n";
  for (const auto& [preamble, standard] :
       {std::pair(headers, 17), std::pair(std::string(), 14), std::pair(std::string(), 20)}) {
    const std::string listed =
        nvcc(preamble, fmt::format("-E -Xcompiler -dM -std=c++{}", standard));
    std::vector<Row> rows;
    // Keywords and attributes would spoil the rows after them.
    for (const std::string& name :
         matches(listed,
                 "^#define ([A-Za-z0-9_]+) ([-0-9(\"]|__[A-Z0-9_]+__$|[A-Z0-9_]+$|double\\()")) {
      if (!is_toolkits_own(name) && (!preamble.empty() || name.starts_with("__c")))
        rows.push_back({"macro " + name, name});
    }
    for (const std::string& name : matches(listed, "^#define ([A-Z0-9_]+_C)\\("))
      rows.push_back({"macro " + name, name + "(7)"});
    CHECK(compare(preamble, rows, standard) > (preamble.empty() ? 30 : 1000));
  }
  check_all_needed("macro");
}

TEST_CASE("the manual's table of differences is the checked list") {
  const std::string manual = read(SOURCE_DIR "/docs/reference/nvcc.md");
  const std::string section = manual.substr(manual.find("## What is refused"));
  Names entries = matches(section.substr(0, section.find("\n## ")), "^\\| ([^-| ][^|]*) \\|");
  Names checked;
  for (const Diagnosed& one : diagnosed_list()) checked.insert(one.entry);
  entries.erase("In your file");
  CHECK(join(entries, "\n") == join(checked, "\n"));
}

}  // namespace
