#pragma once

#include "support/support.hpp"

#include <sstream>

namespace test {

struct Cases : Project {
  static fs::path folder(const std::string& name) {
    return fs::path(SOURCE_DIR "/tests/cases") / name;
  }

  static cukiln::CompileOptions options_of(const std::string& name) {
    cukiln::CompileOptions options;
    std::istringstream flags(read(folder(name) / "flags"));
    for (std::string flag; flags >> flag;) {
      options.flags.push_back(
          flag.starts_with("-I") ? "-I" + (folder(name) / flag.substr(2)).native() : flag);
    }
    return options;
  }

  cukiln::Compiled compile_case(const std::string& name, const char* arch = "sm_90") const {
    auto options = options_of(name);
    options.arch = arch;
    return loader.compile(folder(name) / "kernel.cu", options);
  }

  [[nodiscard]] cukiln::Module load_case(const std::string& name) const {
    return loader.load(folder(name) / "kernel.cu", options_of(name));
  }
};

}  // namespace test
