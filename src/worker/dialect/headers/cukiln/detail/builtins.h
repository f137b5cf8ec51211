// The built-in functions of g++ that NVRTC lacks, for a file that turns out to call one.
#pragma once
#include "../../cstring"

namespace __ck_c {
typedef unsigned long long __word;
__CK_BOTH constexpr int __ones(__word __x) { return __x ? 1 + __ones(__x & (__x - 1)) : 0; }
__CK_BOTH constexpr int __width(__word __x) { return __x ? 1 + __width(__x >> 1) : 0; }
__CK_BOTH constexpr __word __swapped(__word __x, int __bytes) {
  return __bytes ? (__x & 255) << 8 * (__bytes - 1) | __swapped(__x >> 8, __bytes - 1) : 0;
}

// Each has a form for constant expressions, and one that is an instruction.
#define __CK_BITS(__l, _T, __popc, __clz, __ffs)                                                     \
  __CK_BOTH constexpr int __builtin_popcount##__l(unsigned _T __x) { return __builtin_is_constant_evaluated() ? __ones(__x) : __popc(__x); } \
  __CK_BOTH constexpr int __builtin_parity##__l(unsigned _T __x) { return __builtin_popcount##__l(__x) & 1; } \
  __CK_BOTH constexpr int __builtin_clz##__l(unsigned _T __x) { return __builtin_is_constant_evaluated() ? int(sizeof __x) * 8 - __width(__x) : __clz(__x); } \
  __CK_BOTH constexpr int __builtin_ffs##__l(_T __x) { return __builtin_is_constant_evaluated() ? __width(__word(__x) & -__word(__x)) : __ffs(__x); } \
  __CK_BOTH constexpr int __builtin_ctz##__l(unsigned _T __x) { return __builtin_ffs##__l(__x) - 1; }
__CK_BITS(, int, __popc, __clz, __ffs)
__CK_BITS(l, long, __popcll, __clzll, __ffsll)
__CK_BITS(ll, long long, __popcll, __clzll, __ffsll)
#undef __CK_BITS

__CK_BOTH constexpr unsigned short __builtin_bswap16(unsigned short __x) { return (unsigned short)(__x << 8 | __x >> 8); }
__CK_BOTH constexpr unsigned __builtin_bswap32(unsigned __x) {
  return __builtin_is_constant_evaluated() ? unsigned(__swapped(__x, 4)) : __byte_perm(__x, 0, 0x0123);
}
__CK_BOTH constexpr unsigned long __builtin_bswap64(unsigned long __x) {
  return __word(__builtin_bswap32(unsigned(__x))) << 32 | __builtin_bswap32(unsigned(__x >> 32));
}
template <class _T> __CK_BOTH constexpr _T* __builtin_launder(_T* __p) { return __p; }
template <class... _A> __CK_BOTH void __builtin_prefetch(const void*, _A...) {}

#define __CK_MATH(__name)                                                                            \
  template <class... _A> __CK_BOTH auto __builtin_##__name(_A... __a) -> decltype(::__name(double(__a)...)) { return ::__name(double(__a)...); } \
  template <class... _A> __CK_BOTH auto __builtin_##__name##f(_A... __a) -> decltype(::__name##f(__a...)) { return ::__name##f(__a...); }
__CK_MATH(acos) __CK_MATH(acosh) __CK_MATH(asin) __CK_MATH(asinh) __CK_MATH(atan)
__CK_MATH(atan2) __CK_MATH(atanh) __CK_MATH(cbrt) __CK_MATH(ceil) __CK_MATH(copysign)
__CK_MATH(cos) __CK_MATH(cosh) __CK_MATH(erf) __CK_MATH(erfc) __CK_MATH(exp)
__CK_MATH(exp2) __CK_MATH(expm1) __CK_MATH(fabs) __CK_MATH(fdim) __CK_MATH(floor)
__CK_MATH(fma) __CK_MATH(fmax) __CK_MATH(fmin) __CK_MATH(fmod) __CK_MATH(hypot)
__CK_MATH(ilogb) __CK_MATH(lgamma) __CK_MATH(llrint) __CK_MATH(llround) __CK_MATH(log)
__CK_MATH(log10) __CK_MATH(log1p) __CK_MATH(log2) __CK_MATH(logb) __CK_MATH(lrint)
__CK_MATH(lround) __CK_MATH(nearbyint) __CK_MATH(pow) __CK_MATH(rint) __CK_MATH(round)
__CK_MATH(sin) __CK_MATH(sinh) __CK_MATH(sqrt) __CK_MATH(tan) __CK_MATH(tanh)
__CK_MATH(tgamma) __CK_MATH(trunc)
#undef __CK_MATH
}

// With parameters, so that __has_builtin still gets a name.
#define __builtin_trap(...) __trap(__VA_ARGS__)
#define __builtin_memcpy(...) ::memcpy(__VA_ARGS__)
#define __builtin_memset(...) ::memset(__VA_ARGS__)
#define __builtin_memmove(...) ::__ck_c::memmove(__VA_ARGS__)
#define __builtin_memcmp(...) ::__ck_c::memcmp(__VA_ARGS__)
#define __builtin_strlen(...) ::__ck_c::strlen(__VA_ARGS__)
#define __builtin_labs(...) ::labs(__VA_ARGS__)
#define __builtin_llabs(...) ::llabs(__VA_ARGS__)
