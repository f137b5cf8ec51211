// A CUDA runtime on top of the fake driver, for programs that cukiln-cc or nvcc has built. It
// prints a line for each launch that reaches the driver, and for each copy to a variable.

#include <cuda_runtime_api.h>
#include <cxxabi.h>
#include <sys/mman.h>

#include "fake_driver/fake_driver.hpp"

#include <algorithm>
#include <cstdio>
#include <map>
#include <utility>

namespace {

struct Image {
  std::string ptx;
  /// What the driver would choose: a cubin if there is one.
  const char* best = nullptr;
  CUmodule module = nullptr;
  std::vector<std::pair<void**, std::string>> managed;
};

struct Named {
  Image* image;
  std::string symbol;
};

struct Configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared;
  cudaStream_t stream;
};

struct Runtime {
  std::vector<Image*> images;
  std::map<const void*, Named> named;
  std::vector<Configuration> pushed;
  cudaError_t last_error = cudaSuccess;
  int foreign_launches = 0;
  /// Far from all else, so that each run prints the same addresses.
  char* heap = static_cast<char*>(::mmap(reinterpret_cast<void*>(0x10'0000'0000), 1UL << 36,
                                         PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
};

Runtime& runtime() {
  static auto* const only = new Runtime;
  return *only;
}

cudaError_t noted(int result) {
  if (result != 0) runtime().last_error = static_cast<cudaError_t>(result);
  return static_cast<cudaError_t>(result);
}

/// Without its parameters, and without what compilers spell in their own ways.
std::string plain_name(const std::string& symbol) {
  char* const text =
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), {}, {}, {}) : nullptr;
  std::string name = text ? text : symbol;
  std::free(text);
  for (const std::string_view part : {"(anonymous namespace)::", "void "}) {
    for (auto at = name.find(part); at != std::string::npos; at = name.find(part))
      name.erase(at, part.size());
  }
  if (name.starts_with("_INTERNAL_")) name.erase(0, name.find("::") + 2);
  return name.substr(0, std::min(name.find('('), name.find("[abi:")));
}

/// In hexadecimal, by the sizes that the PTX gives.
std::string arguments_of(const std::string& symbol, void** arguments) {
  std::string text;
  for (const Image* image : runtime().images) {
    const std::string& ptx = image->ptx;
    std::size_t at = ptx.find(".entry " + symbol + '(');
    const std::size_t end = ptx.find(')', at);
    if (at == std::string::npos) continue;
    for (int index = 0; (at = ptx.find(".param", at + 1)) < end; ++index) {
      const std::string line = ptx.substr(at + 6, ptx.find('\n', at) - at - 6);
      const std::size_t size = line.find('[') != std::string::npos
                                   ? std::stoul(line.substr(line.find('[') + 1))
                                   : std::stoul(line.substr(line.find('.') + 2)) / 8;
      text += ' ';
      for (std::size_t i = size; i-- > 0;) {
        const unsigned byte = static_cast<unsigned char*>(arguments[index])[i];
        text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
      }
    }
    break;
  }
  return text;
}

fake::Outcome trace(const fake::Work& work, void** arguments) {
  if (work.grid[0] == 0 || work.block[0] > 1024) return {.refusal = CUDA_ERROR_INVALID_VALUE};
  const bool is_own = std::ranges::count(runtime().images, work.module, &Image::module) != 0;
  runtime().foreign_launches += is_own ? 0 : 1;
  const std::size_t mark = work.image.find("// mark ");
  std::printf("launch %s <<<%u %u %u, %u %u %u, %zu, %zx>>>%s%s\n", plain_name(work.name).c_str(),
              work.grid[0], work.grid[1], work.grid[2], work.block[0], work.block[1], work.block[2],
              work.bytes, reinterpret_cast<std::size_t>(work.stream),
              arguments_of(work.name, arguments).c_str(),
              mark == std::string::npos ? "" : work.image.substr(mark + 2, 7).c_str());
  std::ignore = std::fflush(stdout);
  // Any other code is quicker, so that a variant wins its race.
  return {.milliseconds = is_own ? 10.0 : 5.0};
}

CUmodule module_of(Image& image) {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  if (!context) {
    static const bool is_set_up = [] {
      fake::State& state = fake::reset();
      state.on_launch = trace;
      return state.finishes_at_once = true;
    }();
    if (is_set_up) cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
  }
  if (!image.module) cuModuleLoadData(&image.module, image.best);
  return image.module;
}

char* address_of(const void* shadow) {
  const auto found = runtime().named.find(shadow);
  if (found == runtime().named.end()) return nullptr;
  CUdeviceptr address = 0;
  std::size_t size = 0;
  cuModuleGetGlobal(&address, &size, module_of(*found->second.image), found->second.symbol.c_str());
  return reinterpret_cast<char*>(address);
}

template <class T>
T field(const char* bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes + offset, sizeof value);
  return value;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

/// Those of code that no fatbin has.
int fake_foreign_launches() { return runtime().foreign_launches; }

void** __cudaRegisterFatBinary(void* wrapper) {
  Image* const image = runtime().images.emplace_back(new Image);
  const char* const fatbin = field<const char*>(static_cast<char*>(wrapper), 8);
  for (const char* at = fatbin + 16; at < fatbin + 16 + field<std::size_t>(fatbin, 8);) {
    const char* const code = at + field<unsigned>(at, 4);
    if (*at == 1) image->ptx = code;
    if (*at != 1 || !image->best) image->best = code;
    at = code + field<std::size_t>(at, 8);
  }
  return reinterpret_cast<void**>(image);
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterFunction(void** image, const char* stub, char*, const char* symbol) {
  runtime().named.try_emplace(stub, Named{reinterpret_cast<Image*>(image), symbol});
}
void __cudaRegisterVar(void** image, char* shadow, char* symbol) {
  __cudaRegisterFunction(image, shadow, nullptr, symbol);
}
void __cudaRegisterManagedVar(void** image, void** place, char* symbol) {
  reinterpret_cast<Image*>(image)->managed.emplace_back(place, symbol);
}
char __cudaInitModule(void** image) {
  for (const auto& [place, symbol] : reinterpret_cast<Image*>(image)->managed) {
    if (!*place) cudaMalloc(place, 4096);
  }
  return 1;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared,
                                     cudaStream_t stream) {
  runtime().pushed.push_back({grid, block, shared, stream});
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared,
                                       cudaStream_t* stream) {
  if (runtime().pushed.empty()) return noted(cudaErrorMissingConfiguration);
  const Configuration last = runtime().pushed.back();
  runtime().pushed.pop_back();
  std::tie(*grid, *block, *shared, *stream) =
      std::tie(last.grid, last.block, last.shared, last.stream);
  return cudaSuccess;
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* stub) {
  const auto found = runtime().named.find(stub);
  if (found == runtime().named.end()) return noted(cudaErrorInvalidDeviceFunction);
  return noted(
      cuModuleGetFunction(function, module_of(*found->second.image), found->second.symbol.c_str()));
}
cudaError_t cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared, cudaStream_t stream) {
  cudaFunction_t function = nullptr;
  if (const cudaError_t error = cudaGetFuncBySymbol(&function, stub)) return error;
  return noted(cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                              static_cast<unsigned>(shared), stream, arguments, nullptr));
}
cudaError_t cudaLaunchCooperativeKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                                        std::size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(stub, grid, block, arguments, shared, stream);
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* with, const void* stub,
                                void** arguments) {
  return cudaLaunchKernel(stub, with->gridDim, with->blockDim, arguments, with->dynamicSmemBytes,
                          with->stream);
}
// nvcc's stubs use these two.
cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}
cudaError_t __cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(stub, grid, block, arguments, shared, stream);
}

cudaError_t cudaGetLastError() { return std::exchange(runtime().last_error, cudaSuccess); }
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
cudaError_t cudaMalloc(void** memory, std::size_t size) {
  *memory = std::exchange(runtime().heap, runtime().heap + (size + 255) / 256 * 256);
  return cudaSuccess;
}
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t size, cudaMemcpyKind) {
  std::memmove(to, from, size);
  return cudaSuccess;
}
cudaError_t cudaMemcpyToSymbol(const void* shadow, const void*, std::size_t size, std::size_t,
                               cudaMemcpyKind) {
  if (!address_of(shadow)) return noted(cudaErrorInvalidSymbol);
  std::printf("copy %zu to %s\n", size, plain_name(runtime().named.at(shadow).symbol).c_str());
  return cudaSuccess;
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
