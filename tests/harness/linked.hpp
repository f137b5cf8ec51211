#pragma once

#include "harness/support.hpp"

namespace test {

/// `main` calls a function and reads a variable of `gain`, which has a kernel of its own.
struct Linked : Project {
  Linked() {
    write("main.cu",
          "extern __device__ float amplify(float); extern __device__ int calls;\n"
          "__global__ void run(float* x) { *x = amplify(*x) + calls; }\n"
          "static __global__ void local(float* x) { *x = 7; }\n"
          "template <class T> __global__ void pattern(T* x) { *x = amplify(1); }");
    write("gain.cu",
          "#include \"gain.h\"\n__device__ int calls;\n"
          "__device__ float amplify(float x) { ++calls; return GAIN * x; }\n"
          "extern \"C\" __global__ void reset(short to) { calls = to; }");
    write("gain.h", "#define GAIN 2");
  }
};

}  // namespace test
