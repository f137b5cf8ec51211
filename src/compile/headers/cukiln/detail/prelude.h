// What nvcc supplies to a file that includes nothing. Every compile pays for this, so it stays
// light.
#pragma once
#include "../../climits"
#include "../../cmath"
#include "../../cstddef"
#include "../../cstdint"

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ssize_t;

namespace std {
__CK_BUILT_IN(memcpy) __CK_BUILT_IN(memset) __CK_BUILT_IN(malloc) __CK_BUILT_IN(free)
}
