#include "worker/variant/registers.hpp"

#include "image/ptx.hpp"
#include "support/text.hpp"
#include "worker/source/edits.hpp"
#include "worker/variant/body.hpp"

namespace cukiln::detail {
namespace {

struct KernelDirective {
  /// Empty if the kernel has no such directive.
  std::string_view text;
  /// The product of its numbers.
  unsigned long long value = 0;
};

KernelDirective directive_in(std::string_view head, std::string_view name) {
  const auto at = head.find(name);
  if (at == std::string_view::npos) return {};
  KernelDirective found{
      head.substr(at, head.find_first_not_of("0123456789, \t\r\n", at + name.size()) - at), 1};
  for (const std::string_view number : split(found.text.substr(name.size()), ','))
    found.value *= leading_number(trim(number));
  return found;
}

}  // namespace

std::string with_registers(std::string_view text, unsigned registers,
                           const std::vector<std::string>& flags) {
  constexpr unsigned long long multiprocessor_registers = 65536;
  constexpr unsigned long long warp = 32;
  constexpr unsigned long long unit = 8;
  if (contains(text, "setmaxnreg")) no_variant("it sets the number of its registers as it runs");
  const Ptx ptx(text);
  const PtxItem& kernel = only_kernel(ptx);
  const std::string_view head(kernel.text.begin(), kernel.body.begin());
  const KernelDirective own = directive_in(head, ".maxnreg");
  const KernelDirective threads = directive_in(head, ".maxntid");
  const KernelDirective blocks = directive_in(head, ".minnctapersm");

  unsigned long long limit = registers;
  if (own.value != 0) limit = std::min(limit, own.value);
  const unsigned long long warps =
      (std::max(threads.value, directive_in(head, ".reqntid").value) + warp - 1) / warp *
      std::max(blocks.value, 1ULL);
  if (warps != 0) limit = std::min(limit, multiprocessor_registers / warp / warps / unit * unit);
  for (const std::string& flag : flags) {
    if (flag.starts_with("--maxrregcount=") && !kernel.has_bounds)
      limit = std::min(limit, leading_number(flag.substr(flag.find('=') + 1)));
  }
  Edits edits(text);
  for (const KernelDirective& one : {own, threads, blocks}) {
    if (!one.text.empty()) edits.replace(one.text, "");
  }
  edits.insert_before(kernel.body, fmt::format("\n.maxnreg {}\n", std::max(limit, 1ULL)));
  return edits.apply();
}

}  // namespace cukiln::detail
