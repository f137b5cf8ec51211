#include <cukiln/cukiln.hpp>

int main() {
  cukiln::Loader loader({.search_paths = {"kernels"}});
  auto saxpy = loader.load("saxpy").kernel("saxpy");  // kernels/saxpy.cu

  cukiln::Vector<float> x(1'000'000, 1.0f), y(1'000'000, 2.0f);
  saxpy.launch(cukiln::cover(x.size()), x.size(), 3.0f, x, y);
  return y[0] == 5.0f ? 0 : 1;
}
