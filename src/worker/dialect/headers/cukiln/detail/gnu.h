// What the host's macros and the respelled keywords of g++ stand on.
#pragma once
#define __builtin_inff() __builtin_bit_cast(float, 0x7f800000)
#define __builtin_inf() __builtin_bit_cast(double, 0x7ff0000000000000LL)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() __builtin_inf()
#define __builtin_nanf(__payload) __builtin_bit_cast(float, 0x7fc00000)
#define __builtin_nan(__payload) __builtin_bit_cast(double, 0x7ff8000000000000LL)
#define __builtin_nansf(__payload) __builtin_bit_cast(float, 0x7f800001)
#define __builtin_nans(__payload) __builtin_bit_cast(double, 0x7ff0000000000001LL)
// NVRTC has no counter. This one does for making a name, and a use of its value is an error.
#define __ck_host__COUNTER__ __ck_counter(__LINE__)
#define __ck_counter(__line) __ck_counter_of(__line)
#define __ck_counter_of(__line) __COUNTER__is_not_in_NVRTC_##__line
typedef long __clock_t;
#define __builtin_offsetof(__type, ...) ((::size_t)__INTADDR__(&((__type*)0)->__VA_ARGS__))

#ifdef __CK_VA_LIST_SIZE
// NVRTC's va_list is a pointer, and its macros are there without their header.
struct __ck_va_tag { char* __at; char __rest[__CK_VA_LIST_SIZE - sizeof(char*)]; };
typedef __ck_va_tag __ck_va_list[1];
#define va_list __ck_va_list
#undef va_start
#undef va_end
#undef va_arg
#undef va_copy
#endif

template <class _T> using __ck_type = _T;
template <class _T> struct __ck_object { typedef _T __type; };
template <class _T> struct __ck_object<_T&> { typedef _T __type; };
template <class _T> struct __ck_object<_T&&> { typedef _T __type; };
#define __ck_typeof(...) typename ::__ck_object<decltype(__VA_ARGS__)>::__type

// g++ takes an unsigned type for an enum with no fixed type and no negative value, and NVRTC a
// signed one. Its bit-fields do agree with g++.
template <class _E> struct __ck_enum_bit { _E __bit : 1; };
template <class _E, class = void> struct __ck_fixed { static constexpr bool __is = false; };
template <class _E> struct __ck_fixed<_E, decltype(void(_E{0}))> { static constexpr bool __is = true; };
template <class _E, class _S, class _U, bool = __is_convertible_to(_E, int) && !__ck_fixed<_E>::__is && (int(__ck_enum_bit<_E>{_E(1)}.__bit) > 0)>
struct __ck_sign { typedef _S __type; };
template <class _E, class _S, class _U> struct __ck_sign<_E, _S, _U, true> { typedef _U __type; };
template <class _E, class _U = __underlying_type(_E)> struct __ck_underlying { typedef _U __type; };
template <class _E> struct __ck_underlying<_E, int> : __ck_sign<_E, int, unsigned> {};
template <class _E> struct __ck_underlying<_E, char> : __ck_sign<_E, char, unsigned char> {};
#define __underlying_type(...) typename ::__ck_underlying<__VA_ARGS__>::__type

// Gives alignas(N) for what expands to __attribute__((aligned(N))), and leaves all else as it is.
#define __ck_alignas(...) __ck_expanded(__VA_ARGS__)
#define __ck_expanded(...) __ck_choose(__ck_is##__VA_ARGS__, __VA_ARGS__, )
#define __ck_choose(...) __ck_second(__VA_ARGS__)
#define __ck_second(__first, __second, ...) __second
#define __ck_is__attribute__(__list) __ck_named __list
#define __ck_named(...) __ck_is_##__VA_ARGS__
#define __ck_is_aligned(__n) , alignas(__n)
#define __ck_is___aligned__(__n) , alignas(__n)

// NVRTC's __func__ has the scope in it.
__host__ __device__ constexpr const char* __ck_bare(const char* __name, const char* __at) {
  return *__at ? __ck_bare(__at[0] == ':' && __at[1] == ':' ? __at + 2 : __name, __at + 1) : __name;
}
#define __ck_func ::__ck_bare(__func__, __func__)
