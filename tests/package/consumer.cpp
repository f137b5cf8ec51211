// Loads "scale" from wherever it is, launches it, and prints its first parameter's type, which
// shows the GAIN that it was compiled with, and its result. Usage: consumer [GAIN]

#include <cukiln/cukiln.hpp>

#include <iostream>

namespace {

// Made before main, and destroyed after it.
const cukiln::Loader loader;
const cukiln::Module module = loader.load("scale");
cukiln::Vector<float> x{5};

}  // namespace

int main(int argc, char** argv) {
  const cukiln::Module chosen =
      argc > 1 ? loader.load("scale", {.defines = {{"GAIN", argv[1]}}}) : module;
  const cukiln::Kernel scale = chosen.kernel("scale");
  try {
    scale.launch({}, 1.0, x);
    return 1;
  } catch (const cukiln::ArgumentError&) {
    scale.launch({}, nullptr, x);
  }
  std::cout << scale.info().params[0].type << ' ' << x[0] << '\n';
}
