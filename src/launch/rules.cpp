// Which arguments suit which parameters. include/cukiln/detail/passable.hpp has the same table.

#include "launch/plan.hpp"
#include "model/type_name.hpp"
#include "support/archive.hpp"
#include "support/text.hpp"

#include <optional>

namespace cukiln::detail {
namespace {

/// Empty where the two types say it all.
struct Refusal {
  std::string why{};
};
using Verdict = std::optional<Refusal>;

/// The demangled name of the value or innermost element.
std::string element_name(const HostType& type) {
  if (type.name) return type.name;
  std::string name = demangle(type.pointer->name()).value_or(type.pointer->name());
  if (name.ends_with('*')) return name.substr(0, name.size() - 1);
  const auto mark = name.rfind("(*)");  // a pointer to an array or function
  return mark == std::string::npos ? name : name.erase(mark, 3);
}

bool is_integer(Form form) {
  return form == Form::boolean || form == Form::signed_integer || form == Form::unsigned_integer;
}

/// The C interface spells all complex numbers as cuComplex.h does.
bool is_complex_twin(std::string_view spelled, const TypeLevel& device) {
  if (spelled != "float2" && spelled != "double2") return false;
  const std::string name = readable_type(device.name);
  const std::string ending = fmt::format("::complex<{}>", spelled.substr(0, spelled.size() - 1));
  return name.ends_with(ending) &&
         is_among(name.substr(0, name.size() - ending.size()), "std cuda::std thrust c10");
}

bool same_name(const HostType& host, const TypeLevel& device) {
  if (host.name && is_complex_twin(host.name, device)) return true;
  return canonical_name(element_name(host)) == canonical_name(device.name);
}

Verdict compare_layout(const HostType& host, const TypeLevel& device, bool with_alignment) {
  if (host.size != 0 && device.size != 0 && host.size != device.size) {
    return Refusal{fmt::format("{} bytes on the host, {} on the device", host.size, device.size)};
  }
  // It is aligned to 64 in CUDA 12's header and to 128 in CUDA 13's, and has the same bytes.
  if (with_alignment && device.name != "CUtensorMap_st" && host.align != 0 && device.align != 0 &&
      host.align != device.align) {
    return Refusal{
        fmt::format("aligned to {} on the host, {} on the device", host.align, device.align)};
  }
  return std::nullopt;
}

Verdict plan_value(const HostType& host, const TypeLevel& device) {
  if (host.form != Form::value) return Refusal{};
  if (auto refusal = compare_layout(host, device, true)) return refusal;
  return same_name(host, device) ? Verdict() : Refusal{};
}

Verdict plan_integer(const HostType& host, const TypeLevel& device, Step& step) {
  if (!is_integer(step.from)) {
    return Refusal{host.form == Form::floating ? "a floating value never becomes an integer" : ""};
  }
  step.to_signed = device.kind == TypeKind::signed_integer;
  const bool same =
      host.size == device.size && step.to_signed == (step.from == Form::signed_integer);
  step.op = same ? Step::Op::copy : Step::Op::integer;
  if (!same && host.size == 8 && device.size <= 8) {
    const std::uint64_t largest =
        ~std::uint64_t{0} >> (64 - 8 * device.size + (step.to_signed ? 1 : 0));
    const bool from_signed = step.from == Form::signed_integer;
    step.op = Step::Op::narrow_64;
    step.lowest = from_signed && step.to_signed ? ~largest : 0;
    step.span = std::min(largest, ~std::uint64_t{0} >> (from_signed ? 1 : 0)) - step.lowest;
  }
  return std::nullopt;
}

Verdict plan_floating(const HostType& host, const TypeLevel& device, Step& step) {
  const bool floating = host.form == Form::floating &&
                        (host.size <= sizeof(double) || *host.pointer == typeid(long double*));
  if (!floating && (!is_integer(step.from) || host.form == Form::boolean)) return Refusal{};
  step.from_bfloat = host.pointer && std::string_view(host.pointer->name()) == "PDF16b";
  step.op = floating && host.size == device.size ? Step::Op::copy : Step::Op::to_floating;
  if (floating && host.size == sizeof(double) && device.size == sizeof(float))
    step.op = Step::Op::double_to_float;
  return std::nullopt;
}

Verdict plan_elements(const HostType& host, const DeviceTypeInfo& param, Step& step) {
  const TypeKind outer = param.front().kind;
  step.op = host.form == Form::vector ? Step::Op::vector : Step::Op::slot;
  if (host.form == Form::null) return outer == TypeKind::pointer ? Verdict() : Refusal{};
  if (host.may_be_null && outer == TypeKind::pointer) {
    step.op = Step::Op::null;
    return std::nullopt;
  }
  if (host.depth == 0) {
    if (outer == TypeKind::reference) return Refusal{"a reference needs device memory"};
    return Refusal{is_integer(host.form) && outer == TypeKind::pointer
                       ? "for a CUdeviceptr, write cukiln::device_ptr<T>(p)"
                       : ""};
  }
  if (outer == TypeKind::view && host.form == Form::pointer) return Refusal{"a View needs a size"};

  step.layout.by_reference = host.form == Form::vector && outer == TypeKind::reference &&
                             param.at(1).kind == TypeKind::view;
  step.needs_element = outer == TypeKind::reference && !step.layout.by_reference;
  const std::size_t first = step.layout.by_reference ? 1 : 0;
  if (first + host.depth >= param.size() || host.depth > 32) return Refusal{};
  for (unsigned depth = 0; depth < host.depth; ++depth) {
    if (param[first + depth].kind == TypeKind::view) step.layout.views |= 1U << depth;
  }
  const TypeLevel& element = param[first + host.depth];
  step.writes = !element.is_const;
  if (element.name != "void") {
    if (!same_name(host, element)) return Refusal{};
    if (auto refusal = compare_layout(host, element, false)) return refusal;
  }
  if (host.read_only && step.writes) return Refusal{"the kernel may write to what is read-only"};
  return std::nullopt;
}

/// With no type to go by, nothing is converted.
Verdict plan_unknown(const HostType& host, const TypeLevel& device, Step& step) {
  const bool indirect = host.depth != 0 || host.form == Form::null;
  if (host.depth > 1 || (host.form == Form::floating && device.kind == TypeKind::unknown_bits))
    return Refusal{};
  if (indirect) step.op = host.form == Form::vector ? Step::Op::vector : Step::Op::slot;
  step.writes = !host.read_only;
  const std::size_t size = indirect ? sizeof(void*) : host.size;
  if (size == device.size) return std::nullopt;
  return Refusal{
      fmt::format("the argument has {}, and the image gives no type to convert to", size)};
}

Verdict plan_step(const HostType& host, const DeviceTypeInfo& param, Step& step) {
  const TypeLevel& device = param.front();
  step.from = host.promoted == Form::value ? host.form : host.promoted;
  step.from_size = static_cast<std::uint8_t>(host.size);
  step.to_size = static_cast<std::uint8_t>(device.size);
  switch (device.kind) {
    case TypeKind::boolean: return host.form == Form::boolean ? Verdict() : Refusal{};
    case TypeKind::signed_integer:
    case TypeKind::unsigned_integer: return plan_integer(host, device, step);
    case TypeKind::floating: return plan_floating(host, device, step);
    case TypeKind::pointer:
    case TypeKind::reference:
    case TypeKind::view: return plan_elements(host, param, step);
    case TypeKind::value:
      if (host.form != Form::null || device.name != "decltype(nullptr)")
        return plan_value(host, device);
      step.op = Step::Op::slot;
      return std::nullopt;
    default: return plan_unknown(host, device, step);
  }
}

}  // namespace

bool same_type(const HostType& host, const TypeLevel& device) {
  return same_name(host, device) && !compare_layout(host, device, false);
}

std::string host_type_text(const HostType& type) {
  std::string text = element_name(type);
  if (type.form == Form::null) return "nullptr";
  if (type.form == Form::pointer || type.form == Form::view) {
    if (type.read_only) text += " const";
    return readable_type(type.form == Form::view ? "View<" + text + '>' : text + '*');
  }
  for (unsigned depth = 0; depth < type.depth; ++depth) {
    text = fmt::format("{}<{}>", type.form == Form::buffer ? "Buffer" : "Vector", text);
  }
  return (type.read_only ? "const " : "") + readable_type(text);
}

std::string argument_label(const KernelRecord& kernel, std::size_t index) {
  const bool named = index < kernel.param_names.size() && !kernel.param_names[index].empty();
  return fmt::format("argument {}{}", index + 1,
                     named ? " (" + kernel.param_names[index] + ')' : "");
}

void refuse_launch(const KernelRecord& kernel, const std::vector<std::string>& complaints) {
  throw ArgumentError(
      fmt::format("cannot launch {}:\n  {}", signature_text(kernel), join(complaints, "\n  ")));
}

Plan make_plan(const KernelRecord& kernel, const HostType* const* types) {
  std::size_t count = 0;
  while (types[count]) ++count;
  const std::size_t wanted = kernel.params.size();
  std::vector<std::string> complaints;
  if (count != wanted) {
    complaints.push_back(
        fmt::format("it takes {} argument{}, and got {}", wanted, wanted == 1 ? "" : "s", count));
  }
  Plan plan;
  for (std::size_t i = 0; i < wanted; ++i) {
    const std::string expected = parameter_text(kernel.params[i].front());
    if (i >= count) {
      complaints.push_back(
          fmt::format("{} is missing: the kernel takes {}", argument_label(kernel, i), expected));
    } else if (const auto refusal =
                   plan_step(*types[i], kernel.params[i], plan.steps.emplace_back())) {
      complaints.push_back(fmt::format("{} is {}, but the kernel takes {}{}{}",
                                       argument_label(kernel, i), host_type_text(*types[i]),
                                       expected, refusal->why.empty() ? "" : ": ", refusal->why));
    } else if (plan.steps.back().op == Step::Op::vector) {
      plan.has_vectors = true;
    }
  }
  if (!complaints.empty()) refuse_launch(kernel, complaints);
  for (std::size_t i = 0; i < count; ++i) {
    if (types[i]->is_baked) plan.baked.push_back(i);
    if (plan.steps[i].op == Step::Op::slot &&
        (types[i]->form == Form::pointer || types[i]->form == Form::view))
      plan.raw_pointers.push_back(i);
    const std::size_t depth = types[i]->depth + (plan.steps[i].layout.by_reference ? 1U : 0U);
    if (depth >= kernel.params[i].size() ||
        !MemberCheck::applies(*types[i], kernel.params[i][depth]))
      continue;
    if (!plan.members) plan.members = std::make_shared<MemberCheck>();
    plan.members->add(argument_label(kernel, i), *types[i], kernel.params[i][depth]);
  }
  if (!plan.raw_pointers.empty()) plan.reached = std::make_shared<ReachedAddresses>();
  if (!plan.baked.empty()) plan.baked_id = hash_of(plan.baked).low | 1;
  return plan;
}

}  // namespace cukiln::detail
