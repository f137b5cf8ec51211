#include "support/skipping.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (!test::Skipped({data, size}).broken_property().empty()) __builtin_trap();
  return 0;
}
