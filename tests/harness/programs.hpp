// Whole CUDA programs, built with cukiln-cc and run on the fake runtime.
#pragma once

#include "harness/support.hpp"

namespace test {

/// It ends in a slash, and is for a shell.
constexpr const char* programs_folder = "'" SOURCE_DIR "/tests/cc/programs/'";
/// The flags that link a program with the fake runtime, for nvcc too.
constexpr const char* with_fake_runtime =
    " -cudart none -L'" BINARY_DIR "/tests/fake' -lfake_runtime -Xlinker -rpath='" BINARY_DIR
    "/tests/fake' ";
/// Before a command, so that a real driver is passed over.
constexpr const char* on_fake_driver = "LD_LIBRARY_PATH='" BINARY_DIR "/tests/fake' ";

struct Programs : Scratch {
  /// Checks that the command succeeds, and gives its output.
  std::string must(const std::string& command) const {
    const Run result = run(*this, command);
    REQUIRE_MESSAGE(result.status == 0, command, "\n", result.out, result.err);
    return result.out;
  }
  /// Checks that cukiln-cc fails with a message that has all the parts.
  void refused(const std::string& flags, std::initializer_list<std::string_view> parts) const {
    const Run result = run(*this, "cukiln-cc " + flags);
    CHECK_MESSAGE(result.status == 1, flags);
    check_has(result.err, parts);
  }
  /// What the program prints. It computes nothing there, so its status does not count.
  [[nodiscard]] std::string trace(const std::string& program = "./a.out") const {
    return run(*this, on_fake_driver + program).out;
  }
  [[nodiscard]] std::string built_and_traced(const std::string& flags,
                                             const std::string& compiler = "cukiln-cc") const {
    must(compiler + " -arch=sm_90 " + flags + with_fake_runtime);
    return trace();
  }
};

inline std::string expected_trace(const std::string& name) {
  return read(SOURCE_DIR "/tests/cc/programs/" + name + ".trace");
}

}  // namespace test
