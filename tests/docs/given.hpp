// What the manual's C++ fragments take for granted. Whole programs do not see these names.
#pragma once

#include <cukiln/cukiln.hpp>

#include <cuda.h>

#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

namespace given {

extern cukiln::Loader loader;
extern cukiln::Module module;
extern cukiln::Source source;
extern cukiln::Kernel kernel, add, blur, saxpy;
extern cukiln::Tuner tuner;
extern cukiln::Stream stream;
extern cukiln::Vector<float> x, y, out;
extern cukiln::Buffer<float> buffer, data;
extern float* pointer;
extern int n, taps, width, height;

}  // namespace given
