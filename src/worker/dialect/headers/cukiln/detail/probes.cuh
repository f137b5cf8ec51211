// The templates behind worker/unit/probes.hpp. This follows the user's source, whose macros may have
// taken any name that is not reserved. It must be C++11 and leave nothing in the image.
#ifdef __CK_NO_IMAGE
#pragma nv_diag_warning 1215, 1444  // for marks.h, whatever the source has suppressed
#endif

template <int> struct __ck_slot { using __type = void; };

namespace __ck {

// Only declared, it leaves no code. A type in an unnamed namespace needs it defined.
template <class> __global__ void __show()
#ifdef __CK_NO_IMAGE
{}
#endif
;
template <class...> struct __l;
// The layout is size << 16 | alignment << 1 | const.
template <class, unsigned long long, class...> struct __t;

template <class _T, class = decltype(sizeof(0))> struct __layout { enum : unsigned long long { __v = 0 }; };
template <class _T> struct __layout<_T, decltype(sizeof(_T))> {
  enum : unsigned long long { __v = sizeof(_T) << 16 | alignof(_T) << 1 };
};
template <> struct __layout<void> { enum : unsigned long long { __v = 0 }; };

template <class _T, bool _C = false> struct __d { using __type = __t<_T, __layout<_T>::__v | _C>; };
template <class _T, bool _C, class _Inner, class _Stored = _T> struct __outer {
  using __type = __t<_T, __layout<_Stored>::__v | _C, typename __d<_Inner>::__type>;
};
template <class _T, bool _C> struct __d<const _T, _C> : __d<_T, true> {};
template <class _T, bool _C> struct __d<volatile _T, _C> : __d<_T, _C> {};
template <class _T, bool _C> struct __d<const volatile _T, _C> : __d<_T, true> {};
template <class _T, bool _C> struct __d<_T* __restrict, _C> : __d<_T*, _C> {};
template <class _T, bool _C> struct __d<_T& __restrict, _C> : __d<_T&, _C> {};
template <class _T, bool _C> struct __d<_T*, _C> : __outer<_T*, _C, _T> {};
template <class _T, bool _C> struct __d<_T&, _C> : __outer<_T&, _C, _T, _T*> {};
#ifdef CUKILN_DEVICE_VIEW_HPP
template <class _T, bool _C> struct __d<cukiln::View<_T>, _C> : __outer<cukiln::View<_T>, _C, _T> {};
#endif

template <class> struct __parameters;
template <class... _A> struct __parameters<void (*)(_A...)> { using __type = __l<typename __d<_A>::__type...>; };
#ifdef __cpp_noexcept_function_type
template <class... _A> struct __parameters<void (*)(_A...) noexcept> : __parameters<void (*)(_A...)> {};
#endif

template <int _I, class> struct __at;
template <class _T, class... _R> struct __at<0, __l<_T, _R...>> { using __type = __l<_T>; };
template <int _I, class _T, class... _R> struct __at<_I, __l<_T, _R...>> : __at<_I - 1, __l<_R...>> {};

template <class _T> struct __object { using __type = _T; };
template <class _T> struct __object<_T&> { using __type = _T; };
template <class _T> struct __variable { using __type = __l<typename __d<_T>::__type>; };
template <class _T, decltype(sizeof(0)) _N> struct __variable<_T[_N]> : __variable<_T> {};
template <class _T> struct __variable<_T[]> : __variable<_T> {};

// Keeps only the constness, as a type with no name cannot be shown.
template <class _T> struct __plain { using __type = int; };
template <class _T> struct __plain<const _T> { using __type = const int; };

// A constant: whether it is floating, whether it is negative, and its bits.
template <int, int, unsigned long long> struct __c;
template <class _T> __host__ __device__ constexpr int __floating(_T) { return 0; }
__host__ __device__ constexpr int __floating(float) { return 1; }
__host__ __device__ constexpr int __floating(double) { return 1; }
__host__ __device__ constexpr unsigned long long __bits(double __x) { return __builtin_bit_cast(unsigned long long, __x); }
__host__ __device__ constexpr unsigned long long __bits(float __x) { return __bits(double(__x)); }
template <class _T, class = char[sizeof(_T) <= 8 && !__is_class(_T) ? 1 : -1]>
__host__ __device__ constexpr unsigned long long __bits(_T __x) { return static_cast<unsigned long long>(__x); }
template <class _T> __host__ __device__ constexpr int __negative(_T __x) { return static_cast<double>(__x) < 0; }

}  // namespace __ck
