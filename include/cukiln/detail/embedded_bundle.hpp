// For the source files that `cukiln bundle` writes. Users keep those, so this must stay as it is.
#pragma once

#include <cukiln/detail/export.h>

#include <cstddef>

namespace cukiln::detail {

/// While it lives, every Loader finds the kernels in these bytes.
class CUKILN_API EmbeddedBundle {
public:
  EmbeddedBundle(const char* bytes, std::size_t size);
  ~EmbeddedBundle();
  EmbeddedBundle(const EmbeddedBundle&) = delete;
  EmbeddedBundle& operator=(const EmbeddedBundle&) = delete;
};

}  // namespace cukiln::detail
