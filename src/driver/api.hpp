// The one table of driver entry points. It is declared here, so that building cukiln needs no CUDA
// header; tests/driver/api_test.cpp holds every line and constant to cuda.h.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

struct CUctx_st;
struct CUdevResource_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraph_st;
struct CUgraphExec_st;
struct CUgreenCtx_st;
struct CUlaunchConfig_st;
struct CUmemAccessDesc_st;
struct CUmemAllocationProp_st;
struct CUmod_st;
struct CUstream_st;
struct CUuuid_st;

namespace cukiln::detail {

using DeviceAddress = unsigned long long;

/// CUlaunchAttribute and CUlaunchConfig.
struct LaunchAttribute {
  int id;
  alignas(8) std::array<unsigned, 16> value;
};
struct LaunchWith {
  std::array<unsigned, 7> sizes;
  CUstream_st* stream;
  const LaunchAttribute* attributes;
  unsigned count;
};

/// CUdevResource, when it tells of multiprocessors.
struct Multiprocessors {
  std::array<unsigned, 24> head;
  unsigned count;
  std::array<unsigned, 11> rest;
};

/// CUmemAllocationProp and CUmemAccessDesc, for a device's own memory.
struct MemoryProperties {
  int type = 1;
  int handle_types = 0;
  int location_type = 1;
  int device = 0;
  std::array<void*, 2> unused{};
};
struct MemoryAccess {
  int location_type = 1;
  int device = 0;
  int flags = 0;
};

// X(member, exported symbol, parameters). Enums are ints, and so is every result.
// clang-format off
#define CUKILN_DRIVER_CALLS(X) \
  X(init, cuInit, (unsigned)) \
  X(driver_version, cuDriverGetVersion, (int*)) \
  X(error_name, cuGetErrorName, (int, const char**)) \
  X(error_string, cuGetErrorString, (int, const char**)) \
  X(device_count, cuDeviceGetCount, (int*)) \
  X(device_get, cuDeviceGet, (int*, int)) \
  X(device_name, cuDeviceGetName, (char*, int, int)) \
  X(device_uuid, cuDeviceGetUuid_v2, (CUuuid_st*, int)) \
  X(device_memory, cuDeviceTotalMem_v2, (std::size_t*, int)) \
  X(device_attribute, cuDeviceGetAttribute, (int*, int, int)) \
  X(primary_retain, cuDevicePrimaryCtxRetain, (CUctx_st**, int)) \
  X(primary_release, cuDevicePrimaryCtxRelease_v2, (int)) \
  X(context_current, cuCtxGetCurrent, (CUctx_st**)) \
  X(context_set, cuCtxSetCurrent, (CUctx_st*)) \
  X(context_push, cuCtxPushCurrent_v2, (CUctx_st*)) \
  X(context_pop, cuCtxPopCurrent_v2, (CUctx_st**)) \
  X(context_id, cuCtxGetId, (CUctx_st*, unsigned long long*)) \
  X(context_device, cuCtxGetDevice, (int*)) \
  X(limit, cuCtxGetLimit, (std::size_t*, int)) \
  X(set_limit, cuCtxSetLimit, (int, std::size_t)) \
  X(module_load, cuModuleLoadData, (CUmod_st**, const void*)) \
  X(module_unload, cuModuleUnload, (CUmod_st*)) \
  X(module_function, cuModuleGetFunction, (CUfunc_st**, CUmod_st*, const char*)) \
  X(module_global, cuModuleGetGlobal_v2, (DeviceAddress*, std::size_t*, CUmod_st*, const char*)) \
  X(function_module, cuFuncGetModule, (CUmod_st**, CUfunc_st*)) \
  X(function_attribute, cuFuncGetAttribute, (int*, int, CUfunc_st*)) \
  X(function_set_attribute, cuFuncSetAttribute, (CUfunc_st*, int, int)) \
  X(best_block, cuOccupancyMaxPotentialBlockSize, \
    (int*, int*, CUfunc_st*, std::size_t (*)(int), std::size_t, int)) \
  X(launch, cuLaunchKernel, (CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, \
                             unsigned, unsigned, CUstream_st*, void**, void**)) \
  X(launch_with, cuLaunchKernelEx, (const CUlaunchConfig_st*, CUfunc_st*, void**, void**)) \
  X(blocks_per_multiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor, \
    (int*, CUfunc_st*, int, std::size_t)) \
  X(resident_clusters, cuOccupancyMaxActiveClusters, (int*, CUfunc_st*, const CUlaunchConfig_st*)) \
  X(capture_mode, cuThreadExchangeStreamCaptureMode, (int*)) \
  X(capture_begin, cuStreamBeginCapture_v2, (CUstream_st*, int)) \
  X(capture_end, cuStreamEndCapture, (CUstream_st*, CUgraph_st**)) \
  X(graph_destroy, cuGraphDestroy, (CUgraph_st*)) \
  X(graph_instantiate, cuGraphInstantiateWithFlags, \
    (CUgraphExec_st**, CUgraph_st*, unsigned long long)) \
  X(graph_launch, cuGraphLaunch, (CUgraphExec_st*, CUstream_st*)) \
  X(graph_release, cuGraphExecDestroy, (CUgraphExec_st*)) \
  X(allocate, cuMemAlloc_v2, (DeviceAddress*, std::size_t)) \
  X(free, cuMemFree_v2, (DeviceAddress)) \
  X(allocate_on, cuMemAllocAsync, (DeviceAddress*, std::size_t, CUstream_st*)) \
  X(free_on, cuMemFreeAsync, (DeviceAddress, CUstream_st*)) \
  X(allocate_pinned, cuMemHostAlloc, (void**, std::size_t, unsigned)) \
  X(free_pinned, cuMemFreeHost, (void*)) \
  X(address_range, cuMemGetAddressRange_v2, (DeviceAddress*, std::size_t*, DeviceAddress)) \
  X(granularity, cuMemGetAllocationGranularity, (std::size_t*, const CUmemAllocationProp_st*, int)) \
  X(reserve, cuMemAddressReserve, \
    (DeviceAddress*, std::size_t, std::size_t, DeviceAddress, unsigned long long)) \
  X(unreserve, cuMemAddressFree, (DeviceAddress, std::size_t)) \
  X(memory_create, cuMemCreate, \
    (unsigned long long*, std::size_t, const CUmemAllocationProp_st*, unsigned long long)) \
  X(memory_release, cuMemRelease, (unsigned long long)) \
  X(memory_export, cuMemExportToShareableHandle, \
    (void*, unsigned long long, int, unsigned long long)) \
  X(memory_import, cuMemImportFromShareableHandle, (unsigned long long*, void*, int)) \
  X(map, cuMemMap, \
    (DeviceAddress, std::size_t, std::size_t, unsigned long long, unsigned long long)) \
  X(unmap, cuMemUnmap, (DeviceAddress, std::size_t)) \
  X(set_access, cuMemSetAccess, \
    (DeviceAddress, std::size_t, const CUmemAccessDesc_st*, std::size_t)) \
  X(copy, cuMemcpyAsync, (DeviceAddress, DeviceAddress, std::size_t, CUstream_st*)) \
  X(fill_8, cuMemsetD8Async, (DeviceAddress, unsigned char, std::size_t, CUstream_st*)) \
  X(fill_16, cuMemsetD16Async, (DeviceAddress, unsigned short, std::size_t, CUstream_st*)) \
  X(fill_32, cuMemsetD32Async, (DeviceAddress, unsigned, std::size_t, CUstream_st*)) \
  X(upload, cuMemcpyHtoDAsync_v2, (DeviceAddress, const void*, std::size_t, CUstream_st*)) \
  X(download, cuMemcpyDtoHAsync_v2, (void*, DeviceAddress, std::size_t, CUstream_st*)) \
  X(pointer_attributes, cuPointerGetAttributes, (unsigned, int*, void**, DeviceAddress)) \
  X(stream_create, cuStreamCreate, (CUstream_st**, unsigned)) \
  X(stream_destroy, cuStreamDestroy_v2, (CUstream_st*)) \
  X(stream_context, cuStreamGetCtx, (CUstream_st*, CUctx_st**)) \
  X(stream_id, cuStreamGetId, (CUstream_st*, unsigned long long*)) \
  X(stream_synchronize, cuStreamSynchronize, (CUstream_st*)) \
  X(stream_query, cuStreamQuery, (CUstream_st*)) \
  X(stream_wait, cuStreamWaitEvent, (CUstream_st*, CUevent_st*, unsigned)) \
  X(stream_is_capturing, cuStreamIsCapturing, (CUstream_st*, int*)) \
  X(event_create, cuEventCreate, (CUevent_st**, unsigned)) \
  X(event_destroy, cuEventDestroy_v2, (CUevent_st*)) \
  X(event_record, cuEventRecord, (CUevent_st*, CUstream_st*)) \
  X(event_query, cuEventQuery, (CUevent_st*)) \
  X(event_synchronize, cuEventSynchronize, (CUevent_st*)) \
  X(event_elapsed, cuEventElapsedTime, (float*, CUevent_st*, CUevent_st*))

// Null in drivers before CUDA 12.4, which have no green contexts.
#define CUKILN_GREEN_CALLS(X) \
  X(stream_green_context, cuStreamGetGreenCtx, (CUstream_st*, CUgreenCtx_st**)) \
  X(context_resource, cuCtxGetDevResource, (CUctx_st*, CUdevResource_st*, int))

// X(name, name in cuda.h, value)
#define CUKILN_DRIVER_CONSTANTS(X) \
  X(error_no_memory, CUDA_ERROR_OUT_OF_MEMORY, 2) \
  X(error_no_device, CUDA_ERROR_NO_DEVICE, 100) \
  X(error_no_binary, CUDA_ERROR_NO_BINARY_FOR_GPU, 209) \
  X(error_ptx_version, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222) \
  X(error_not_found, CUDA_ERROR_NOT_FOUND, 500) \
  X(error_not_ready, CUDA_ERROR_NOT_READY, 600) \
  X(error_contained, CUDA_ERROR_CONTAINED, 226) \
  X(error_address, CUDA_ERROR_ILLEGAL_ADDRESS, 700) \
  X(error_timeout, CUDA_ERROR_LAUNCH_TIMEOUT, 702) \
  X(error_assert, CUDA_ERROR_ASSERT, 710) \
  X(error_stack, CUDA_ERROR_HARDWARE_STACK_ERROR, 714) \
  X(error_launch_failed, CUDA_ERROR_LAUNCH_FAILED, 719) \
  X(error_tensor_leak, CUDA_ERROR_TENSOR_MEMORY_LEAK, 721) \
  X(error_client_ended, CUDA_ERROR_MPS_CLIENT_TERMINATED, 810) \
  X(error_external_device, CUDA_ERROR_EXTERNAL_DEVICE, 911) \
  X(device_max_block_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1) \
  X(device_max_block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2) \
  X(device_max_block_y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3) \
  X(device_max_block_z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4) \
  X(device_max_grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5) \
  X(device_max_grid_y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 6) \
  X(device_max_grid_z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 7) \
  X(device_multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
  X(device_l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38) \
  X(device_compute_mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20) \
  X(device_mapping, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102) \
  X(device_exports, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 103) \
  X(device_multiprocessor_threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 39) \
  X(device_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(device_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(device_pageable_access, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88) \
  X(device_max_shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(device_memory_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115) \
  X(function_max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
  X(function_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1) \
  X(function_local, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3) \
  X(function_registers, CU_FUNC_ATTRIBUTE_NUM_REGS, 4) \
  X(function_ptx_version, CU_FUNC_ATTRIBUTE_PTX_VERSION, 5) \
  X(function_max_dynamic_shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
  X(function_carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9) \
  X(function_cluster_policy, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 15) \
  X(function_cluster_width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 11) \
  X(function_cluster_height, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 12) \
  X(function_cluster_depth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 13) \
  X(function_large_clusters, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14) \
  X(launch_cooperative, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2) \
  X(launch_cluster, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4) \
  X(launch_programmatic, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
  X(compute_mode_default, CU_COMPUTEMODE_DEFAULT, 0) \
  X(limit_stack, CU_LIMIT_STACK_SIZE, 0) \
  X(limit_heap, CU_LIMIT_MALLOC_HEAP_SIZE, 2) \
  X(handle_descriptor, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 1) \
  X(access_read, CU_MEM_ACCESS_FLAGS_PROT_READ, 1) \
  X(access_write, CU_MEM_ACCESS_FLAGS_PROT_READWRITE, 3) \
  X(pinned_portable, CU_MEMHOSTALLOC_PORTABLE, 1) \
  X(stream_non_blocking, CU_STREAM_NON_BLOCKING, 1) \
  X(capture_relaxed, CU_STREAM_CAPTURE_MODE_RELAXED, 2) \
  X(resource_multiprocessors, CU_DEV_RESOURCE_TYPE_SM, 1) \
  X(pointer_memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2) \
  X(pointer_on_device, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3) \
  X(pointer_range_start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11) \
  X(event_without_timing, CU_EVENT_DISABLE_TIMING, 2)
// clang-format on

namespace cu {
#define CUKILN_DECLARE(name, original, value) constexpr int name = value;
CUKILN_DRIVER_CONSTANTS(CUKILN_DECLARE)
#undef CUKILN_DECLARE
}  // namespace cu

struct Driver {
#define CUKILN_DECLARE(member, symbol, parameters) int(*member) parameters;
  CUKILN_DRIVER_CALLS(CUKILN_DECLARE)
  CUKILN_GREEN_CALLS(CUKILN_DECLARE)
#undef CUKILN_DECLARE
};

/// Throws SetupError, which says whether the driver or a GPU is missing.
Driver open_driver();

/// Opens and initialises it on first use. Only the benchmark ever changes the table.
inline Driver& driver() {
  static Driver table = open_driver();
  return table;
}

/// For a kernel's fault, the advice is by default to look at the kernels launched last.
[[noreturn]] void throw_driver_error(int result, std::string_view doing,
                                     std::string_view advice = {});

/// `doing` is such as "allocating memory".
inline void check(int result, std::string_view doing) {
  if (result != 0) [[unlikely]]
    throw_driver_error(result, doing);
}

}  // namespace cukiln::detail
