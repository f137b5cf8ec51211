// For files that were written for NVRTC's libcu++, in which uint64_t is unsigned long long. nvcc
// refuses these calls.
#pragma once
#include "std.h"

#define __CK_SCOPE(__name, _T, _Twin)                                          \
  template <class... _A> __device__ auto __name(_T* __at, _A... __a) -> decltype((_T)::__name((_Twin*)__at, __a...)) { \
    return (_T)::__name((_Twin*)__at, __a...);                                \
  }
#define __CK_ATOMIC(__name, ...) __CK_SCOPE(__name, __VA_ARGS__) __CK_SCOPE(__name##_block, __VA_ARGS__) __CK_SCOPE(__name##_system, __VA_ARGS__)
#define __CK_UNSIGNED(__name) __CK_ATOMIC(__name, unsigned long, unsigned long long)
#define __CK_EITHER(__name) __CK_UNSIGNED(__name) __CK_ATOMIC(__name, long, long long)

namespace __ck_c {
__CK_UNSIGNED(atomicAdd) __CK_UNSIGNED(atomicCAS) __CK_UNSIGNED(atomicExch)
__CK_EITHER(atomicAnd) __CK_EITHER(atomicMax) __CK_EITHER(atomicMin) __CK_EITHER(atomicOr) __CK_EITHER(atomicXor)
}

#undef __CK_SCOPE
#undef __CK_ATOMIC
#undef __CK_UNSIGNED
#undef __CK_EITHER
