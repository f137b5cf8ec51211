// What an object file tells of its device code, and how the companion library joins in. The
// assembly that cukiln-cc adds to an object lays these out as runs of 8-byte words. Every CUDA
// source includes this, so it is C++11 and has only reserved names at the outside.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
namespace __cukiln {

/// The kernels and variables that the host names.
struct __symbol {
  enum : unsigned long { __kernel, __device, __constant, __managed };

  /// A kernel's stub, a variable's shadow, or the place for a managed variable's address.
  void* __host;
  /// As in the device's code.
  char* __name;
  unsigned long __size;
  unsigned long __kind;
};

struct __unit;

/// One module: that of a source, or of all that a device link has joined.
struct __image {
  /// Null for a source with no device code.
  void* __fatbin;
  /// Null for an object that the host's linker has left out.
  const __unit* const* __units;
  unsigned long __unit_count;
  /// An ImageRecord, which only the companion reads.
  const char* __record;
  unsigned long __record_size;
  /// The CUDA runtime's, while the image is registered with it.
  void** __handle;
};

/// One source.
struct __unit {
  __image* __module;
  const __symbol* __symbols;
  unsigned long __symbol_count;
  /// The path of the companion library.
  const char* __companion;
};

struct __config {
  unsigned __sizes[6];
  unsigned long __shared;
  void* __stream;
  const void* __attributes;
  unsigned __attribute_count;
};

enum class __outcome { __left_to_runtime, __launched, __failed };

/// A later release that changes any of this file gives this function a new number.
#define __CUKILN_HOOKS __cukiln_hooks_1
struct __hooks {
  /// The function gives a stub's CUfunction in the runtime's current context, or null.
  void (*__add)(const __image*, void* (*)(const void*));
  void (*__remove)(const __image*);
  __outcome (*__launch)(const void* __stub, const __config&, void** __arguments,
                        bool __is_cooperative);
  /// After the program has waited for the whole device.
  void (*__idle)();
  /// Before the current context is destroyed.
  void (*__reset)();
};

}  // namespace __cukiln
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
