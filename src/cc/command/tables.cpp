#include "cc/command/tables.hpp"

#include "cc/device/fatbin.hpp"
#include "support/text.hpp"

namespace cukiln::detail {
namespace {

std::string included_bytes(const std::string& path, std::string_view bytes) {
  replace_file(path, {bytes}, 0644);
  return ".incbin " + assembly_string(path);
}

std::string_view source_name(const HostSymbol& one) {
  const std::string_view name =
      std::string_view(one.expression).substr(one.expression.find("&::") + 3);
  return name.substr(0, name.size() - (one.expression.starts_with('&') ? 0 : 1));
}

const std::string& device_symbol(const HostSymbol& one, const Artifact& build) {
  if (one.space != HostHalf::Space::managed) return build.instances.at(one.expression);
  const auto found = std::ranges::find(build.variables, source_name(one), &VariableRecord::name);
  if (found != build.variables.end()) return found->symbol;
  throw CompileError(
      fmt::format("no kernel uses the managed variable {}: make it a plain one", source_name(one)));
}

/// Its size on the device.
std::uint64_t checked_size(const HostSymbol& one, const Artifact& build) {
  const std::string& symbol = device_symbol(one, build);
  std::vector<std::uint64_t> sizes;
  for (const KernelRecord& kernel : build.kernels) {
    if (kernel.symbol != symbol) continue;
    for (const DeviceTypeInfo& param : kernel.params)
      sizes.push_back(param.front().kind == TypeKind::reference ? 8 : param.front().size);
  }
  for (const VariableRecord& variable : build.variables) {
    if (variable.symbol == symbol) sizes = {variable.size};
  }
  if (sizes != one.sizes && one.space != HostHalf::Space::managed) {
    throw CompileError(fmt::format(
        "{} {} ({}) bytes on the host, but ({}) for {}. A type must not depend on __CUDA_ARCH__",
        source_name(one), one.space ? "has" : "takes", join(one.sizes, ", "), join(sizes, ", "),
        build.arch));
  }
  return one.space ? sizes.front() : 0;
}

}  // namespace

std::string assembly_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    quoted += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return quoted + '"';
}

std::string unit_table(const std::string& id, const std::vector<HostSymbol>& symbols,
                       const std::vector<Artifact>& builds, const std::string& companion) {
  std::string names = fmt::format(".Lcukiln_companion: .asciz {}\n", assembly_string(companion));
  std::string rows;
  std::set<std::string_view> taken;
  for (const HostSymbol& one : symbols) {
    const std::string& symbol = device_symbol(one, builds.at(0));
    if (!taken.insert(symbol).second) {
      throw CompileError(
          fmt::format("two kernels or variables are both {}: rename one", source_name(one)));
    }
    std::uint64_t size = 0;
    for (const Artifact& build : builds) {
      size = checked_size(one, build);
      if (device_symbol(one, build) != symbol)
        throw CompileError(
            fmt::format("this NVRTC gives {} another symbol for each target: build for one target, "
                        "or use NVRTC 13",
                        source_name(one)));
    }
    names += fmt::format(".Lcukiln_name{}: .asciz {}\n", taken.size(), assembly_string(symbol));
    rows += fmt::format(".8byte {}, .Lcukiln_name{}, {}, {}\n", one.symbol, taken.size(), size,
                        one.space ? static_cast<int>(*one.space) : 0);
  }
  return fmt::format(R"(
.section .rodata
{1}.data
.balign 8
.Lcukiln_symbols:
{2}.globl __cukiln_unit_{0}
.hidden __cukiln_unit_{0}
__cukiln_unit_{0}:
.8byte __cukiln_device_link_{0}, .Lcukiln_symbols, {3}, .Lcukiln_companion
)",
                     id, names, rows, symbols.size());
}

std::string image_table(const ImageRecord& record, const std::string& stem) {
  std::string labels;
  std::string units;
  for (const UnitRecord& unit : record.units) {
    labels +=
        fmt::format(".globl {0}{1}\n.hidden {0}{1}\n{0}{1}:\n", "__cukiln_device_link_", unit.id);
    units +=
        fmt::format(".weak {0}{1}\n.hidden {0}{1}\n.8byte {0}{1}\n", "__cukiln_unit_", unit.id);
  }
  const std::string bytes = write_record(record);
  // The wrapper and the two sections are those of the toolkit's fatbinary_section.h.
  const std::string fatbin =
      record.builds.empty()
          ? ".set .Lcukiln_wrapper, 0"
          : fmt::format(R"(
.section .nv_fatbin,"a"
.balign 8
.Lcukiln_fatbin: {}
.section .nvFatBinSegment,"aw"
.balign 8
.Lcukiln_wrapper: .4byte 0x466243B1, 1
.8byte .Lcukiln_fatbin, 0)",
                        included_bytes(stem + ".fatbin", write_fatbin(record.builds)));
  return fmt::format(R"({}
.section .rodata
.Lcukiln_record: {}
.data
.balign 8
.Lcukiln_units:
{}{}.8byte .Lcukiln_wrapper, .Lcukiln_units, {}, .Lcukiln_record, {}, 0
)",
                     fatbin, included_bytes(stem + ".record", bytes), units, labels,
                     record.units.size(), bytes.size());
}

std::string relocatable_record(const ImageRecord& record, const std::string& stem) {
  return fmt::format(".section {},\"e\"\n{}\n", relocatable_section,
                     included_bytes(stem + ".record", write_record(record)));
}

}  // namespace cukiln::detail
