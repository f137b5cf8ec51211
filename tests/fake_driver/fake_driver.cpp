#include "fake_driver.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

struct CUctx_st {
  unsigned long long id;
  int device;
  bool alive = true;
  /// Of a green one.
  unsigned multiprocessors = 0;
};
struct CUstream_st {
  unsigned long long id = 0;
  std::set<int> before{};
  bool capturing = false;
  CUcontext context = nullptr;
};
struct CUevent_st {
  CUcontext context;
  bool timed;
  std::set<int> before{};
  std::optional<double> time{};
};
struct CUgraph_st {};
struct CUgraphExec_st {};
struct CUfunc_st {
  std::string symbol;
  CUmod_st* module;
  int dynamic_shared;
};
struct CUmod_st {
  std::string image;
  CUcontext context;
  std::map<std::string, CUfunc_st> functions{};
  std::map<std::string, std::array<std::byte, 64>> variables{};
};

namespace {

struct World {
  std::recursive_mutex mutex;
  fake::State state;
  std::deque<CUctx_st> contexts;
  /// Some end only with their context.
  std::map<CUmodule, std::unique_ptr<CUmod_st>> modules;
  std::map<int, CUcontext> primary;
  std::map<CUdeviceptr, std::vector<std::byte>> memory;
  std::map<CUstream, CUstream_st> builtin_streams;
  std::set<int> known_to_host;
  std::set<int> hanging;
  unsigned long long next_id = 1;
  int captures = 0;
};

World& world() {
  static auto* const instance = new World;
  return *instance;
}

thread_local std::array<CUcontext, 16> stack{};
thread_local std::size_t depth = 0;
thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

/// Runs `body` under the lock, if the driver is up.
CUresult anywhere(auto body) {
  const std::lock_guard lock(world().mutex);
  if (world().state.shut_down) return CUDA_ERROR_DEINITIALIZED;
  if constexpr (std::is_void_v<decltype(body())>) {
    body();
    return CUDA_SUCCESS;
  } else {
    return body();
  }
}

CUresult no_context() {
  anywhere([] { ++world().state.calls_without_context; });
  return CUDA_ERROR_INVALID_CONTEXT;
}

CUresult in_context(auto body) {
  return stack[depth] && stack[depth]->alive ? anywhere(body) : no_context();
}

/// For a call that may wait.
void beside_captures() {
  if (world().captures > 0 && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED)
    ++world().state.captures_ruined;
}

CUstream_st& stream_of(CUstream stream) {
  const auto number = reinterpret_cast<std::uintptr_t>(stream);
  return number > 2
             ? *stream
             : world().builtin_streams.try_emplace(stream, CUstream_st{~number}).first->second;
}

void merge(std::set<int>& into, const std::set<int>& from) {
  into.insert(from.begin(), from.end());
}

void queue(fake::Work work, double milliseconds = world().state.copy_milliseconds) {
  world().state.clock += milliseconds;
  std::set<int>& before = stream_of(work.stream).before;
  merge(before, world().known_to_host);
  work.number = static_cast<int>(world().next_id++);
  work.after = before;
  work.context = stack[depth];
  before.insert(work.number);
  world().state.work.push_back(std::move(work));
}

void* host_address(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

bool is_hanging(const std::set<int>& work) {
  return std::ranges::any_of(world().hanging, [&](int number) { return work.contains(number); });
}

CUresult wait_for(const std::set<int>& work) {
  beside_captures();
  if (is_hanging(work)) {
    ++world().state.endless_waits;
    return CUDA_ERROR_LAUNCH_TIMEOUT;
  }
  merge(world().known_to_host, work);
  return world().state.fault;
}

CUresult query(const std::set<int>& work) {
  beside_captures();
  if (world().state.fault != CUDA_SUCCESS) return world().state.fault;
  if (world().state.finishes_at_once && !is_hanging(work)) merge(world().known_to_host, work);
  return std::ranges::includes(world().known_to_host, work) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult allocate(CUdeviceptr* address, std::size_t bytes) {
  if (bytes > std::size_t{1} << 32) return CUDA_ERROR_OUT_OF_MEMORY;
  // With room after it, or the pointer past its end could be the host's next object.
  std::vector<std::byte> block(bytes + 1, std::byte{0xcd});
  block.pop_back();
  *address = reinterpret_cast<CUdeviceptr>(block.data());
  world().memory[*address] = std::move(block);
  ++world().state.allocations;
  return CUDA_SUCCESS;
}

/// The allocation that holds `address`, or null.
const std::vector<std::byte>* block_at(CUdeviceptr address) {
  auto block = world().memory.upper_bound(address);
  if (block == world().memory.begin()) return nullptr;
  --block;
  return address < block->first + block->second.size() ? &block->second : nullptr;
}

template <class T>
CUresult fill(CUdeviceptr to, T value, std::size_t count, CUstream stream) {
  if (to % sizeof(T) != 0) return CUDA_ERROR_INVALID_VALUE;
  return in_context([&] {
    std::fill_n(static_cast<T*>(host_address(to)), count, value);
    queue({.name = "fill", .stream = stream, .bytes = count * sizeof(T)});
  });
}

fake::Outcome play(const std::string& image, void** params) {
  const auto mark = image.find("// play ");
  world().state.finishes_at_once |=
      std::string_view(program_invocation_short_name) == "cukiln-worker";
  if (mark == std::string::npos) return {};
  const int what = image.at(mark + 8) - '0';
  if (what == fake::kills_process) ::_exit(1);
  if (what == fake::chases) {
    for (auto* node = fake::param<fake::Node*>(params, 0); node; node = node->next)
      node->value += 1;
    return {};
  }
  for (int i = 0; i < 4; ++i) fake::param<float*>(params, 0)[i] += 1;
  if (what == fake::overruns) fake::param<float*>(params, 0)[4] = 0;
  if (what == fake::rounds) fake::param<float*>(params, 0)[0] += 1e-6F;
  return {.milliseconds = what == fake::adds_slowly ? 5.0
                          : what == fake::adds      ? 2
                                                    : 1,
          .fault = what == fake::faults ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS,
          .hangs = what == fake::hangs};
}

CUresult result_of(bool succeeded) { return succeeded ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY; }

}  // namespace

int fake::State::count(const std::string& name) const {
  return static_cast<int>(std::ranges::count(work, name, &Work::name));
}

fake::State& fake::reset() {
  world().known_to_host.clear();
  world().hanging.clear();
  world().builtin_streams.clear();
  return world().state = {};
}

CUcontext fake::create_context(int device, unsigned multiprocessors) {
  const std::lock_guard lock(world().mutex);
  return &world().contexts.emplace_back(CUctx_st{world().next_id++, device, true, multiprocessors});
}

/// For tests in other languages: `kernel` gets each launch's parameters, threads along x and
/// stream.
extern "C" void fake_play_kernel(void (*kernel)(void**, unsigned, CUstream)) {
  world().state.on_launch = [kernel](const fake::Work& work, void** params) {
    kernel(params, work.grid[0] * work.block[0], work.stream);
    return fake::Outcome();
  };
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) {
  return anywhere([&] { *version = world().state.version; });
}
CUresult cuGetErrorName(CUresult, const char** name) {
  return anywhere([&] { *name = "FAKE_ERROR"; });
}
CUresult cuGetErrorString(CUresult, const char** text) {
  return anywhere([&] { *text = "a fake error"; });
}
CUresult cuDeviceGetCount(int* count) {
  return anywhere([&] { *count = 3; });
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return anywhere([&] { *device = ordinal; });
}
CUresult cuDeviceGetName(char* name, int room, CUdevice) {
  return anywhere([&] {
    std::snprintf(name, static_cast<std::size_t>(room), "%s", world().state.device_name.c_str());
  });
}
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return anywhere([&] { *uuid = {{static_cast<char>(device + 1)}}; });
}
CUresult cuCtxGetLimit(std::size_t* value, CUlimit) {
  return in_context([&] { *value = 1024; });
}
CUresult cuCtxSetLimit(CUlimit, std::size_t) {
  return in_context([] {});
}
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) {
  return anywhere([&] { *bytes = std::size_t{80} << 30; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 2147483647},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
       world().state.takes_one_process ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : 0},
      {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, world().state.uses_pageable_memory},
      {CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, world().state.l2_bytes},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, world().state.has_memory_pools},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
       std::array{9, 8, 99}.at(static_cast<std::size_t>(device))}};
  return anywhere([&] { *value = values.contains(attribute) ? values.at(attribute) : 0; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return anywhere([&] {
    if (!world().primary[device]) world().primary[device] = fake::create_context(device);
    *context = world().primary[device];
    ++world().state.primary_references;
  });
}
CUresult cuDevicePrimaryCtxRelease(CUdevice) {
  return anywhere([] { --world().state.primary_references; });
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  return anywhere([&] { *context = stack[depth]; });
}
CUresult cuCtxSetCurrent(CUcontext context) {
  return anywhere([&] { stack[depth] = context; });
}
CUresult cuCtxPushCurrent(CUcontext context) {
  return anywhere([&] { stack.at(++depth) = context; });
}
CUresult cuCtxPopCurrent(CUcontext*) {
  return anywhere([&] { --depth; });
}
CUresult cuCtxDestroy(CUcontext context) {
  return anywhere([&] { context->alive = false; });
}
CUresult cuCtxGetDevice(CUdevice* device) {
  return in_context([&] { *device = stack[depth]->device; });
}
CUresult cuStreamGetGreenCtx(CUstream stream, CUgreenCtx* green) {
  return in_context([&] {
    world().state.captures_ruined += static_cast<int>(!stream && world().captures > 0);
    *green =
        stack[depth]->multiprocessors != 0 ? reinterpret_cast<CUgreenCtx>(stack[depth]) : nullptr;
  });
}
CUresult cuCtxGetDevResource(CUcontext context, CUdevResource* resource, CUdevResourceType) {
  auto count = static_cast<int>(context->multiprocessors);
  if (count == 0)
    cuDeviceGetAttribute(&count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, context->device);
  return anywhere([&] { resource->sm.smCount = static_cast<unsigned>(count); });
}
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  if (!context) context = stack[depth];
  return context && context->alive ? anywhere([&] { *id = context->id; }) : no_context();
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context([&] {
    // Of a cubin, only the header is kept.
    const auto* bytes = static_cast<const char*>(image);
    const std::string kept = bytes[0] == 0x7f ? std::string(bytes, 64) : bytes;
    if (const CUresult error = world().state.on_load ? world().state.on_load(kept) : CUDA_SUCCESS)
      return error;
    *module = new CUmod_st{kept, stack[depth]};
    world().modules[*module].reset(*module);
    ++world().state.modules_loaded;
    return CUDA_SUCCESS;
  });
}
CUresult cuModuleUnload(CUmodule module) {
  return in_context([&] {
    beside_captures();
    if (module->context == stack[depth]) ++world().state.modules_unloaded;
    world().modules.erase(module);
  });
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context([&] {
    const CUfunc_st fresh{name, module, 48 * 1024 - world().state.static_shared};
    *function = &module->functions.try_emplace(name, fresh).first->second;
  });
}
CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return in_context([&] { *module = function->module; });
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUmodule module,
                           const char* name) {
  return in_context([&] {
    *address = reinterpret_cast<CUdeviceptr>(module->variables[name].data());
    *bytes = module->variables[name].size();
  });
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return in_context([&] {
    *value =
        attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? world().state.max_block_threads
        : attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES   ? world().state.static_shared
        : attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ? function->dynamic_shared
        : attribute == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH ? world().state.required_cluster
        : attribute == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT ||
                attribute == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH
            ? 1
        : attribute == CU_FUNC_ATTRIBUTE_PTX_VERSION ? 90
        : attribute == CU_FUNC_ATTRIBUTE_NUM_REGS    ? 32
                                                     : 0;
  });
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return in_context([&] {
    world().state.large_clusters |=
        attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED;
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return;
    world().state.shared_limits.push_back(function->dynamic_shared = value);
  });
}
CUresult cuOccupancyMaxPotentialBlockSize(int*, int* block, CUfunction, CUoccupancyB2DSize,
                                          std::size_t, int) {
  return in_context([&] { *block = 256; });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream, void** params,
                        void**) {
  return in_context([&] {
    if (function->module->context != stack[depth]) return CUDA_ERROR_INVALID_HANDLE;
    if (static_cast<int>(shared) > function->dynamic_shared) return CUDA_ERROR_INVALID_VALUE;
    fake::State& state = world().state;
    fake::Work work{.name = function->symbol,
                    .stream = stream,
                    .bytes = shared,
                    .grid = {gx, gy, gz},
                    .block = {bx, by, bz},
                    .image = function->module->image,
                    .module = function->module};
    const fake::Outcome outcome =
        state.on_launch ? state.on_launch(work, params) : play(work.image, params);
    if (outcome.refusal != CUDA_SUCCESS) return outcome.refusal;
    queue(std::move(work), outcome.milliseconds);
    if (outcome.fault != CUDA_SUCCESS) state.fault = outcome.fault;
    if (outcome.hangs) world().hanging.insert(state.work.back().number);
    if (state.kernel) state.kernel(params);
    return CUDA_SUCCESS;
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* c, CUfunction function, void** params,
                          void** extra) {
  return anywhere([&] {
    const CUresult result =
        cuLaunchKernel(function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY,
                       c->blockDimZ, c->sharedMemBytes, c->hStream, params, extra);
    if (result == CUDA_SUCCESS)
      world().state.work.back().attributes.assign(c->attrs, c->attrs + c->numAttrs);
    return result;
  });
}
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads,
                                                     std::size_t) {
  return in_context([&] { *blocks = 2048 / threads; });
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction, const CUlaunchConfig* config) {
  // Only 120 multiprocessors can be in clusters.
  return in_context([&] {
    *clusters =
        static_cast<int>(2048 / config->blockDimX * 120 / config->attrs[0].value.clusterDim.x);
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}
// Captured work is recorded as any other; a replay is recorded as "graph".
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return in_context([&] {
    stream_of(stream).capturing = true;
    ++world().captures;
  });
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return in_context([&] {
    stream_of(stream).capturing = false;
    --world().captures;
    *graph = new CUgraph_st;
  });
}
CUresult cuGraphDestroy(CUgraph graph) {
  return in_context([&] { delete graph; });
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* graph, CUgraph, unsigned long long) {
  return in_context([&] { *graph = new CUgraphExec_st; });
}
CUresult cuGraphExecDestroy(CUgraphExec graph) {
  return in_context([&] { delete graph; });
}
CUresult cuGraphLaunch(CUgraphExec, CUstream stream) {
  return in_context([&] { queue({.name = "graph", .stream = stream}); });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return in_context([&] {
    beside_captures();
    return allocate(address, bytes);
  });
}
CUresult cuMemFree(CUdeviceptr address) {
  return in_context([&] {
    beside_captures();
    ++world().state.waiting_frees;
    world().state.frees += static_cast<int>(world().memory.erase(address));
  });
}
CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream stream) {
  return in_context([&] {
    if (!world().state.has_memory_pools) return CUDA_ERROR_NOT_SUPPORTED;
    queue({.name = "allocate", .stream = stream, .bytes = bytes}, 0);
    return allocate(address, bytes);
  });
}
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return in_context([&] {
    queue({.name = "free", .stream = stream}, 0);
    world().state.frees += static_cast<int>(world().memory.erase(address));
  });
}
CUresult cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) {
  return cuMemAlloc(reinterpret_cast<CUdeviceptr*>(memory), bytes);
}
CUresult cuMemFreeHost(void* memory) { return cuMemFree(reinterpret_cast<CUdeviceptr>(memory)); }
CUresult cuMemGetAddressRange(CUdeviceptr* base, std::size_t* bytes, CUdeviceptr address) {
  return in_context([&] {
    const auto* block = block_at(address);
    if (!block) return CUDA_ERROR_NOT_FOUND;
    if (base) *base = reinterpret_cast<CUdeviceptr>(block->data());
    if (bytes) *bytes = block->size();
    return CUDA_SUCCESS;
  });
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return in_context([&] {
    std::memcpy(host_address(to), host_address(from), bytes);
    queue({.name = "copy", .stream = stream, .bytes = bytes});
  });
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t count, CUstream stream) {
  return fill(to, value, count, stream);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, std::size_t count,
                          CUstream stream) {
  return fill(to, value, count, stream);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  return fill(to, value, count, stream);
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return in_context([&] {
    std::memcpy(host_address(to), from, bytes);
    queue({.name = "upload", .stream = stream, .bytes = bytes});
  });
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return in_context([&] {
    std::memcpy(to, host_address(from), bytes);
    queue({.name = "download", .stream = stream, .bytes = bytes});
  });
}
CUresult cuPointerGetAttributes(unsigned, CUpointer_attribute* attributes, void** answers,
                                CUdeviceptr address) {
  return in_context([&] {
    const auto* block = block_at(address);
    if (block && attributes[0] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
      address = reinterpret_cast<CUdeviceptr>(block->data());
    *static_cast<CUdeviceptr*>(answers[0]) = block ? address : 0;
  });
}

// Mapped memory is a file in memory, and its handle is a descriptor.
CUresult cuMemGetAllocationGranularity(std::size_t* bytes, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return anywhere([&] { *bytes = 1 << 16; });
}
CUresult cuMemAddressReserve(CUdeviceptr* address, std::size_t bytes, std::size_t,
                             CUdeviceptr wanted, unsigned long long) {
  void* const start = ::mmap(host_address(wanted), bytes, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  *address = reinterpret_cast<CUdeviceptr>(start);
  return result_of(start != MAP_FAILED);
}
CUresult cuMemAddressFree(CUdeviceptr address, std::size_t bytes) {
  return result_of(::munmap(host_address(address), bytes) == 0);
}
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                     const CUmemAllocationProp*, unsigned long long) {
  return anywhere([&] {
    if (bytes > world().state.room) return CUDA_ERROR_OUT_OF_MEMORY;
    const int file = ::memfd_create("fake", MFD_CLOEXEC);
    *handle = static_cast<unsigned>(file);
    ++world().state.allocations;
    return result_of(::ftruncate(file, static_cast<off_t>(bytes)) == 0);
  });
}
CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return anywhere(
      [&] { world().state.frees += static_cast<int>(::close(static_cast<int>(handle)) == 0); });
}
CUresult cuMemExportToShareableHandle(void* shared, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType, unsigned long long) {
  return result_of((*static_cast<int*>(shared) = ::dup(static_cast<int>(handle))) >= 0);
}
CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* shared,
                                        CUmemAllocationHandleType) {
  const int file = ::dup(static_cast<int>(reinterpret_cast<std::intptr_t>(shared)));
  *handle = static_cast<unsigned>(file);
  return result_of(file >= 0);
}
CUresult cuMemMap(CUdeviceptr address, std::size_t bytes, std::size_t,
                  CUmemGenericAllocationHandle handle, unsigned long long) {
  return result_of(::mmap(host_address(address), bytes, PROT_NONE, MAP_SHARED | MAP_FIXED,
                          static_cast<int>(handle), 0) != MAP_FAILED);
}
CUresult cuMemUnmap(CUdeviceptr address, std::size_t bytes) {
  return result_of(::mmap(host_address(address), bytes, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
}
CUresult cuMemSetAccess(CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc* rule,
                        std::size_t) {
  const int writes = rule->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? PROT_WRITE : 0;
  return result_of(::mprotect(host_address(address), bytes, PROT_READ | writes) == 0);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return in_context(
      [&] { *stream = new CUstream_st{.id = world().next_id++, .context = stack[depth]}; });
}
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return in_context([&] { *context = stream->context; });
}
CUresult cuStreamDestroy(CUstream stream) {
  return in_context([&] {
    delete stream;
    ++world().state.streams_destroyed;
  });
}
CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return in_context([&] { *id = stream_of(stream).id; });
}
CUresult cuStreamSynchronize(CUstream stream) {
  return in_context([&] {
    world().state.captures_ruined += static_cast<int>(stream_of(stream).capturing);
    return wait_for(stream_of(stream).before);
  });
}
CUresult cuStreamQuery(CUstream stream) {
  return in_context([&] { return query(stream_of(stream).before); });
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
  return in_context([&] { merge(stream_of(stream).before, event->before); });
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return in_context([&] {
    *status = stream_of(stream).capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                          : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}
CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return in_context([&] {
    *event = new CUevent_st{stack[depth], (flags & CU_EVENT_DISABLE_TIMING) == 0};
  });
}
CUresult cuEventDestroy(CUevent event) {
  return in_context([&] { delete event; });
}
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return in_context([&] {
    const CUstream_st& on = stream_of(stream);
    if (event->context != (on.context ? on.context : stack[depth]))
      return CUDA_ERROR_INVALID_HANDLE;
    event->before = on.before;
    if (event->timed) event->time = world().state.clock;
    return CUDA_SUCCESS;
  });
}
CUresult cuEventSynchronize(CUevent event) {
  return anywhere([&] { return wait_for(event->before); });
}
CUresult cuEventQuery(CUevent event) {
  return anywhere([&] { return query(event->before); });
}

// cuda.h maps this name to a version that drivers before 12.8 lack.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return anywhere([&] {
    if (!start->time || !end->time) return CUDA_ERROR_INVALID_HANDLE;
    for (CUevent event : {start, end}) {
      if (const CUresult result = query(event->before)) return result;
    }
    *milliseconds = static_cast<float>(*end->time - *start->time);
    return CUDA_SUCCESS;
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
