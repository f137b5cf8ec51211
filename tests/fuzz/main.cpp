#include "fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  test::fuzz::TARGET({data, size});
  return 0;
}
