#include "worker/compiler/preprocessor.hpp"

#include <stdio_ext.h>

#include <cstdio>
#include <new>
#include <string>

namespace cukiln::detail {
namespace {

std::string captured_bytes;
/// Null once the compiler has closed it, as it does after a fatal error.
FILE* capturing_stream = nullptr;

}  // namespace

void capture_preprocessed() {
  if (!capturing_stream) {
    const auto write = [](void*, const char* bytes, std::size_t size) {
      captured_bytes.append(bytes, size);
      return static_cast<ssize_t>(size);
    };
    const auto close = [](void*) { return capturing_stream = nullptr, 0; };
    capturing_stream = ::fopencookie(nullptr, "w", {nullptr, write, nullptr, close});
    if (!capturing_stream) throw std::bad_alloc();
    ::__fsetlocking(capturing_stream, FSETLOCKING_BYCALLER);
    stdout = capturing_stream;
  }
  std::fflush(capturing_stream);
  captured_bytes.clear();
}

std::string_view captured_text() {
  if (capturing_stream) std::fflush(capturing_stream);
  return captured_bytes;
}

}  // namespace cukiln::detail
