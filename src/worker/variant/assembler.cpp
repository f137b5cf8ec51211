#include "worker/variant/assembler.hpp"

#include "support/text.hpp"
#include "worker/variant/body.hpp"

namespace cukiln::detail {

std::string escaped_for_cpp(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    escaped +=
        is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return escaped;
}

Assembler::Assembler(const Nvrtc& nvrtc, std::string target, const std::vector<std::string>& flags)
    : nvrtc_(nvrtc), target_(std::move(target)), flags_{"--gpu-architecture=" + target_} {
  for (const std::string& flag : flags) {
    if (is_among(flag.substr(0, flag.find('=')),
                 "--maxrregcount --ptxas-options --fmad -Ofc --Ofast-compile "
                 "--device-stack-protector -device-stack-protector"))
      flags_.push_back(flag);
  }
}

std::string Assembler::assemble(std::string_view ptx, bool relocatable) const {
  // NVRTC takes no PTX, but it copies an asm statement unread. This one closes its kernel, has the
  // module, and opens a function for the kernel's own closing brace.
  constexpr std::string_view end_of_head = ".address_size 64";
  ptx.remove_prefix(ptx.find(end_of_head) + end_of_head.size());
  std::vector<std::string> flags = flags_;
  if (relocatable) flags.emplace_back("--relocatable-device-code=true");
  const NvrtcOutput output = nvrtc_.compile(
      "cukiln_variant.cu",
      fmt::format(
          R"(extern "C" __global__ void __cukiln_start() {{ asm volatile("}}{}\n.func __cukiln_end() {{"); }})",
          escaped_for_cpp(ptx)),
      flags, {});
  if (!output.ok) no_variant(fmt::format("its PTX does not assemble: {}", trim(output.log)));
  return output.cubin;
}

std::string Assembler::optimise(const std::string& source) const {
  const NvrtcOutput output =
      nvrtc_.compile("cukiln_variant.cu", source,
                     {"--gpu-architecture=" + replace_all(target_, "sm_", "compute_"),
                      "--fmad=false", "--std=c++17", "--disable-warnings"},
                     {});
  if (!output.ok)
    no_variant(fmt::format("its PTX cannot be optimised again: {}", trim(output.log)));
  return output.ptx;
}

}  // namespace cukiln::detail
