#include "worker/files/adapt.hpp"

#include <cukiln/error.hpp>

#include "support/text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

struct Patch {
  /// A pattern for the end of the path.
  std::string_view path_end;
  std::string_view from;
  std::string_view to;
};

constexpr std::string_view own_integers = "\n#  include <cstdint>\n#el";
constexpr std::string_view host_integers =
    "\n#endif\n#include \"/__cukiln__/include/cstdint\"\n#if 1\n#el";

constexpr std::string_view refusal_of_torch =
    "#error the tensors of PyTorch need a host compiler: put the kernels in a file that does not "
    "include this header, and give them plain pointers";

/// For a program with kernels of CUB or Thrust: the releases that the patches are known to suit,
/// and CCCL's own switches to read all of it, with no launches from the device.
constexpr std::string_view known_cccl = R"(
#ifdef __CUKILN_CCCL_KERNELS
#if (CCCL_VERSION < 3000000 || CCCL_VERSION >= 3006000) && !defined(CUKILN_ANY_CCCL)
#error cukiln-cc knows the algorithms of CCCL 3.0 to 3.5: put one of those on the include path, or try this one with -DCUKILN_ANY_CCCL
#endif
#undef CCCL_DISABLE_NVRTC_COMPATIBILITY_CHECK
#undef CCCL_DISABLE_CDP
#undef CUB_DISABLE_CDP
#define CCCL_DISABLE_NVRTC_COMPATIBILITY_CHECK
#define CCCL_DISABLE_CDP
#define CUB_DISABLE_CDP
#endif
#define CCCL_MAJOR_VERSION)";

constexpr auto patches = std::to_array<Patch>({
    // The toolkit has integers of its own for NVRTC, which are not the host's.
    {"cuda/std/cstdint", own_integers, host_integers},
    {"cuda/std/__cuda/cstdint_prelude.h", own_integers, host_integers},
    {"/cuda_*_helpers.h", "\ntypedef unsigned long long uint64_t;\ntypedef uint64_t   ",
     "\ntypedef unsigned __CK_LONG uint64_t;\ntypedef uint64_t   "},
    {"cuda/std/*ctime*", "using time_t = long long int;", "using time_t = __CK_LONG;"},
    {"cuda/std/*ctime*", "typedef long long int time_t;", "typedef __CK_LONG time_t;"},
    {"cuda/std/cfloat", "\n#  include <cfloat>\n",
     "\n#endif\n#include \"/__cukiln__/include/cfloat\"\n#if 0\n"},
    {"cuda/std/*climits*", " LONG_MAX  LLONG_MAX", " LONG_MAX 0x7fffffffffffffffL"},
    {"cuda/std/*climits*", " ULONG_MAX ULLONG_MAX", " ULONG_MAX 0xffffffffffffffffUL"},
    {"cuda/std/*climits*", " ULLONG_MAX 0xffffffffffffffffUL\n",
     " ULLONG_MAX 0xffffffffffffffffULL\n"},
    {"cuda/std/__cccl/version.h", "\n#define CCCL_MAJOR_VERSION", known_cccl},
    // NVRTC would ask whether one of Thrust's iterators can be copied, which leads back here.
    {"cuda/std/__iterator/iterator_traits.h", "&& __iterator_traits_detail::__cpp17_iterator<_Tp>;",
     "&& __iterator_traits_detail::__cpp17_iterator<conditional_t<__specifies_members<_Tp>, int*, "
     "_Tp>>;"},
    {"cuda/std/__iterator/iterator_traits.h",
     "&& __iterator_traits_detail::__cpp17_input_iterator<_Tp>;",
     "&& __iterator_traits_detail::__cpp17_input_iterator<conditional_t<__specifies_members<_Tp>, "
     "int*, _Tp>>;"},
    // NVRTC refuses even the declaration of a function that is for the host only.
    {"thrust/complex.h", "_CCCL_HOST operator", "_CCCL_HOST_DEVICE operator"},
    {"thrust/complex.h", "\n_CCCL_HOST std::", "\n_CCCL_HOST_DEVICE std::"},
    {"thrust/complex.h", "\n_CCCL_HOST ::std::", "\n_CCCL_HOST_DEVICE ::std::"},
    // CuTe has a TMA descriptor of its own for NVRTC, which is aligned otherwise than the host's.
    {"cute/arch/copy_sm90_desc.hpp", "#if !defined(__CUDACC_RTC__)\n#include <cuda.h>",
     "#if 1\n#include <cuda.h>"},
    {"cute/arch/copy_sm90_desc.hpp", " && !defined(__CUDACC_RTC__)\n  using TmaDescriptor",
     "\n  using TmaDescriptor"},
    // As it has for other compilers. The attribute would make each file that has Eigen be edited.
    {"Eigen/src/Core/util/ConfigureVectorization.h", "(n) __align__(n)", "(n) alignas(n)"},
    // These would take half a minute to fail.
    {"/torch/extension.h", "#pragma once", refusal_of_torch},
    {"/torch/all.h", "#pragma once", refusal_of_torch},
    {"/torch/types.h", "#pragma once", refusal_of_torch},
    {"/ATen/ATen.h", "#pragma once", refusal_of_torch},
    // It asks the processor, in a function that -default-device compiles for the GPU.
    {"Eigen/src/Core/util/Memory.h", "#if !defined(EIGEN_NO_CPUID)", "#if 0"},
    // Host-only statics. Under -default-device they become device variables, which cannot have
    // constructors that run.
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

/// g++ ends a line at a lone carriage return, and joins two where blanks follow the backslash.
void mend_line_ends(std::string& text) {
  for (auto at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((text[kept++] = text[at]) != '\\') continue;
    const auto end = text.find_first_not_of(" \t", at + 1);
    if (end < text.size() && (text[end] == '\n' || text[end] == '\r')) at = end - 1;
  }
  text.resize(kept);
}

}  // namespace

std::string as_text(const std::string& path, std::string bytes) {
  check_encoding(path, bytes);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  mend_line_ends(bytes);
  return bytes;
}

std::string with_patches(std::string_view name, std::string text) {
  const std::string path(name);
  for (const Patch& patch : patches) {
    if (::fnmatch(fmt::format("*{}", patch.path_end).c_str(), path.c_str(), 0) == 0)
      text = replace_all(text, patch.from, patch.to);
  }
  return text;
}

}  // namespace cukiln::detail
