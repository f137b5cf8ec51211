#include "driver/api.hpp"

#include "base/library.hpp"
#include "base/text.hpp"

namespace cukiln::detail {
namespace {

std::string describe_result(const Driver& table, int result) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (table.error_name(result, &name) != 0 || table.error_string(result, &text) != 0) {
    return fmt::format("CUDA error {}", result);
  }
  return fmt::format("{}, {}", name, text);
}

}  // namespace

Driver open_driver() {
  const Library library(
      "libcuda.so.1",
      "the NVIDIA driver is missing or older than CUDA 12: install release 525 or "
      "later, or in a container, pass the GPU through");
  Driver table{};
#define CUKILN_RESOLVE(member, symbol, parameters) \
  table.member = library.get<int parameters>(#symbol);
  CUKILN_DRIVER_CALLS(CUKILN_RESOLVE)
#undef CUKILN_RESOLVE
  if (const int result = table.init(0); result != 0) {
    throw SetupError(
        fmt::format("the NVIDIA driver {} ({}): check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
                    result == cu::error_no_device ? "finds no GPU" : "does not start",
                    describe_result(table, result)));
  }
  return table;
}

void throw_driver_error(int result, std::string_view doing, std::string_view advice) {
  throw DriverError(fmt::format("{} failed ({}){}{}", doing, describe_result(driver(), result),
                                advice.empty() ? "" : ": ", advice),
                    result);
}

}  // namespace cukiln::detail
