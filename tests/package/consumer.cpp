#include <cukiln/cukiln.hpp>

int main() {
  const cukiln::Loader loader;
  const cukiln::Source source{.text = "extern \"C\" __global__ void k(const float*) {}"};
  const auto first = loader.compile(source, {.arch = "sm_90"});
  const auto second = loader.compile(source, {.arch = "sm_90"});
  return !first.cached && second.cached && second.kernels[0].params[0].type == "const float*" ? 0
                                                                                              : 1;
}
