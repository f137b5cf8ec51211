// The templates behind worker/reflect/member_probe.hpp, under the rules of probes.cuh.
//
// The answer holds no type of the user's, since one that is private or has no name cannot be shown.
// Its numbers, in order, are how many records there are, and then any of these:
//
//   0 SLOT                 the next roots are the innermost types of that slot
//   1 SHAPE                a root
//   2 SIZE                 the next record; the first has the index 0
//   3 NAME OFFSET SHAPE    a member of that record
//
// A SHAPE is a ShapeKind and then a record's index, or else a size and any inner SHAPE.

struct __half; struct __half2; struct __nv_bfloat16; struct __nv_bfloat162;

namespace __ck {

typedef unsigned long long __u;
template <__u...> struct __n {};
template <int _Name, __u _Offset, class> struct __found;

// The member of this name, if a class has one that is plain data.
template <class _M, class _C> __device__ char __is_data(_M _C::*);
template <int> struct __name { static __device__ void __in(...); };
#define __CK_MEMBER(__index, __member)                                                                   \
  template <> struct __ck::__name<__index> {                                                             \
    template <class __T, class __M = decltype(__T::__member), int = sizeof(__ck::__is_data(&__T::__member))> \
    static __device__ __ck::__found<__index, (__ck::__u)__INTADDR__(&((__T*)0)->__member), __M>*           \
    __in(__T*, const void*);                                                                              \
    static __device__ void __in(...);                                                                    \
  };

// The names to try on a class, if it or a base has this tag. A class that is derived from it knows
// those tags as members. Where there can be none, all names are tried.
struct __every {};
template <class _T, bool = __is_final(_T) || __is_union(_T)> struct __heir : _T { struct __any {}; };
template <class _T> struct __heir<_T, true> : __every {};
template <class, class> struct __try;
template <int> struct __tag;
#define __CK_TAG(__index, __class_name, ...)                                                  \
  template <> struct __ck::__tag<__index> {                                                   \
    template <class __T, class __H, class = int __H::__class_name::*>                            \
    static __device__ __ck::__try<__T, __VA_ARGS__>* __in(__T*, __H*);                           \
    template <class __T>                                                                       \
    static __device__ __ck::__try<__T, __VA_ARGS__>* __in(__T*, __ck::__every*);                \
    static __device__ void __in(...);                                                         \
  };

// What a class answers to a list of names and tags, or to a list of such lists.
template <class, class> struct __members;
template <class _Answer> struct __follow { using __type = _Answer; };
template <class _T, class _Names> struct __follow<__try<_T, _Names>*> : __members<_T, _Names> {};
template <class... _F> struct __group { using __type = __l<typename __follow<_F>::__type...>; };
template <> struct __group<void, void, void, void, void, void, void, void,
                           void, void, void, void, void, void, void, void> { using __type = void; };
template <class...> struct __ask;
template <class _T, class... _Q> struct __members<_T, __ask<_Q...>> : __group<decltype(_Q::__in((_T*)0, (__heir<_T>*)0))...> {};
template <class _T, class... _G> struct __members<_T, __l<_G...>> { using __type = __l<typename __members<_T, _G>::__type...>; };

// What one type is.
template <int _Kind, __u _Size, class _Inner = void> struct __is;
template <class> struct __record {};

// To look at a template's instance behind a pointer would instantiate it, which need not compile.
template <class _T> struct __behind { using __type = _T; };
template <class _T> struct __behind<const _T> : __behind<_T> {};
template <template <class...> class _Of, class... _A> struct __behind<_Of<_A...>> { using __type = void; };
template <template <class, int> class _Of, class _A, int _N> struct __behind<_Of<_A, _N>> { using __type = void; };
template <template <int, int...> class _Of, int _N, int... _R> struct __behind<_Of<_N, _R...>> { using __type = void; };

// An array and a span, whether they are libcu++'s or stand-ins.
template <class _T, class = typename _T::const_reverse_iterator, class = decltype(&_T::fill)> __device__
__is<4, sizeof(_T), typename _T::value_type>* __class(_T*, int);
template <class _T, class = decltype(_T::extent)> __device__
__is<6, sizeof(_T), typename __behind<typename _T::element_type>::__type>* __class(_T*, long);
template <class _T> __device__ __record<_T>* __class(_T*, ...);
template <class _T, class = decltype(_T() % 1)> __device__ __is<1, sizeof(_T)>* __number(_T*, int);
template <class _T, class = decltype(_T() / 1)> __device__ __is<2, sizeof(_T)>* __number(_T*, long);
template <class _T> __device__ __is<0, sizeof(_T)>* __number(_T*, ...);

template <class _T, __u _Size = (__layout<_T>::__v >> 16),
          int = _Size == 0 ? 0 : __is_enum(_T) ? 1 : __is_class(_T) || __is_union(_T) ? 2 : 3>
struct __plainly { using __type = __is<0, 0>*; };
template <class _T, __u _Size> struct __plainly<_T, _Size, 1> { using __type = __is<1, _Size>*; };
template <class _T, __u _Size> struct __plainly<_T, _Size, 2> { using __type = decltype(__ck::__class((_T*)0, 0)); };
template <class _T, __u _Size> struct __plainly<_T, _Size, 3> { using __type = decltype(__ck::__number((_T*)0, 0)); };

template <class _T> struct __look : __plainly<_T> {};
template <class _T> struct __bare : __look<_T> {};
template <class _T> struct __bare<const _T> : __look<_T> {};
template <class _T> struct __bare<volatile _T> : __look<_T> {};
template <class _T> struct __bare<const volatile _T> : __look<_T> {};
template <class _T, decltype(sizeof(0)) _N> struct __look<_T[_N]> { using __type = __is<4, sizeof(_T[_N]), _T>*; };
template <> struct __look<__half> { using __type = __is<7, 2>*; };
template <> struct __look<__half2> { using __type = __is<7, 4>*; };
template <> struct __look<__nv_bfloat16> { using __type = __is<8, 2>*; };
template <> struct __look<__nv_bfloat162> { using __type = __is<8, 4>*; };
template <class _T> struct __look<_T*> { using __type = __is<5, sizeof(_T*), typename __behind<_T>::__type>*; };
template <class _T> struct __look<_T* __restrict> : __look<_T*> {};
#ifdef CUKILN_DEVICE_VIEW_HPP
template <class _T> struct __look<cukiln::View<_T>> {
  using __type = __is<6, 2 * sizeof(_T*), typename __behind<_T>::__type>*;
};
#endif

// The records that are known so far, each with its index. Those past the limit stay unseen.
struct __none {
  enum { __count = 0 };
  static __device__ __n<0, 0> __index_of(...);
  static __device__ void __record_at();
};
template <class _S, class _T> struct __with : _S {
  enum { __count = _S::__count + 1 };
  using _S::__index_of;
  using _S::__record_at;
  static __device__ __n<3, _S::__count> __index_of(__record<_T>*);
  static __device__ __record<_T>* __record_at(__n<_S::__count>*);
};
template <class> struct __is_new { enum { __v = 0 }; };
template <> struct __is_new<__n<0, 0>> { enum { __v = 1 }; };

template <int> struct __asked;
template <class _S, class _T,
          bool = !__is_new<decltype(_S::__index_of((__record<_T>*)0))>::__v || (_S::__count >= 128)>
struct __learn { using __type = _S; };
template <class _S, class _T> struct __learn<_S, _T, false> { using __type = __with<_S, _T>; };

// Adds the records that the second leads to, without looking into them.
template <class _S, class> struct __add { using __type = _S; };
template <class _S, class _T> struct __add<_S, __record<_T>*> : __learn<_S, _T> {};
template <class _S, int _K, __u _Size, class _T> struct __add<_S, __is<_K, _Size, _T>*>
    : __add<_S, typename __bare<_T>::__type> {};
template <class _S, int _K, __u _Size> struct __add<_S, __is<_K, _Size, void>*> { using __type = _S; };
template <class _S, int _N, __u _O, class _T> struct __add<_S, __found<_N, _O, _T>*>
    : __add<_S, typename __bare<_T>::__type> {};
template <class _S, int _I> struct __add<_S, __asked<_I>> : __add<_S, typename __ck_slot<_I>::__type> {};
template <class _S, class _T, __u _L> struct __add<_S, __t<_T, _L>> : __add<_S, typename __bare<_T>::__type> {};
template <class _S, class _T, __u _L, class _Inner> struct __add<_S, __t<_T, _L, _Inner>> : __add<_S, _Inner> {};
template <class _S, class _A, class... _R> struct __add<_S, __l<_A, _R...>>
    : __add<typename __add<_S, _A>::__type, __l<_R...>> {};
// So that a long list stays within the compiler's depth of recursion.
template <class _S, class _A, class _B, class _C, class _D, class _E, class... _R>
struct __add<_S, __l<_A, _B, _C, _D, _E, _R...>>
    : __add<typename __add<_S, __l<_A, _B, _C, _D>>::__type, __l<_E, _R...>> {};

template <class> struct __type_of;
template <class _T> struct __type_of<__record<_T>*> { using __type = _T; };
template <class _S, class _Names, int _I = 0, bool = (_I < _S::__count)> struct __walk { using __type = _S; };
template <class _S, class _Names, int _I> struct __walk<_S, _Names, _I, true>
    : __walk<typename __add<_S, typename __members<
                 typename __type_of<decltype(_S::__record_at((__n<_I>*)0))>::__type, _Names>::__type>::__type,
             _Names, _I + 1> {};

// Joins lists of numbers. The compiler is far quicker to show one such than a tree of types.
template <class...> struct __join { using __type = __n<>; };
template <class _A> struct __join<_A> { using __type = _A; };
template <__u... _A, __u... _B, class... _R> struct __join<__n<_A...>, __n<_B...>, _R...> : __join<__n<_A..., _B...>, _R...> {};
template <__u... _A, __u... _B, __u... _C, __u... _D, __u... _E, class... _R>
struct __join<__n<_A...>, __n<_B...>, __n<_C...>, __n<_D...>, __n<_E...>, _R...>
    : __join<__n<_A..., _B..., _C..., _D..., _E...>, _R...> {};

// Turns the second into numbers.
template <class _S, class> struct __tell { using __type = __n<>; };
template <class _S, class _T> using __shape = typename __tell<_S, typename __bare<_T>::__type>::__type;
template <class _S, class _T> struct __tell<_S, __record<_T>*> { using __type = decltype(_S::__index_of((__record<_T>*)0)); };
template <class _S, int _K, __u _Size, class _T, bool = (_K > 3 && _K < 7)> struct __tell_is { using __type = __n<_K, _Size>; };
template <class _S, int _K, __u _Size, class _T> struct __tell_is<_S, _K, _Size, _T, true> : __join<__n<_K, _Size>, __shape<_S, _T>> {};
template <class _S, int _K, __u _Size, class _T> struct __tell<_S, __is<_K, _Size, _T>*> : __tell_is<_S, _K, _Size, _T> {};
template <class _S, int _N, __u _O, class _T> struct __tell<_S, __found<_N, _O, _T>*> : __join<__n<3, _N, _O>, __shape<_S, _T>> {};
template <class _S, int _I> struct __tell<_S, __asked<_I>>
    : __join<__n<0, _I>, typename __tell<_S, typename __ck_slot<_I>::__type>::__type> {};
template <class _S, class _T, __u _L> struct __tell<_S, __t<_T, _L>> : __join<__n<1>, __shape<_S, _T>> {};
template <class _S, class _T, __u _L, class _Inner> struct __tell<_S, __t<_T, _L, _Inner>> : __tell<_S, _Inner> {};
template <class _S, class... _A> struct __tell<_S, __l<_A...>> : __join<typename __tell<_S, _A>::__type...> {};

template <class _All, class _Names, class _S, class... _Told> struct __records { using __type = __l<_Told...>; };
template <class _All, class _Names, class _S, class _T, class... _Told>
struct __records<_All, _Names, __with<_S, _T>, _Told...>
    : __records<_All, _Names, _S, __n<2, __is_empty(_T) ? 0 : sizeof(_T)>,
                typename __tell<_All, typename __members<_T, _Names>::__type>::__type, _Told...> {};

template <class _Roots, class _Names>
using __all_records = typename __walk<typename __add<__none, _Roots>::__type, _Names>::__type;

// `_All` is a class that derives from those, and so is short to spell.
template <class _All, class _Roots, class _Names>
using __survey = __l<__n<_All::__count>, typename __tell<_All, _Roots>::__type,
                     typename __records<_All, _Names, __all_records<_Roots, _Names>>::__type>;

}  // namespace __ck
