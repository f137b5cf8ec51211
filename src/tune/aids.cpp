#include "tune/aids.hpp"

#include "driver/memory.hpp"
#include "support/limits.hpp"
#include "support/log.hpp"
#include "tune/closeness.hpp"

namespace cukiln::detail::tuning {
namespace {

constexpr const char* aids_source = R"(
extern "C" __global__ void cukiln_hold(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {}
}

extern "C" __global__ void cukiln_screen(unsigned long long got, unsigned long long wanted,
                                         unsigned long long elements, unsigned size, unsigned chunk,
                                         unsigned offset, unsigned count, unsigned bytes,
                                         unsigned exponent_bits, double tolerance, double typical,
                                         unsigned* passed) {
  const unsigned long long first = static_cast<unsigned long long>(blockIdx.x) * chunk;
  const unsigned here = elements - first < chunk ? static_cast<unsigned>(elements - first) : chunk;
  bool passes = true;
  for (unsigned i = threadIdx.x; passes && i < here * count; i += blockDim.x) {
    const unsigned long long at = (first + i / count) * size + offset + i % count * bytes;
    passes = is_close(reinterpret_cast<const unsigned char*>(got + at),
                      reinterpret_cast<const unsigned char*>(wanted + at), bytes, exponent_bits,
                      tolerance, typical);
  }
  if (__syncthreads_and(passes) && threadIdx.x == 0) ++passed[blockIdx.x];
}
)";

}  // namespace

Aids::Aids(const LoaderParts& loader) {
  const Source source{"cukiln_tuning.cu",
                      fmt::format("#include <cmath>\n{}\n{}", closeness_source, aids_source)};
  module_ =
      in_background([pipeline = loader.pipeline, recipe = loader.pipeline->resolve(source, {})] {
        return TunerAccess::module(std::make_shared<ModuleState>(
            pipeline, recipe, pipeline->build(recipe), LaunchPolicy()));
      });
}

bool Aids::are_ready() {
  try {
    if (module_.valid()) {
      const Module module = module_.get();
      hold_ = module.kernel("cukiln_hold");
      (void)hold_.native();
      screen_ = module.kernel("cukiln_screen");
    }
  } catch (const Error& error) {
    log(LogLevel::info, "outputs will be compared on the host: {}", error.what());
  }
  return static_cast<bool>(screen_);
}

void Aids::hold(StreamView stream) {
  constexpr long long cycles = 100'000;  // 50 to 100 microseconds
  if (are_ready()) hold_.launch({.stream = stream}, cycles);
}

void Aids::screen(const Screening& arrays, const Field& field, double typical, unsigned* passed,
                  StreamView stream) {
  if (!are_ready() || arrays.element_size > 1U << 30) return;
  screen_.launch(
      {.grid = (arrays.elements - 1) / arrays.chunk_elements + 1, .block = 256, .stream = stream},
      address_of(arrays.got), address_of(arrays.wanted), arrays.elements, arrays.element_size,
      arrays.chunk_elements, field.offset, field.count, field.scalar.bytes,
      field.scalar.exponent_bits, field.scalar.tolerance, typical, passed);
}

}  // namespace cukiln::detail::tuning
