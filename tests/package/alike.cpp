// Loads "scale" with the definitions of a CMake target, and prints its first parameter's type.

#include <cukiln/cukiln.hpp>

#include <iostream>

// It exists only within the package's own build.
#if __has_include("settings_options.hpp")
#include "settings_options.hpp"

int main() {
  std::cout
      << cukiln::Loader().load("scale", settings_options()).kernel("scale").info().params[0].type;
}
#endif
