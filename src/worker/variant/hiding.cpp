#include "worker/variant/hiding.hpp"

#include "support/text.hpp"

namespace cukiln::detail {

unsigned register_size(const Body& body, const Statement& use, std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  unsigned bits = 0;
  for (const Statement* one = body.code().data(); one != &use; ++one) {
    if (!one->opcode.starts_with(".reg") || !contains(one->text, stem)) continue;
    const auto names = names_in(one->text);
    if (std::ranges::count(names, name) == 0 && !(contains(one->text, "<") && names.back() == stem))
      continue;
    bits = bits_of(split(names.at(contains(names[0], ".") ? 0 : 1), '.').back());
  }
  return bits;
}

/// No bit of the result may be known, or ptxas could still compute an instruction that reads only
/// some.
std::string hiding(std::string_view name, unsigned bits) {
  return fmt::format(
      "{{.reg .b32 %ck_size; .reg .b{0} %ck_zero; mov.u32 %ck_size, %dynamic_smem_size; "
      "shr.s32 %ck_size, %ck_size, 31; cvt.s{0}.s32 %ck_zero, %ck_size; xor.b{0} {1}, {1}, "
      "%ck_zero;}}\n",
      bits, name);
}

void hide_operand(const Statement& one, std::string_view operand, unsigned bits,
                  std::string_view stem, Edits& edits) {
  const std::string name = fmt::format("{}{}", stem, edits.count());
  edits.insert_before(one.text, fmt::format(".reg .b{0} {1}; mov.b{0} {1}, {2};\n{3}", bits, name,
                                            operand, hiding(name, bits)));
  edits.replace(operand, name);
}

}  // namespace cukiln::detail
