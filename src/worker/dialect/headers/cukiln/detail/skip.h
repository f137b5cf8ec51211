// For a compile that leaves host code out. NVRTC refuses even the declaration of a __host__
// function, and the word changes nothing for one that is __device__ too.
#undef __host__
#define __host__
// What is left of a host variable. It hides outer names as before, and as it is a type, no
// expression can mention it. A variable of an incomplete type would still bind to a T&.
struct __a_host_variable;
#define __CK_HIDDEN typedef ::__a_host_variable
// Host code often has an #error for an unknown system, so these are there without nvcc's defaults too.
#define __linux__ 1
#define __linux 1
#define __unix__ 1
#define __unix 1
