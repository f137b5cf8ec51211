#include "harness/cases.hpp"
#include "harness/linked.hpp"
#include "kernels/eigen_maths.hpp"

#include <random>

using namespace cukiln;

TEST_CASE_FIXTURE(test::Project, "the standard headers and libraries compute what they should") {
  for (const std::string name : {"std_c", "std_cpp", "libraries"}) {
    Vector<int> failed_line{0};
    loader.load(SOURCE_DIR "/tests/kernels/" + name)
        .kernel("check")
        .launch({.block = name == "libraries" ? 32 : 1}, failed_line, 1);
    CHECK_MESSAGE(failed_line[0] == 0, name);
  }
}

TEST_CASE_FIXTURE(test::Project, "Eigen gives on the device what it gives on the host") {
  constexpr int count = 1000;
  std::mt19937 random(1);
  Vector<double> in(count * eigen_inputs);
  for (double& value : in.write()) value = std::uniform_real_distribution(-1.0, 1.0)(random);
  Vector<double> out(count * eigen_outputs);
  loader.load(SOURCE_DIR "/tests/kernels/eigen", {.include_paths = {EIGEN_DIR}})
      .kernel("maths")
      .launch(cover(count), count, in, out);

  Eigen::MatrixXd expected(eigen_outputs, count);
  for (int i = 0; i < count; ++i)
    eigen_maths(in.read().data() + i * eigen_inputs, expected.col(i).data());
  const auto actual = out.read();
  CHECK(Eigen::MatrixXd::Map(actual.data(), eigen_outputs, count).isApprox(expected, 1e-13));
}

TEST_CASE_FIXTURE(test::Linked, "linked files call each other and share variables") {
  for (const CompileOptions& with : {CompileOptions{.link = {"gain"}},
                                     {.link = {"gain"}, .lto = true},
                                     {.arch = "compute_80", .link = {"gain"}}}) {
    const Module module = loader.load("main", with);
    Vector<float> x{10};
    module.kernel("reset").launch({}, 4);
    module.kernel("run").launch({}, x);
    CHECK(x[0] == 25);
    CHECK(module.variable<int>("calls").get() == 5);
    module.kernel("local").launch({}, x);
    CHECK(x[0] == 7);
  }
}

TEST_CASE_FIXTURE(test::Cases, "each case gives the value that it expects") {
  int count = 0;
  for (const std::string& name : names()) {
    for (const test::Expectation& expected : expectations(name)) {
      if (expected.verb != "stores" && expected.verb != "gives") continue;
      INFO(name);
      ++count;
      const Kernel kernel = loader.load(folder(name) / "kernel.cu", expected.options).kernel("k");
      CHECK(test::first_output(kernel, expected.threads) == std::stod(expected.text));
    }
  }
  CHECK(count > 30);
}

TEST_CASE_FIXTURE(test::Project, "kernels from a whole program") {
  const Module module = load(R"(#include <iostream>
#include <vector>
static float* data;
struct Ramp {
  float step;
  explicit Ramp(const std::vector<float>& v) : step(v.at(0)) { std::cout << step; }
  __device__ Ramp(float s) : step(s) {}
  __device__ float at(int i) const { return step * i; }
};
template <int N> __global__ void fill(float* data) { data[threadIdx.x] = Ramp(N).at(threadIdx.x); }
int main() { cudaMalloc(&data, 16); fill<2><<<1, 4>>>(data); })",
                             {.skip_host_code = true});
  Vector<float> out(4);
  module.kernel("fill<3>").launch({.block = 4}, out);
  CHECK(out[3] == 9);
}
