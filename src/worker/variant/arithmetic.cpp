#include "worker/variant/arithmetic.hpp"

#include "support/text.hpp"
#include "worker/variant/body.hpp"

#include <map>

namespace cukiln::detail {

const char* const arithmetic_prelude = R"(
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;
using s8 = signed char; using s16 = short; using s32 = int; using s64 = long long;
using b8 = u8; using b16 = u16; using b32 = u32; using b64 = u64;
#define f32(bits) __uint_as_float(bits)
#define f64(bits) __longlong_as_double(bits)
#define of_f32(value) __float_as_uint(value)
#define of_f64(value) (u64)__double_as_longlong(value)
#define pred(bits) ((bits) != 0)
)";

namespace {

/// $1 to $3 are the operands, in the instruction's type. $U is an unsigned type in which nothing
/// overflows, $W the type of twice the size, and $N the number of bits.
using Forms = std::map<std::string_view, std::string_view>;

const Forms integer_forms{
    {"add", "$U($1) + $U($2)"},
    {"sub", "$U($1) - $U($2)"},
    {"mul.lo", "$U($1) * $U($2)"},
    {"mad.lo", "$U($1) * $U($2) + $U($3)"},
    {"mul.hi", "$W($1) * $W($2) >> $N"},
    {"mul.wide", "$W($1) * $W($2)"},
    {"mad.wide", "u64($W($1) * $W($2)) + $3"},
    {"neg", "-$U($1)"},
    {"abs", "$1 < 0 ? -$U($1) : $U($1)"},
    {"min", "$1 < $2 ? $1 : $2"},
    {"max", "$1 > $2 ? $1 : $2"},
    {"and", "$1 & $2"},
    {"or", "$1 | $2"},
    {"xor", "$1 ^ $2"},
    {"not", "~$1"},
    {"div", "$1 / $2"},
    {"rem", "$1 % $2"},
    {"shl", "$U($1) << $2"},
    {"shr", "$1 >> $2"},
};

/// Those that IEEE 754 defines to the bit, but for which NaN they give.
const Forms floating_forms{
    {"add.rn", "$1 + $2"}, {"sub.rn", "$1 - $2"},         {"mul.rn", "$1 * $2"},
    {"div.rn", "$1 / $2"}, {"fma.rn", "fma($1, $2, $3)"}, {"neg", "-$1"},
};

const Forms predicate_forms{
    {"and", "$1 & $2"}, {"or", "$1 | $2"}, {"xor", "$1 != $2"}, {"not", "!$1"}};

const Forms comparisons{
    {"setp.eq", "$1 == $2"},
    {"setp.ne", "($1 < $2) | ($1 > $2)"},
    {"setp.lt", "$1 < $2"},
    {"setp.le", "$1 <= $2"},
    {"setp.gt", "$1 > $2"},
    {"setp.ge", "$1 >= $2"},
    {"setp.equ", "!($1 < $2) & !($1 > $2)"},
    {"setp.neu", "$1 != $2"},
    {"setp.ltu", "!($1 >= $2)"},
    {"setp.leu", "!($1 > $2)"},
    {"setp.gtu", "!($1 <= $2)"},
    {"setp.geu", "!($1 < $2)"},
    {"setp.nan", "($1 != $1) | ($2 != $2)"},
    {"setp.num", "($1 == $1) & ($2 == $2)"},
};

bool is_integer_type(std::string_view type) {
  return is_among(type, "b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64");
}
bool is_floating_type(std::string_view type) { return type == "f32" || type == "f64"; }

/// Of a `cvt` whose opcode has `words`.
std::string conversion_form(const std::vector<std::string_view>& words) {
  if (words.size() < 3) return {};
  const std::string_view to = words[words.size() - 2];
  const std::string_view from = words.back();
  const bool is_bare = words.size() == 3;
  if (is_bare && is_integer_type(to) && is_integer_type(from)) return fmt::format("{}($1)", to);
  const bool is_exact = is_bare && to == "f64" && from == "f32";
  const bool is_nearest = words.size() == 4 && words[1] == "rn" && is_floating_type(to) &&
                          (is_integer_type(from) || (from == "f64" && to == "f32"));
  return is_exact || is_nearest ? fmt::format("of_{}({}($1))", to, to == "f32" ? "float" : "double")
                                : "";
}

std::string form_of(const Statement& one) {
  const std::string_view type = one.type();
  const std::string_view name = one.opcode.substr(0, one.opcode.rfind('.'));
  const auto in = [&](const Forms& forms) {
    return forms.contains(name) ? std::string(forms.at(name)) : "";
  };
  if (one.is("cvt")) return conversion_form(split(one.opcode, '.'));
  if (type == "pred") return in(predicate_forms);
  if (is_integer_type(type) && name == "setp.ne") return "$1 != $2";
  if (one.is("setp")) return is_integer_type(type) || is_floating_type(type) ? in(comparisons) : "";
  if (is_floating_type(type) && floating_forms.contains(name))
    return fmt::format("of_{}({})", type, in(floating_forms));
  return is_integer_type(type) && !(bits_of(type) == 64 && one.has("hi wide")) ? in(integer_forms)
                                                                               : "";
}

}  // namespace

bool Arithmetic::waits_for_constant(const Statement& one) {
  return one.is("div rem shl shr") && one.operands.size() == 3 && is_integer_type(one.type());
}

std::string Arithmetic::of(const Statement& one) const {
  const std::string_view type = one.type();
  const unsigned size = bits_of(type);
  const bool copies =
      one.opcode == fmt::format("mov.{}", type) || one.opcode == fmt::format("selp.{}", type);
  std::string text = !copies ? form_of(one) : one.is("mov") ? "$1" : "$3 ? $1 : $2";
  if (text.empty() || size == 0 || size > 64) return {};
  if (waits_for_constant(one)) {
    // C++ leaves the others undefined.
    const auto value = constant(one.operands[2]);
    const std::uint64_t ones = ~std::uint64_t{0} >> (64 - size);
    if (!value || (one.is("shl shr") ? (*value & 0xffffffff) >= size
                                     : (*value & ones) == 0 || (*value & ones) == ones))
      return {};
  }
  for (std::size_t i = 1; i < one.operands.size(); ++i) {
    const std::string_view operand = one.operands[i];
    const std::string own = bits(operand);
    const bool is_floating_literal =
        operand.size() > 2 && operand[0] == '0' && contains("fFdD", operand.substr(1, 1));
    // ptxas would convert such a literal, and not take its bits.
    const bool is_converted = is_floating_literal
                                  ? operand.size() != 2 + size / 4
                                  : is_floating_type(type) && literal_value(operand);
    const std::string mark = fmt::format("${}", i);
    if (own.empty() || is_converted || !contains(text, mark)) return {};
    const bool is_as_it_is = (copies && type != "pred") || (i == 3 && one.has("wide"));
    text = replace_all(text, mark, fmt::format("{}({})", is_as_it_is ? "" : type, own));
  }
  text = replace_all(text, "$U", size == 64 ? "u64" : "u32");
  text = replace_all(text, "$W", fmt::format("{}{}", type[0], 2 * size));
  text = replace_all(text, "$N", std::to_string(size));
  return contains(text, "$") ? "" : text;
}

}  // namespace cukiln::detail
