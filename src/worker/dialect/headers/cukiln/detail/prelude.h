// What nvcc supplies to a file that includes nothing. Every compile pays for this, so it stays
// light.
#pragma once
#include "../../cmath"
#include "../../cstddef"
#include "../../cstdint"

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ssize_t;
typedef long off_t;
typedef unsigned char u_char;
typedef unsigned short u_short;
typedef unsigned int u_int;
typedef unsigned long u_long;
typedef unsigned char u_int8_t;
typedef unsigned short u_int16_t;
typedef unsigned int u_int32_t;
typedef unsigned __CK_LONG u_int64_t;

// For programmatic dependent launches. NVRTC has them only in <cuda_device_runtime_api.h>.
namespace __ck_c {
__CK_FUNCTION void cudaGridDependencySynchronize() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
__CK_FUNCTION void cudaTriggerProgrammaticLaunchCompletion() { asm volatile("griddepcontrol.launch_dependents;"); }
}

// Where int64_t is long long, these mixtures are one type.
namespace __ck_c {
template <class, class> struct __twins {};
template <> struct __twins<long, long long> { typedef long long __type; };
template <> struct __twins<long long, long> { typedef long long __type; };
template <> struct __twins<unsigned long, unsigned long long> { typedef unsigned long long __type; };
template <> struct __twins<unsigned long long, unsigned long> { typedef unsigned long long __type; };
template <class _A, class _B> __CK_BOTH typename __twins<_A, _B>::__type min(_A __a, _B __b) { return __b < __a ? __b : __a; }
template <class _A, class _B> __CK_BOTH typename __twins<_A, _B>::__type max(_A __a, _B __b) { return __a < __b ? __b : __a; }
}

namespace std {
__CK_BUILT_IN(memcpy) __CK_BUILT_IN(memset) __CK_BUILT_IN(malloc) __CK_BUILT_IN(free)
}
