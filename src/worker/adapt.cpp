#include "worker/adapt.hpp"

#include <cukiln/error.hpp>

#include "base/text.hpp"

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

struct Patch {
  std::string_view path_end;
  std::string_view from;
  std::string_view to;
};

/// Host-only statics in libraries. Under -default-device they become device variables, which cannot
/// have constructors that run. No patch adds or removes a line.
constexpr auto patches = std::to_array<Patch>({
    {"Eigen/src/Core/products/GeneralBlockPanelKernel.h", "static CacheSizes m_cacheSizes;",
     "CacheSizes m_cacheSizes;"},
    {"Eigen/src/Core/util/IndexedViewHelper.h", "> > lastp1(last+fix<1>());",
     "> > lastp1(last, {});"},
    {"Eigen/src/Core/util/IndexedViewHelper.h", "end  = Eigen::lastp1;", "end(Eigen::last, {});"},
    {"Eigen/src/Core/util/SymbolicIndex.h", "  AddExpr(const Arg0& arg0, const Arg1& arg1) :",
     "  constexpr AddExpr(const Arg0& arg0, const Arg1& arg1) :"},
    {"Eigen/src/Core/util/SymbolicIndex.h", "  SymbolExpr() {}", "  constexpr SymbolExpr() {}"},
    {"Eigen/src/Core/util/SymbolicIndex.h", "  ValueExpr() {}", "  constexpr ValueExpr() {}"},
    {"Eigen/src/Core/util/IndexedViewHelper.h", "{ all_t() {} }", "{ constexpr all_t() {} }"},
});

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
  for (const Patch& patch : patches) {
    if (path.ends_with(patch.path_end)) bytes = replace_all(bytes, patch.from, patch.to);
  }
  return bytes;
}

}  // namespace cukiln::detail
