#pragma once

#include <cukiln/options.hpp>

#include <string>
#include <vector>

namespace cukiln::cli {

enum ExitStatus { success = 0, failed_compile = 1, trouble = 2 };

struct CompileCommand {
  std::vector<std::string> files;
  CompileOptions options;
  std::string output;
  bool json = false;
};

int compile(const CompileCommand& command);
int doctor();

}  // namespace cukiln::cli
