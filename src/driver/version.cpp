#include "driver/version.hpp"

#include "driver/api.hpp"
#include "support/text.hpp"

#include <dlfcn.h>
#include <link.h>

namespace cukiln::detail {

std::optional<int> driver_major(IfNotLoaded otherwise) {
  // Not RTLD_NOLOAD, which searches the disk for a library that is not loaded.
  const auto is_driver = [](dl_phdr_info* loaded, std::size_t, void*) {
    return static_cast<int>(contains(loaded->dlpi_name, "libcuda.so"));
  };
  if (otherwise == IfNotLoaded::give_up && ::dl_iterate_phdr(is_driver, nullptr) == 0)
    return std::nullopt;
  void* const library = ::dlopen("libcuda.so.1", RTLD_LAZY);
  const auto ask = reinterpret_cast<decltype(Driver::driver_version)>(
      library ? ::dlsym(library, "cuDriverGetVersion") : nullptr);
  int version = 0;
  if (!ask || ask(&version) != 0 || version == 0) return std::nullopt;
  return version / 1000;
}

}  // namespace cukiln::detail
