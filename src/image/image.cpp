#include "image/image.hpp"

#include "image/memory_use.hpp"
#include "model/type_name.hpp"
#include "support/elf.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

KernelRecord kernel_named(std::string_view symbol, const std::vector<TypeLevel>& params) {
  KernelRecord kernel{.symbol = std::string(symbol)};
  kernel.name = readable_type(parse_symbol(kernel.symbol).name);
  for (const TypeLevel& param : params) kernel.params.push_back({param});
  return kernel;
}

/// Strings, virtual tables, guards, and the tables of its maths functions.
bool is_made_by_compiler(std::string_view symbol) {
  static constexpr auto starts = std::to_array<std::string_view>(
      {"$", ".", "_ZT", "_ZG", "__cudart_", "__const_$", "__const.", "__nv_", "__unnamed_"});
  return std::ranges::any_of(starts, [&](auto start) { return symbol.starts_with(start); }) ||
         (symbol.size() > 3 && symbol.starts_with("__T") && is_digit(symbol[3]));
}

void add_variable(Artifact& artifact, std::string_view symbol, std::uint64_t size) {
  if (is_made_by_compiler(symbol)) return;
  const std::string own(symbol);
  artifact.variables.push_back({.name = parse_symbol(own).name, .symbol = own, .size = size});
}

/// Reads a kernel's ".nv.info" section: records of a format byte, an attribute byte and 16 bits,
/// which in one format give the length of a value that follows.
void for_each_record(std::string_view info, auto visit) {
  constexpr char has_length = 0x04;
  while (!info.empty()) {
    const std::string_view head = take_bytes(info, 4);
    visit(head[1], take_bytes(info, head[0] == has_length ? read_at<std::uint16_t>(head, 2) : 0));
  }
}

std::vector<TypeLevel> cubin_params(std::string_view info) {
  constexpr char param_info = 0x17;
  constexpr char large_param_info = 0x45;
  std::vector<TypeLevel> params;
  for_each_record(info, [&](char attribute, std::string_view value) {
    if (attribute != param_info && attribute != large_param_info) return;
    const std::size_t ordinal = read_at<std::uint16_t>(value, 4);
    const auto packed = read_at<std::uint32_t>(value, 8);
    params.resize(std::max(params.size(), ordinal + 1));
    params[ordinal].size = attribute == param_info ? packed >> 18 : packed & 0xffff;
  });
  return params;
}

RequiredShape ptx_shape(std::string_view text, std::string_view symbol) {
  RequiredShape shape;
  if (!contains(text, ".reqntid")) return shape;
  const Ptx ptx(text);
  for (const PtxItem& item : ptx.items()) {
    if (item.name != symbol || item.body.empty()) continue;
    const std::string_view head(item.text.begin(), item.body.begin());
    shape.grid_counts_clusters = contains(head, ".blocksareclusters");
    const auto at = head.find(".reqntid");
    if (at == std::string_view::npos) continue;
    const std::string_view rest = head.substr(at + std::size(".reqntid"));
    const auto sizes = split(rest.substr(0, rest.find('.')), ',');
    for (std::size_t i = 0; i < shape.block.size(); ++i)
      shape.block.at(i) =
          i < sizes.size() ? static_cast<unsigned>(leading_number(trim(sizes[i]))) : 1;
  }
  return shape;
}

/// A demangled type with what it points to. Sizes are known of built-in types only.
DeviceTypeInfo levels_of(std::string_view name) {
  DeviceTypeInfo levels{classify_type(name)};
  while (true) {
    const std::string outer = levels.back().name;
    const TypeKind kind = levels.back().kind;
    if (kind == TypeKind::view) {
      levels.push_back(classify_type(trim(bracketed_tail(outer))));
    } else if (kind == TypeKind::pointer || kind == TypeKind::reference) {
      levels.push_back(classify_type(outer.substr(0, outer.size() - 1)));
    } else {
      return levels;
    }
  }
}

/// Calls `visit` with each symbol that the cubin defines, and its name.
void for_each_defined(const std::vector<ElfSection>& sections, auto visit) {
  const auto table = std::ranges::find(sections, ".symtab", &ElfSection::name);
  if (table == sections.end() || table->header.sh_link >= sections.size()) {
    throw CorruptData("it has no symbols");
  }
  for (std::size_t at = 0; at < table->bytes.size(); at += sizeof(Elf64_Sym)) {
    const auto symbol = read_at<Elf64_Sym>(table->bytes, at);
    if (symbol.st_shndx != SHN_UNDEF)
      visit(symbol, elf_string(sections[table->header.sh_link].bytes, symbol.st_name));
  }
}

}  // namespace

RequiredShape required_shape(std::string_view image, std::string_view symbol) {
  if (!is_elf(image))
    return image.find('\0') != std::string_view::npos ? RequiredShape() : ptx_shape(image, symbol);
  constexpr char required_threads = 0x10;
  constexpr char blocks_are_clusters = 0x5b;
  RequiredShape shape;
  for (const ElfSection& section : elf_sections(image)) {
    if (!section.name.starts_with(".nv.info.") || section.name.substr(9) != symbol) continue;
    for_each_record(section.bytes, [&](char attribute, std::string_view value) {
      if (attribute == required_threads) shape.block = read_at<std::array<unsigned, 3>>(value, 0);
      if (attribute == blocks_are_clusters) shape.grid_counts_clusters = true;
    });
  }
  return shape;
}

std::string_view machine_code(std::string_view cubin, std::string_view symbol) {
  const std::vector<ElfSection> sections = elf_sections(cubin);
  const auto code = std::ranges::find(sections, fmt::format(".text.{}", symbol), &ElfSection::name);
  return code == sections.end() ? std::string_view() : code->bytes;
}

void add_mangled_types(KernelRecord& kernel) {
  const auto types = parse_symbol(kernel.symbol).params;
  if (!types || types->size() != kernel.params.size()) return;
  for (std::size_t i = 0; i < types->size(); ++i) {
    // A template's symbol may leave a type as a member of another, or as an expression.
    const std::string& name = (*types)[i];
    if (contains(name, ">::") || contains(name, "(") ||
        (kernel.name.ends_with('>') && contains(replace_all(name, "cukiln::", ""), "::"))) {
      continue;
    }
    const std::uint64_t size = kernel.params[i].front().size;
    kernel.params[i] = levels_of(name);
    kernel.params[i].front().size = size;
  }
}

Artifact outline_ptx(const Ptx& ptx) {
  Artifact artifact{.arch = replace_all(ptx.target(), "sm_", "compute_")};
  for (const PtxItem& item : ptx.items()) {
    if (item.kind == PtxItem::Kind::variable && !item.external) {
      add_variable(artifact, item.name, item.size);
    }
  }
  std::vector<std::size_t> code;
  for (std::size_t i = 0; i < ptx.items().size(); ++i) {
    if (ptx.items()[i].kind != PtxItem::Kind::variable) code.push_back(i);
  }
  std::set<std::string_view> used;
  for (const std::size_t i : ptx.reachable(code)) used.insert(ptx.items()[i].name);
  for (VariableRecord& variable : artifact.variables)
    variable.used = used.contains(variable.symbol);

  std::set<std::string_view> variables;
  for (const VariableRecord& variable : artifact.variables) variables.insert(variable.symbol);

  for (std::size_t i = 0; i < ptx.items().size(); ++i) {
    const PtxItem& item = ptx.items()[i];
    if (item.kind != PtxItem::Kind::entry || item.external || item.body.empty()) continue;
    KernelRecord& kernel = artifact.kernels.emplace_back(kernel_named(item.name, item.params));
    const std::set<std::size_t> all = ptx.reachable({i});
    note_memory_use(ptx, item, all, kernel);
    for (const std::size_t reached : all) {
      const std::string_view name = ptx.items()[reached].name;
      if (variables.contains(name)) kernel.variables.emplace_back(name);
    }
  }
  return artifact;
}

Artifact outline_cubin(std::string_view cubin) {
  constexpr unsigned machine_cuda = 190;
  constexpr unsigned char is_entry = 0x10;
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  if (header.e_machine != machine_cuda) throw CorruptData("it is not for a CUDA device");
  // Version 8 of the layout moved the target's number up a byte.
  const unsigned shift = header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  Artifact artifact{.arch = fmt::format("sm_{}", (header.e_flags >> shift) & 0xff)};

  const std::vector<ElfSection> sections = elf_sections(cubin);
  for_each_defined(sections, [&](const Elf64_Sym& symbol, std::string_view name) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) add_variable(artifact, name, symbol.st_size);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || (symbol.st_other & is_entry) == 0) return;
    const auto info =
        std::ranges::find(sections, ".nv.info." + std::string(name), &ElfSection::name);
    if (info == sections.end()) throw CorruptData("a kernel in it has no description");
    artifact.kernels.push_back(kernel_named(name, cubin_params(info->bytes)));
  });
  return artifact;
}

std::map<std::string, bool> cubin_definitions(std::string_view cubin) {
  std::map<std::string, bool> defined;
  for_each_defined(elf_sections(cubin), [&](const Elf64_Sym& symbol, std::string_view name) {
    const unsigned binding = ELF64_ST_BIND(symbol.st_info);
    // A common variable looks like any other here, so the linker is left to judge variables.
    if (binding != STB_LOCAL)
      defined.emplace(name, binding == STB_GLOBAL && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC);
  });
  return defined;
}

Artifact read_image(const std::string& path, std::string bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  if (!is_elf(bytes) && bytes.ends_with('\0')) bytes.pop_back();  // as nvrtcGetPTX leaves it
  try {
    Artifact artifact = is_elf(bytes) ? outline_cubin(bytes) : outline_ptx(Ptx(bytes));
    for (KernelRecord& kernel : artifact.kernels) add_mangled_types(kernel);
    artifact.image = std::move(bytes);
    return artifact;
  } catch (const CorruptData& error) {
    throw CompileError(fmt::format("{} is not a whole cubin or PTX file: {}", path, error.what()));
  }
}

}  // namespace cukiln::detail
