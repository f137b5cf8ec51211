#include "worker/variant/machine_lines.hpp"

#include "image/image.hpp"
#include "support/elf.hpp"

namespace cukiln::detail {
namespace {

/// Of an instruction, from sm_70 on.
constexpr std::size_t instruction_bytes = 16;

unsigned opcode_at(std::string_view code, std::size_t at) {
  return read_at<std::uint16_t>(code, at) & 0x1ffU;
}

std::uint8_t take_byte(std::string_view& in) {
  return static_cast<std::uint8_t>(take_bytes(in, 1)[0]);
}

std::uint64_t take_leb128(std::string_view& in, bool is_signed = false) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 57; shift += 7) {
    const std::uint8_t byte = take_byte(in);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if ((byte & 0x80) == 0)
      return is_signed && (byte & 0x40) != 0 ? value | ~std::uint64_t{0} << (shift + 7) : value;
  }
  throw CorruptData("its table of lines has a number that is too long");
}

/// The line that starts at each address of one section.
using LineSequence = std::map<std::uint64_t, std::uint64_t>;

/// From a table in the form of DWARF 2.
std::vector<LineSequence> read_line_table(std::string_view in) {
  enum : std::uint8_t {
    extended,
    copy,
    advance_address,
    advance_line,
    add_constant = 8,
    add_fixed
  };
  const auto line_base = read_at<std::int8_t>(in, 12);
  const unsigned line_range = std::max(read_at<std::uint8_t>(in, 13), std::uint8_t{1});
  const unsigned first_special = read_at<std::uint8_t>(in, 14);
  const std::string_view header = take_bytes(in, std::uint64_t{10} + read_at<std::uint32_t>(in, 6));
  std::vector<LineSequence> all(1);
  for (std::uint64_t address = 0, line = 1; !in.empty();) {
    const unsigned code = take_byte(in);
    if (code >= first_special) {
      address += (code - first_special) / line_range;
      line += static_cast<std::uint64_t>(line_base +
                                         static_cast<int>((code - first_special) % line_range));
      all.back()[address] = line;
    } else if (code == extended) {
      if (take_bytes(in, take_leb128(in)) != "\x01") continue;
      address = 0;
      line = 1;
      all.emplace_back();
    } else if (code == copy) {
      all.back()[address] = line;
    } else if (code == advance_address || code == add_constant) {
      address += code == add_constant ? (255 - first_special) / line_range : take_leb128(in);
    } else if (code == advance_line) {
      line += take_leb128(in, true);
    } else if (code == add_fixed) {
      address += read_at<std::uint16_t>(take_bytes(in, 2), 0);
    } else {
      for (int left = read_at<std::uint8_t>(header, 14 + code); left > 0; --left) take_leb128(in);
    }
  }
  return all;
}

}  // namespace

std::map<std::uint64_t, MadeOfLine> machine_lines(
    std::string_view cubin, const std::map<std::uint64_t, std::string_view>& owners) {
  enum : unsigned {
    float_mul = 0x20,
    float_add = 0x21,
    float_fma = 0x23,
    double_mul = 0x28,
    double_add = 0x29,
    double_fma = 0x2b,
    half_fma = 0x31,
    half_mul = 0x32,
    other_half_fma = 0x35
  };
  const std::vector<ElfSection> sections = elf_sections(cubin);
  const auto table = std::ranges::find(sections, ".debug_line", &ElfSection::name);
  if (table == sections.end()) return {};
  std::map<std::uint64_t, MadeOfLine> made;
  for (const LineSequence& lines : read_line_table(table->bytes)) {
    const auto known =
        std::ranges::find_if(lines, [&](const auto& one) { return owners.contains(one.second); });
    if (known == lines.end()) continue;
    const std::string_view code = machine_code(cubin, owners.at(known->second));
    for (std::size_t at = 0; at < code.size(); at += instruction_bytes) {
      const auto next = lines.upper_bound(at);
      if (next == lines.begin()) continue;
      const unsigned opcode = opcode_at(code, at);
      MadeOfLine& its = made[std::prev(next)->second];
      const bool is_fused = opcode == float_fma || opcode == double_fma;
      its.opcodes.insert(opcode);
      its.fmas += is_fused ? 1 : 0;
      its.negated_firsts += is_fused ? read_at<std::uint8_t>(code, at + 9) & 1U : 0;
      its.sum |= opcode == float_add || opcode == double_add;
      its.product |= opcode == float_mul || opcode == double_mul || opcode == half_fma ||
                     opcode == half_mul || opcode == other_half_fma;
    }
  }
  return made;
}

std::size_t count_approximations(std::string_view cubin, std::string_view symbol) {
  enum : unsigned { to_integer = 0x105, special_function = 0x108, to_long_integer = 0x111 };
  const std::string_view code = machine_code(cubin, symbol);
  std::size_t count = 0;
  for (std::size_t at = 0; at < code.size(); at += instruction_bytes) {
    const unsigned opcode = opcode_at(code, at);
    count +=
        opcode == to_integer || opcode == special_function || opcode == to_long_integer ? 1 : 0;
  }
  return count;
}

}  // namespace cukiln::detail
