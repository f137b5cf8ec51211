// For a compile that leaves host code out.
// Host code often has an #error for an unknown system, so these are there without nvcc's defaults too.
#define __linux__ 1
#define __linux 1
#define __unix__ 1
#define __unix 1
