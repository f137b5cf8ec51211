// Ends a program before its first test if there is no GPU, with the status that CTest calls
// skipped.

#include <cukiln/cukiln.hpp>

#include <cstdio>
#include <cstdlib>

namespace {

[[gnu::constructor]] void skip_without_gpu() {
  try {
    cukiln::StreamView().synchronize();
  } catch (const cukiln::SetupError& error) {
    std::printf("skipped: %s\n", error.what());
    std::exit(77);
  }
}

}  // namespace
