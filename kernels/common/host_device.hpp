#pragma once

// Marks a function that both g++ and the CUDA compiler build.
#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif
