#include "harness/support.hpp"

#include <nlohmann/json.hpp>

using nlohmann::json;
using test::run;

TEST_CASE_FIXTURE(test::Scratch, "compile prints one object for each file") {
  write("inc/t.h", "typedef TYPE real;");
  write("k.cu",
        "#include <t.h>\ntemplate <class T, int N> __global__ void scale(T*, real gain) {}");
  write("empty.cu", "");
  const std::string command =
      "cukiln compile -I inc -DTYPE=double k.cu --kernel 'scale<float, 4>' --arch sm_90 --json -- "
      "-lineinfo";
  const json first = json::parse(run(*this, command).out);
  CHECK(first["file"] == json(root() / "k.cu"));
  CHECK(first["status"] == "compiled");
  CHECK(first["dependencies"] == json{root() / "k.cu", root() / "inc/t.h"});
  CHECK(first["kernels"] ==
        json::parse(R"([{"name": "scale<float, 4>", "symbol": "_Z5scaleIfLi4EEvPT_d", "params": [
    {"type": "float*", "size": 8, "name": ""}, {"type": "double", "size": 8, "name": "gain"}]}])"));
  const json second = json::parse(run(*this, command).out);
  CHECK(second["status"] == "cached");
  CHECK(second["kernels"] == first["kernels"]);
  CHECK(
      run(*this, "cukiln compile empty empty --force --arch sm_90 --json | grep -c '\"compiled\"'")
          .out == "2\n");
}

TEST_CASE_FIXTURE(test::Scratch, "compile writes the kind of image that the name asks for") {
  write("k.cu", "__global__ void k(int n) { int unused; }");
  const auto result = run(
      *this,
      "cukiln compile k.cu --arch sm_90 -o k.ptx && cukiln compile k --arch compute_90 -o k.cubin");
  test::check_has(result.out, {"compiled for compute_90", "  k(int n)"});
  test::check_has(result.err, {"k.cu(1): warning"});
  CHECK(test::has(test::read(root() / "k.ptx"), ".target sm_90"));
  CHECK(test::read(root() / "k.cubin").starts_with("\177ELF"));
}

TEST_CASE_FIXTURE(test::Scratch, "the exit status tells a failed compile from other trouble") {
  write("good.cu", "");
  write("bad.cu", "oops");
  const auto status = [&](const std::string& arguments) {
    return run(*this, "cukiln " + arguments).status;
  };
  CHECK(status("compile good.cu --arch sm_90") == 0);
  CHECK(status("compile bad.cu good.cu --arch sm_90") == 1);
  CHECK(status("compile missing.cu bad.cu --arch sm_90") == 2);
  CHECK(status("compile good.cu --arch sm_11") == 2);
  CHECK(status("compile good.cu --arch sm_90 -o out.txt") == 2);
  CHECK(status("compile good.cu --arch sm_90 -o no/folder.ptx") == 2);
  CHECK(status("compile --no-such-option") == 2);
  CHECK(status("") == 2);
  CHECK(status("--help") == 0);
}

TEST_CASE_FIXTURE(test::Scratch, "a machine without a driver or NVRTC is told which") {
  write("k.cu", "");
  write("broken/libcuda.so.1", "not a library");
  const std::string no_driver = "LD_LIBRARY_PATH=\"$PWD/broken\" cukiln ";
  test::check_has(run(*this, no_driver + "compile k.cu").err,
                  {"NVIDIA driver is missing", "name a target"});
  const auto driverless = run(*this, no_driver + "doctor");
  CHECK(driverless.status == 2);
  test::check_has(driverless.out, {"PROBLEM  driver", "ok       NVRTC", "ok       toolkit",
                                   "ok       cache", "launched nothing"});

  const auto toolless = run(
      *this, "LD_LIBRARY_PATH='" BINARY_DIR "/tests/fake' CUKILN_CUDA_HOME=/nowhere cukiln doctor");
  test::check_has(toolless.out,
                  {"ok       driver", "0: Fake (sm_90)", "PROBLEM  NVRTC", "pip install"});
}

TEST_CASE_FIXTURE(test::Scratch,
                  "--kernel takes a call, and a flag may end as a line of Windows does") {
  write("k.cu", "template <class T> __global__ void scale(T* x, int (*)[TILE]) {}");
  const test::Run result = test::run(*this,
                                     "cukiln compile k.cu --arch sm_90 --kernel 'scale(float*, "
                                     "decltype(nullptr))' -- '-DTILE=4\r'");
  test::check_has(result.out + result.err, {"scale<float>(float* x, int (*) [4])"});
}
