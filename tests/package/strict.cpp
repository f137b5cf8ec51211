// Uses every public header under strict warnings, and launches the kernels that
// golden/v1_bundle.cpp builds in, with no source and no NVRTC. It exits with 0 if all goes well.

#include <cukiln/cukiln.h>
#include <cukiln/cukiln.hpp>
#include <cukiln/eigen.hpp>

struct Point {
  float x, y;
};

int main() {
  const cukiln::Loader loader({.search_paths = {"/none"}, .cuda_home = "/none"});
  const cukiln::Module golden =
      loader.load("golden", {.defines = {{"TILE", 4}}, .kernels = {"fill<short>"}});
  const auto fill = golden.kernel<void(short*)>("fill<short>");
  const cukiln::Kernel drift = golden.kernel("phys::drift");
  cukiln::Vector<short> out(1);
  cukiln::Vector<Point> by(1);
  cukiln::Vector<Point> points(1);
  cukiln::Buffer<float> zeros(4);
  cukiln::fill_async(zeros, 0.0F);
  const int none = static_cast<int>(out.size()) - 1;
  fill.launch(cukiln::cover(1, {.block = 1, .shared_bytes = none}), out);
  drift.launch({}, true, 1, 0, 1, by, Point{}, points);
  try {
    drift.launch({}, true, -1, 0, 1, by, Point{}, points);
    return 1;
  } catch (const cukiln::ArgumentError&) {
    return fill.info().params.at(0).type == "short*" ? 0 : 1;
  }
}
