// What worker/specialise/injector.hpp puts at the start of a kernel. It must be C++11.
#pragma once
#define __CK_FOLDING __device__ __forceinline__

// Specialised for each parameter that something is known of.
template <int> struct __ck_known { template <class _Type> static __CK_FOLDING void __put(_Type&) {} };

// Changes nothing in a launch that fits, but tells the compiler each of these bits.
template <class _Word> __CK_FOLDING void __ck_know(char* __at, unsigned long long __mask, unsigned long long __bits) {
  _Word __word;
  memcpy(&__word, __at, sizeof __word);
  __word = _Word(__word & ~__mask | __bits);
  memcpy(__at, &__word, sizeof __word);
}
template <int _Bytes, class _Type> __CK_FOLDING void __ck_align(_Type&) {}
template <int _Bytes, class _Type> __CK_FOLDING void __ck_align(_Type*& __p) { __p = (_Type*)__builtin_assume_aligned((const void*)__p, _Bytes); }

template <int _Index, class _Type> __CK_FOLDING void __ck_put(_Type& __v) { __ck_known<_Index>::__put(__v); }
template <int _Index, class _Type> __CK_FOLDING void __ck_put(const _Type&) {}
template <int _Index, class _Type> __CK_FOLDING _Type __ck_copy(_Type __v) { ::__ck_put<_Index>(__v); return __v; }

// A copy, since the parameter may be const or a __grid_constant__, unless copying would run the user's code.
template <class _Type, bool = __is_trivially_constructible(_Type, _Type&) && __is_trivially_constructible(_Type, _Type&&)> struct __ck_fold {
  typedef _Type __type;
  template <int _Index> static __CK_FOLDING _Type __of(_Type& __v) { return ::__ck_copy<_Index>(__v); }
};
template <class _Type> struct __ck_fold<_Type, false> {
  typedef _Type& __type;
  template <int _Index> static __CK_FOLDING _Type& __of(_Type& __v) { ::__ck_put<_Index>(__v); return __v; }
};
template <class _Type> struct __ck_fold<_Type&, true> : __ck_fold<_Type, false> {};
template <int _Index> __CK_FOLDING void __ck_fold_each() {}
template <int _Index, class _Type, class... _Rest> __CK_FOLDING void __ck_fold_each(_Type& __v, _Rest&... __rest) {
  ::__ck_put<_Index>(__v);
  ::__ck_fold_each<_Index + 1>(__rest...);
}

template <unsigned _Width, unsigned _Height, unsigned _Depth> __CK_FOLDING void __ck_block() {
  __builtin_assume(blockDim.x == _Width); __builtin_assume(threadIdx.x < _Width);
  __builtin_assume(blockDim.y == _Height); __builtin_assume(threadIdx.y < _Height);
  __builtin_assume(blockDim.z == _Depth); __builtin_assume(threadIdx.z < _Depth);
}
