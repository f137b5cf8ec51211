// A case is a folder of tests/cases with a kernel.cu, perhaps its `flags`, and an `expect` file:
//
//     # TEXT          a comment
//     with WORDS      the lines below hold with these flags or words of the command line
//     threads N       the lines below launch a block of N, not of 1
//     fails TEXT      it does not compile, and the error has TEXT
//     warns TEXT      the log has TEXT
//     kernel TEXT     it has a kernel of this signature
//     reads PATH      the file is among its dependencies
//     emits TEXT      its PTX has TEXT
//     stores NUMBER   k's first store is of this constant, which on a GPU is then in o[0]
//     gives NUMBER    on a GPU, o[0] is this after k(o) with o = {3, 9, 4, 0...}
#pragma once

#include "harness/support.hpp"

namespace test {

struct Expectation {
  std::string verb;
  std::string text;
  cukiln::CompileOptions options;
  int threads;
};

struct Cases : Project {
  static fs::path folder(const std::string& name) {
    return fs::path(SOURCE_DIR "/tests/cases") / name;
  }
  static std::vector<std::string> names();
  /// From its `flags`, and `more` of them.
  static cukiln::CompileOptions options_of(const std::string& name, const std::string& more = "");
  static std::vector<Expectation> expectations(const std::string& name);

  cukiln::Compiled compile_case(const std::string& name, const char* arch = "sm_90") const {
    auto options = options_of(name);
    options.arch = arch;
    return loader.compile(folder(name) / "kernel.cu", options);
  }

  [[nodiscard]] cukiln::Module load_case(const std::string& name) const {
    return loader.load(folder(name) / "kernel.cu", options_of(name));
  }
};

/// What the PTX of one kernel stores through its first parameter, at offset 0. Throws unless that
/// is a constant.
double stored_constant(const cukiln::Compiled& compiled);
/// Launches a kernel that takes one pointer to numbers, as `gives` says.
double first_output(const cukiln::Kernel& kernel, int threads);

}  // namespace test
