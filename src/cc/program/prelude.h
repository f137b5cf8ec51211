// The host's compiler reads this before each CUDA source. It registers the source's device code
// with the CUDA runtime, which then knows each kernel and variable by its address as it does under
// nvcc. So an object needs no library but that runtime.
#pragma once
#pragma GCC system_header

namespace __cukiln {
extern int __print_to(int, const char*, ...) __asm__("dprintf")
    __attribute__((__visibility__("default")));
/// The body of each function that is only for the device.
__attribute__((__noreturn__)) static inline void __never_on_host(const char* __name) {
  __print_to(2, "cukiln: host code has called the __device__ function %s\n", __name);
  __builtin_abort();
}
}  // namespace __cukiln

#ifdef __CUDACC_EXTENDED_LAMBDA__
namespace __cukiln {
template <class _T>
_T __copied(const _T&);
template <class _T, unsigned long _N>
void __copied(const _T (&)[_N]) = delete;
template <class _T>
struct __whole {
  typedef _T __type;
};
template <class _T>
struct __whole<_T&> {
  typedef _T __type;
};
// A constant only for an integer or an enum that is one.
template <class _T, class = decltype(_T() % 1), class = char[!__is_class(_T)]>
constexpr long long __integer(_T __value, int) {
  return static_cast<long long>(__value);
}
template <class _T>
long long __integer(const _T&, ...);
// Each closure that is for the device declares `__cukiln_kind`.
template <class _T>
constexpr int __kind_of(decltype(_T::__cukiln_kind())*) {
  return _T::__cukiln_kind();
}
template <class _T>
constexpr int __kind_of(...) {
  return 0;
}
}  // namespace __cukiln
#define __nv_is_extended_host_device_lambda_closure_type(...) \
  (::__cukiln::__kind_of<__VA_ARGS__>(0) == 1)
#define __nv_is_extended_device_lambda_closure_type(...) \
  (::__cukiln::__kind_of<__VA_ARGS__>(0) >= 2)
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) \
  (::__cukiln::__kind_of<__VA_ARGS__>(0) == 3)
#endif

#include <cuda_runtime.h>
// CUDA 12 makes a macro of it, which spoils `__attribute__((__noinline__))`.
#undef __noinline__

#include "tables.h"

#ifndef __CUDA_ARCH__

// The host's versions of rsqrtf, erfinv and their like.
#undef __CUDACC__
#undef __MATH_FUNCTIONS_HPP__
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#define __FUNC_MACRO_H__
#define __func__(__declaration) inline __declaration
#include <crt/math_functions.hpp>
#undef __func__
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#define __CUDACC__ 1

// These are as the toolkit's crt/host_runtime.h declares them.
extern "C" {
void** __cudaRegisterFatBinary(void*);
void __cudaRegisterFatBinaryEnd(void**);
void __cudaUnregisterFatBinary(void**);
void __cudaRegisterFunction(void**, const char*, char*, const char*, int, uint3*, uint3*, dim3*,
                            dim3*, int*);
void __cudaRegisterVar(void**, char*, char*, const char*, int, size_t, int, int);
void __cudaRegisterManagedVar(void**, void**, char*, const char*, int, size_t, int, int);
char __cudaInitModule(void**);
cudaError_t __cudaPopCallConfiguration(dim3*, dim3*, size_t*, void*);
}

#define __CUKILN_QUOTED(__word) #__word
#define __CUKILN_TEXT(__word) __CUKILN_QUOTED(__word)
#define __CUKILN_INLINE __attribute__((__always_inline__)) inline

#pragma GCC visibility push(default)
namespace __cukiln {

extern const __unit __this_unit __asm__("__cukiln_unit") __attribute__((__visibility__("hidden")));

// A program that cannot open libraries runs its kernels as they were built.
extern void* __open_library(const char*, int) __asm__("dlopen") __attribute__((__weak__));
extern void* __find_in_library(void*, const char*) __asm__("dlsym") __attribute__((__weak__));
extern char* __library_error() __asm__("dlerror") __attribute__((__weak__));

extern cudaError_t __real_launch(const void*, dim3, dim3, void**, size_t,
                                 cudaStream_t) __asm__(__CUKILN_TEXT(cudaLaunchKernel));
extern cudaError_t __real_cooperative(
    const void*, dim3, dim3, void**, size_t,
    cudaStream_t) __asm__(__CUKILN_TEXT(cudaLaunchCooperativeKernel));
extern cudaError_t __real_launch_with(const cudaLaunchConfig_t*, const void*,
                                      void**) __asm__(__CUKILN_TEXT(cudaLaunchKernelExC));
extern cudaError_t __real_synchronize() __asm__("cudaDeviceSynchronize");
extern cudaError_t __real_reset() __asm__("cudaDeviceReset");

static const __hooks* __companion;

static void* __function_of(const void* __stub) {
  cudaFunction_t __function = nullptr;
  return cudaGetFuncBySymbol(&__function, __stub) == cudaSuccess ? __function : nullptr;
}

static void __open_companion() {
  if (!__open_library || !__find_in_library) return;
  const int __lazily = 1;
  void* __library = __open_library(__this_unit.__companion, __lazily);
  if (!__library) __library = __open_library("libcukiln_cc.so", __lazily);
  void* const __entry =
      __library ? __find_in_library(__library, __CUKILN_TEXT(__CUKILN_HOOKS)) : nullptr;
  if (__entry) __companion = reinterpret_cast<const __hooks* (*)()>(__entry)();
  __library_error();
}

static void __unregister() {
  __image* const __module = __this_unit.__module;
  if (__companion) __companion->__remove(__module);
  if (__module->__handle) __cudaUnregisterFatBinary(__module->__handle);
}

static void __register_symbol(void** __handle, const __symbol& __one) {
  if (__one.__kind == __symbol::__kernel) {
    __cudaRegisterFunction(__handle, static_cast<char*>(__one.__host), __one.__name, __one.__name,
                           -1, 0, 0, 0, 0, 0);
  } else if (__one.__kind == __symbol::__managed) {
    __cudaRegisterManagedVar(__handle, static_cast<void**>(__one.__host), __one.__name,
                             __one.__name, 0, __one.__size, 0, 0);
  } else {
    __cudaRegisterVar(__handle, static_cast<char*>(__one.__host), __one.__name, __one.__name, 0,
                      __one.__size, __one.__kind == __symbol::__constant, 0);
  }
}

__attribute__((__constructor__)) static void __register() {
  __open_companion();
  __image* const __module = __this_unit.__module;
  if (__module->__handle) return;
  if (__companion) __companion->__add(__module, __function_of);
  if (!__module->__fatbin) return void(atexit(__unregister));
  void** const __handle = __module->__handle = __cudaRegisterFatBinary(__module->__fatbin);
  for (unsigned long __i = 0; __i < __module->__unit_count; ++__i) {
    const __unit* const __source = __module->__units[__i];
    for (unsigned long __j = 0; __source && __j < __source->__symbol_count; ++__j)
      __register_symbol(__handle, __source->__symbols[__j]);
  }
  __cudaRegisterFatBinaryEnd(__handle);
  atexit(__unregister);
}

/// Gives the address that the runtime leaves at `__place`.
static inline void* __managed_at(void* volatile& __place) {
  __cudaInitModule(__this_unit.__module->__handle);
  return __place;
}

/// Whether the companion has dealt with the launch, and then with what result.
static inline bool __offer(cudaError_t& __result, const void* __stub, dim3 __grid, dim3 __block,
                           void** __arguments, size_t __shared, cudaStream_t __stream,
                           bool __is_cooperative, const void* __attributes = nullptr,
                           unsigned __attribute_count = 0) {
  if (!__companion) return false;
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (!__stream) __stream = cudaStreamPerThread;
#endif
  const __config __wanted = {{__grid.x, __grid.y, __grid.z, __block.x, __block.y, __block.z},
                             __shared,
                             __stream,
                             __attributes,
                             __attribute_count};
  const __outcome __what = __companion->__launch(__stub, __wanted, __arguments, __is_cooperative);
  // Only a call that fails can set what cudaGetLastError gives, and an empty grid runs nothing.
  __result = __what == __outcome::__failed
                 ? __real_launch(__stub, dim3(0), __block, __arguments, 0, __stream)
                 : cudaSuccess;
  return __what != __outcome::__left_to_runtime;
}

}  // namespace __cukiln

#define __CUKILN_OVERRIDE extern "C" __attribute__((__gnu_inline__)) __CUKILN_INLINE cudaError_t

__CUKILN_OVERRIDE cudaLaunchKernel(const void* __stub, dim3 __grid, dim3 __block,
                                   void** __arguments, size_t __shared, cudaStream_t __stream) {
  cudaError_t __result;
  if (__cukiln::__offer(__result, __stub, __grid, __block, __arguments, __shared, __stream, false))
    return __result;
  return __cukiln::__real_launch(__stub, __grid, __block, __arguments, __shared, __stream);
}

__CUKILN_OVERRIDE cudaLaunchCooperativeKernel(const void* __stub, dim3 __grid, dim3 __block,
                                              void** __arguments, size_t __shared,
                                              cudaStream_t __stream) {
  cudaError_t __result;
  if (__cukiln::__offer(__result, __stub, __grid, __block, __arguments, __shared, __stream, true))
    return __result;
  return __cukiln::__real_cooperative(__stub, __grid, __block, __arguments, __shared, __stream);
}

__CUKILN_OVERRIDE cudaLaunchKernelExC(const cudaLaunchConfig_t* __with, const void* __stub,
                                      void** __arguments) {
  cudaError_t __result;
  if (__with && __cukiln::__offer(__result, __stub, __with->gridDim, __with->blockDim, __arguments,
                                  __with->dynamicSmemBytes, __with->stream, false, __with->attrs,
                                  __with->numAttrs))
    return __result;
  return __cukiln::__real_launch_with(__with, __stub, __arguments);
}

__CUKILN_OVERRIDE cudaDeviceSynchronize() {
  const cudaError_t __result = __cukiln::__real_synchronize();
  if (__result == cudaSuccess && __cukiln::__companion) __cukiln::__companion->__idle();
  return __result;
}

__CUKILN_OVERRIDE cudaDeviceReset() {
  if (__cukiln::__companion) __cukiln::__companion->__reset();
  return __cukiln::__real_reset();
}

namespace __cukiln {

/// In the assembly, the stub that names this gets its own address in its place. The name tells the
/// types of the stub's parameters.
template <class _Signature>
__attribute__((__noipa__)) void __self() {}

template <class _T>
struct __parameter {
  typedef _T __type;
  enum { __size = sizeof(_T), __is_reference = 0 };
};
template <class _T>
struct __parameter<_T&> {
  typedef _T __type;
  enum { __size = sizeof(void*), __is_reference = 1 };
};

template <unsigned long _Size>
__CUKILN_INLINE int __tell_size() {
  __asm__ __volatile__("/* __cukiln_size %c0 */" : : "n"(_Size));
  return 0;
}

// No copy of it may name a stub's address, which would make a kernel of it.
__attribute__((__noipa__, __unused__)) static void __launch(void (*__stub)(), void** __arguments) {
  dim3 __grid, __block;
  size_t __shared;
  cudaStream_t __stream;
  if (__cudaPopCallConfiguration(&__grid, &__block, &__shared, &__stream) == cudaSuccess)
    cudaLaunchKernel(reinterpret_cast<const void*>(__stub), __grid, __block, __arguments, __shared,
                     __stream);
}

/// The body of each kernel on the host.
template <class... _T>
__CUKILN_INLINE void __stub(typename __parameter<_T>::__type&... __values) {
  const int __sizes[] __attribute__((__unused__)) = {__tell_size<__parameter<_T>::__size>()..., 0};
  const bool __are_references[] = {bool(__parameter<_T>::__is_reference)..., false};
  void* __addresses[] = {(void*)__builtin_addressof(__values)..., nullptr};
  void* __arguments[sizeof...(_T) + 1];
  for (unsigned long __i = 0; __i <= sizeof...(_T); ++__i)
    __arguments[__i] = __are_references[__i] ? &__addresses[__i] : __addresses[__i];
  __launch(__self<void(_T...)>, __arguments);
}

}  // namespace __cukiln
#pragma GCC visibility pop

#endif
