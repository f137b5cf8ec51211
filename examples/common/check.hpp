#pragma once

#include <cstdio>

/// Prints the outcome of one check, and returns it.
inline bool check(bool passed, const char* what) {
  std::printf("%s: %s\n", passed ? "ok" : "FAILED", what);
  return passed;
}
