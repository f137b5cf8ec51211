#include "worker/adapt.hpp"

#include <cukiln/error.hpp>

#include "base/text.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

void check_encoding(const std::string& path, std::string_view bytes) {
  const auto zero = bytes.find('\0');
  const bool marked = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  if (zero == std::string_view::npos && !marked) return;
  const auto zeros_at = [&](std::size_t a, std::size_t b) {
    return b < bytes.size() && bytes[a] == '\0' && bytes[b] == '\0';
  };
  if (marked || zeros_at(0, 2) || zeros_at(1, 3)) {
    throw CompileError(fmt::format("{} is encoded as {}: save it as UTF-8", path,
                                   zeros_at(2, 3) || zeros_at(0, 1) ? "UTF-32" : "UTF-16"));
  }
  throw CompileError(fmt::format("{} is not source text: line {} holds a zero byte", path,
                                 1 + std::ranges::count(bytes.substr(0, zero), '\n')));
}

}  // namespace

std::string adapt(const std::string& path, std::string bytes) {
  check_encoding(path, bytes);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

}  // namespace cukiln::detail
