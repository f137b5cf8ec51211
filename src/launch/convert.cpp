#include "driver/context.hpp"
#include "driver/memory.hpp"
#include "launch/plan.hpp"
#include "model/type_name.hpp"
#include "support/text.hpp"

#include <bit>
#include <cmath>
#include <cstring>

namespace cukiln::detail {
namespace {

template <class T>
T load(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

/// Any integer of either sign, up to 128 bits.
struct WideInteger {
  Uint128 bits;
  bool negative;
};

template <class Signed, class Unsigned>
WideInteger widen(const void* address, bool is_signed) {
  if (!is_signed) return {load<Unsigned>(address), false};
  const Int128 value = load<Signed>(address);  // NOLINT(bugprone-signed-char-misuse)
  return {static_cast<Uint128>(value), value < 0};
}

WideInteger load_integer(const Step& step, const void* address) {
  const bool is_signed = step.from == Form::signed_integer;
  switch (step.from_size) {
    case 1: return widen<std::int8_t, std::uint8_t>(address, is_signed);
    case 2: return widen<std::int16_t, std::uint16_t>(address, is_signed);
    case 4: return widen<std::int32_t, std::uint32_t>(address, is_signed);
    case 8: return widen<std::int64_t, std::uint64_t>(address, is_signed);
    default: return widen<Int128, Uint128>(address, is_signed);
  }
}

bool fits(const WideInteger& value, const Step& step) {
  const Uint128 largest = ~Uint128{0} >> (128 - 8 * step.to_size + (step.to_signed ? 1 : 0));
  return value.negative ? step.to_signed && ~value.bits <= largest : value.bits <= largest;
}

/// By hand, as the compiler of this library may lack both types.
float load_16_bits(const Step& step, const void* address) {
  const std::uint32_t bits = load<std::uint16_t>(address);
  if (step.from_bfloat) return std::bit_cast<float>(bits << 16);
  const std::uint32_t exponent = bits >> 10 & 31;
  const std::uint32_t fraction = bits & 1023;
  const float size =
      exponent == 0
          ? std::ldexp(static_cast<float>(fraction), -24)
          : std::bit_cast<float>((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
  return bits >> 15 != 0 ? -size : size;
}

/// In one step, as going through a wider type could round twice.
template <class To>
void store_floating(const Step& step, Slot& slot) {
  To result;
  if (step.from != Form::floating) {
    const WideInteger value = load_integer(step, slot.address);
    result = value.negative ? static_cast<To>(static_cast<Int128>(value.bits))
                            : static_cast<To>(value.bits);
  } else if (step.from_size == 2) {
    result = load_16_bits(step, slot.address);
  } else if (step.from_size == sizeof(float)) {
    result = static_cast<To>(load<float>(slot.address));
  } else if (step.from_size == sizeof(double)) {
    result = static_cast<To>(load<double>(slot.address));
  } else {
    result = static_cast<To>(load<long double>(slot.address));
  }
  std::memcpy(&slot, &result, sizeof result);
}

[[gnu::cold]] void complain(const KernelRecord& kernel, std::size_t index, const WideInteger& value,
                            std::vector<std::string>& complaints) {
  complaints.push_back(fmt::format("{} is {}{}, which does not fit the kernel's {}",
                                   argument_label(kernel, index), value.negative ? "-" : "",
                                   value.negative ? ~value.bits + 1 : value.bits,
                                   parameter_text(kernel.params[index].front())));
}

[[gnu::cold]] void complain_of_null(const KernelRecord& kernel, std::size_t index,
                                    std::vector<std::string>& complaints) {
  complaints.push_back(argument_label(kernel, index) +
                       " is null or empty, but the kernel takes a reference");
}

/// Converts from argument `first` on, in every way that there is, and gathers all that is wrong.
[[gnu::noinline]] void convert_rest(const KernelRecord& kernel, const Plan& plan, Slot* slots,
                                    void** params, std::size_t first) {
  static_assert(sizeof(Slot) == sizeof(Uint128) && sizeof(Slot) == sizeof(View<int>));
  std::vector<std::string> complaints;
  for (std::size_t i = first; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    Slot& slot = slots[i];
    params[i] = &slot;
    if (step.op == Step::Op::copy) {
      params[i] = const_cast<void*>(slot.address);
    } else if (step.op == Step::Op::integer || step.op == Step::Op::narrow_64) {
      const WideInteger value = load_integer(step, slot.address);
      if (!fits(value, step)) complain(kernel, i, value, complaints);
      std::memcpy(&slot, &value.bits, sizeof slot);  // little-endian, so any width starts here
    } else if (step.op == Step::Op::to_floating || step.op == Step::Op::double_to_float) {
      step.to_size == sizeof(float) ? store_floating<float>(step, slot)
                                    : store_floating<double>(step, slot);
    } else if (step.op == Step::Op::null) {
      if (load<long>(slot.address) != 0) {
        complaints.push_back(
            fmt::format("{} is long, but the kernel takes {}: for a CUdeviceptr, write "
                        "cukiln::device_ptr<T>(p)",
                        argument_label(kernel, i), parameter_text(kernel.params[i].front())));
      }
      slot = {};
    } else if (step.needs_element) {
      const auto* mirror =
          step.op == Step::Op::vector ? static_cast<const Mirror*>(slot.address) : nullptr;
      if (!slot.address || (mirror && mirror->size() == 0)) complain_of_null(kernel, i, complaints);
    }
  }
  if (!complaints.empty()) refuse_launch(kernel, complaints);
}

}  // namespace

void convert(const KernelRecord& kernel, const Plan& plan, Slot* slots, void** params) {
  const Step* const steps = plan.steps.data();
  for (std::size_t i = 0, count = plan.steps.size(); i < count; ++i) {
    const Step& step = steps[i];
    Slot& slot = slots[i];
    if ((step.op == Step::Op::slot || step.op == Step::Op::vector) && !step.needs_element) {
      params[i] = &slot;
    } else if (step.op == Step::Op::copy ||
               (step.op == Step::Op::narrow_64 &&
                load<std::uint64_t>(slot.address) - step.lowest <= step.span)) {
      params[i] = const_cast<void*>(slot.address);
    } else if (step.op == Step::Op::double_to_float) {
      const auto value = static_cast<float>(load<double>(slot.address));
      params[i] = std::memcpy(&slot, &value, sizeof value);
    } else {
      return convert_rest(kernel, plan, slots, params, i);
    }
  }
}

bool convert_constant(const Constant& constant, const HostType& type, void* value) {
  const Step step{.from = constant.kind == TypeKind::floating         ? Form::floating
                          : constant.kind == TypeKind::signed_integer ? Form::signed_integer
                                                                      : Form::unsigned_integer,
                  .from_size = sizeof constant.bits,
                  .to_size = static_cast<std::uint8_t>(type.size),
                  .to_signed = type.form == Form::signed_integer};
  Slot slot{&constant.bits, 0};
  if (type.form == Form::floating) {
    if (type.size < sizeof(float)) return false;
    type.size == sizeof(float) ? store_floating<float>(step, slot)
                               : store_floating<double>(step, slot);
  } else if (step.from == Form::floating || !fits(load_integer(step, slot.address), step) ||
             (type.form == Form::boolean && constant.bits > 1)) {
    return false;
  }
  std::memcpy(value, type.form == Form::floating ? static_cast<const void*>(&slot) : &constant.bits,
              type.size);
  return true;
}

void check_pointers(const KernelRecord& kernel, const Plan& plan, const Slot* slots) {
  const std::uint64_t context = current_context();
  std::vector<std::string> complaints;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    if (plan.steps[i].op != Step::Op::slot || !slots[i].address) continue;
    const bool is_function =
        kernel.params[i].size() == 2 && kernel.params[i][1].name.ends_with(')');
    const PointerReach reach = is_function ? PointerReach::lasting : reach_of(slots[i].address);
    if (reach == PointerReach::lasting && plan.reached)
      plan.reached->add(slots[i].address, context);
    if (reach == PointerReach::none) {
      complaints.push_back(
          fmt::format("{} points to {}, which this context cannot reach: host memory must go in a "
                      "cukiln::Vector or Buffer",
                      argument_label(kernel, i), slots[i].address));
    }
  }
  if (!complaints.empty()) refuse_launch(kernel, complaints);
}

void check_members(const KernelRecord& kernel, const Plan& plan, const Artifact& code,
                   const TypeMemory& memory) {
  if (!plan.members || plan.members->has_passed(code)) return;
  if (const auto complaints = plan.members->check(code, memory); !complaints.empty())
    refuse_launch(kernel, complaints);
}

}  // namespace cukiln::detail
