// For GPU tests, which do not link the driver: CUDA_CALL(cuInit, 0) calls it, and requires success.
#pragma once

#include "harness/support.hpp"
#include "support/library.hpp"

#include <cuda.h>

#define CUDA_NAME(name) #name
#define CUDA_CALL(name, ...)                                   \
  REQUIRE(cukiln::detail::Library("libcuda.so.1", "no driver") \
              .get<decltype(name)>(CUDA_NAME(name))(__VA_ARGS__) == CUDA_SUCCESS)
