// For a file with a template pow(T, int). The host has no such overload for that to lose to.
#pragma once
[[deprecated("under nvcc the file's own template pow may be called here: give that another name")]] __device__ double pow(double, int);
