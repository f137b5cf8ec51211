#pragma once

#include "constants.cuh"

__device__ inline float distance_fallen(float seconds) { return gravity / 2 * seconds * seconds; }
