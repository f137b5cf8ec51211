#include "driver/api.hpp"

#include "driver/recent.hpp"
#include "support/library.hpp"
#include "support/text.hpp"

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

/// Those after which cuda.h says that the process must end.
bool is_fault(int result) {
  return result == cu::error_contained || result == cu::error_address ||
         result == cu::error_timeout || result == cu::error_assert ||
         (result >= cu::error_stack && result <= cu::error_launch_failed) ||
         result == cu::error_tensor_leak;
}

/// For the errors after which a process can use CUDA no more.
std::string fault_advice(int result) {
  if (result == cu::error_client_ended || result == cu::error_external_device)
    return "no kernel is at fault, but this process can use the GPU no more: start it again";
  if (!is_fault(result)) return {};
  const std::vector<std::string> names = RecentName::newest_first();
  if (names.empty()) return "a kernel has faulted, which cukiln did not launch";
  return fmt::format(
      "a kernel has faulted. Launched last, the newest first: {}. CUKILN_DEBUG=1 waits after each "
      "launch to tell which it is",
      join(names, "; "));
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
#define CUKILN_RESOLVE(member, symbol, parameters) \
  table.member = library.get_or_null<int parameters>(#symbol);
  CUKILN_GREEN_CALLS(CUKILN_RESOLVE)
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
  const std::string more = advice.empty() ? fault_advice(result) : std::string(advice);
  throw DriverError(fmt::format("{} failed ({}){}{}", doing, describe_result(driver(), result),
                                more.empty() ? "" : ": ", more),
                    result);
}

}  // namespace cukiln::detail
