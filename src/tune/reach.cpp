#include "tune/reach.hpp"

#include <cukiln/buffer.hpp>

#include "driver/context.hpp"
#include "driver/memory.hpp"
#include "launch/device_copy.hpp"
#include "support/text.hpp"

#include <cstring>

namespace cukiln::detail::tuning {
namespace {

/// Of an array whose type shows no pointers. If it holds addresses, it shows them soon.
constexpr std::size_t most_scanned = std::size_t{1} << 20;

bool is_device_address(std::uint64_t word) {
  if (word >> 32 == 0 || word >> 57 != 0) return false;
  DeviceAddress on_device = 0;
  unsigned type = 0;
  std::array attributes{cu::pointer_on_device, cu::pointer_memory_type};
  std::array<void*, 2> answers{&on_device, &type};
  return driver().pointer_attributes(2, attributes.data(), answers.data(), word) == 0 &&
         (on_device != 0 || type != 0);
}

/// Gives its leaves on the device.
void* upload_vector(Mirror* mirror, bool writes, const std::string& label, StreamView stream) {
  const std::uint64_t context = current_context();
  const char* obstacle = mirror ? mirror->device->obstacle(context, writes) : "was moved from";
  if (obstacle) throw ArgumentError(fmt::format("{} is a Vector that {}", label, obstacle));
  const Step step{.op = Step::Op::vector, .writes = writes};
  mirror->device->before_launch(step, stream.native(), context);
  mirror->device->after_launch(step, stream.native(), context);
  return const_cast<void*>(mirror->device->ready_slot().address);
}

/// Of a raw pointer, that is its first element.
Region region_of(std::string label, const HostType& type, const Slot& slot, bool writes,
                 StreamView stream) {
  Region region{std::move(label), const_cast<void*>(slot.address),
                type.form == Form::pointer ? (slot.address ? 1 : 0) : slot.count,
                elements_of(type)};
  if (type.form != Form::vector) return region;
  region.mirror = static_cast<Mirror*>(region.address);
  region.address = upload_vector(region.mirror, writes, region.label, stream);
  region.count = region.mirror->leaf_count();
  return region;
}

/// Looks for addresses that lead out of the known regions.
class Scanner {
public:
  Scanner(const std::vector<Region>& arguments, const std::vector<Region>& variables,
          StreamView stream)
      : known_(arguments), stream_(stream) {
    known_.insert(known_.end(), variables.begin(), variables.end());
  }

  /// `bytes` are on the host.
  [[nodiscard]] bool leads_out(const void* bytes, std::size_t size) const {
    for (std::size_t at = 0; at + sizeof(void*) <= size; at += sizeof(void*)) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const char*>(bytes) + at, sizeof word);
      const auto holds = [&](const Region& one) { return one.holds(device_ptr<void>(word)); };
      if (std::ranges::none_of(known_, holds) && is_device_address(word)) return true;
    }
    return false;
  }

  [[nodiscard]] bool leads_out(const Region& region) const {
    if (!region.elements.may_hold_addresses() || region.count == 0) return false;
    std::string head(
        region.elements.has_pointers ? region.bytes() : std::min(region.bytes(), most_scanned),
        '\0');
    // A raw pointer may be the end of a range, which cannot be read.
    return driver().download(head.data(), address_of(region.address), head.size(),
                             stream_.native()) == 0 &&
           (stream_.synchronize(), leads_out(head.data(), head.size()));
  }

private:
  std::vector<Region> known_;
  StreamView stream_;
};

/// Whether the parameter's type has pointers to what is not const, past the first `depth`.
bool writes_deeper(const DeviceTypeInfo& param, std::size_t depth) {
  return param.size() > depth + 1 && !param.back().is_const && !param.back().name.ends_with(')');
}

bool may_be_surface(const DeviceTypeInfo& param, const HostType& type) {
  return param.back().name == "unsigned long long" ||
         (param.back().kind == TypeKind::value && elements_of(type).may_hold_addresses());
}

void add_variables(std::vector<Region>& regions, const Generation::Loaded& loaded,
                   const std::set<std::string>& names) {
  for (const VariableRecord& variable : loaded.artifact->variables) {
    if (!names.contains(variable.name) || variable.size == 0) continue;
    DeviceAddress address = 0;
    std::size_t bytes = 0;
    const int result = driver().module_global(&address, &bytes, loaded.module.get<CUmod_st>(),
                                              variable.symbol.c_str());
    if (result == cu::error_not_found) continue;  // the assembler has dropped it
    check(result, "finding the variable " + variable.name);
    const bool is_typed = variable.type.size != 0 && bytes % variable.type.size == 0;
    const Elements elements =
        is_typed ? elements_named(variable.type.name, variable.type.size, loaded.artifact->shapes)
                 : elements_named("", bytes);
    // Labels tell which are to be compared.
    std::string label = "the variable " + variable.name;
    while (std::ranges::count(regions, label, &Region::label) != 0) label += '\'';
    regions.push_back({.label = label,
                       .address = device_ptr<void>(address),
                       .count = bytes / elements.size,
                       .elements = elements,
                       .leads_to_const = variable.type.name.ends_with(" const*")});
  }
}

}  // namespace

bool Region::holds(const void* pointer) const {
  return address_of(pointer) - address_of(address) < bytes();
}

Reach reach_of(const KernelRecord& kernel, const Plan& plan, const TunedArguments& arguments,
               const std::vector<Region>& variables, bool writes_surfaces, StreamView stream) {
  const std::size_t count = plan.steps.size();
  Reach reach;
  std::vector<std::string> complaints;
  std::vector<std::optional<Region>> to_scan(count);
  for (std::size_t i = 0; i < count; ++i) {
    const HostType& type = *arguments.types.types[i];
    const Step& step = plan.steps[i];
    const Slot& slot = arguments.slots[i];
    const Declared& declared = arguments.declarations[i];
    const std::string label = argument_label(kernel, i);
    const DeviceTypeInfo& param = kernel.params[i];
    const bool is_function = param.back().name.ends_with(')');
    const bool is_bounded = type.form != Form::pointer || step.needs_element || !slot.address;
    reach.is_covered.push_back(declared.is_given || step.writes || type.depth == 0);

    bool names_itself = false;
    for (const DeclaredMemory& memory : declared.memory) {
      const bool is_itself = type.depth != 0 && memory.slot.address == slot.address;
      names_itself = names_itself || is_itself;
      Region region = region_of(is_itself ? label : "the memory behind " + label, *memory.type,
                                memory.slot, true, stream);
      region.is_scratch = memory.is_scratch;
      reach.arguments.push_back(std::move(region));
    }
    if (type.depth == 0 || is_function || names_itself) continue;
    if (declared.is_given && (type.form == Form::pointer || declared.memory.empty())) continue;

    Region own = region_of(label, type, slot, step.writes, stream);
    if (step.writes && is_bounded) reach.arguments.push_back(own);
    if (declared.is_given) continue;
    if (step.writes && !is_bounded) {
      complaints.push_back(label +
                           " is a raw pointer that the kernel may write through. Tuning must "
                           "restore that memory, so pass cukiln::View(pointer, count)");
    } else if (own.count != 0) {
      to_scan[i] = std::move(own);
    }
  }
  std::erase_if(reach.arguments, [](const Region& region) { return region.count == 0; });

  const Scanner scanner(reach.arguments, variables, stream);
  constexpr std::string_view advice =
      "Tuning must restore what the kernel writes there, so pass cukiln::writing(argument, "
      "memory...) with all of that, or with nothing if it only reads";
  for (std::size_t i = 0; i < count; ++i) {
    const HostType& type = *arguments.types.types[i];
    if (arguments.declarations[i].is_given) continue;
    const DeviceTypeInfo& param = kernel.params[i];
    const std::size_t depth = type.depth + (plan.steps[i].layout.by_reference ? 1 : 0);
    bool leads_out = false;
    if (type.depth == 0) {
      leads_out = type.form != Form::null && type.form != Form::floating &&
                  scanner.leads_out(arguments.slots[i].address, type.size);
    } else if (to_scan[i]) {
      // Past its first element, nothing is known of what a raw pointer leads to.
      const bool is_endless = type.form == Form::pointer && !plan.steps[i].needs_element &&
                              to_scan[i]->elements.has_pointers;
      leads_out = param.size() > depth + 1 ? writes_deeper(param, depth)
                                           : is_endless || scanner.leads_out(*to_scan[i]);
    }
    if (writes_surfaces && may_be_surface(param, type)) {
      complaints.push_back(
          argument_label(kernel, i) +
          " may be a surface or hold one, which tuning can neither restore nor compare. Pass it as "
          "cukiln::writing(argument) if it is none, or if further launches do it no harm");
    }
    if (leads_out) {
      complaints.push_back(
          fmt::format("{} holds a device pointer. {}", argument_label(kernel, i), advice));
    }
  }
  for (const Region& variable : variables) {
    if (!variable.leads_to_const && scanner.leads_out(variable)) {
      complaints.push_back(
          variable.label +
          " holds a device pointer. Tuning must restore what the kernel writes there, so pass any "
          "argument as cukiln::writing(argument, memory...) with all of that");
    }
  }
  if (!complaints.empty()) refuse_launch(kernel, complaints);
  return reach;
}

std::vector<Region> variables_of(Generation& generation, const KernelState& kernel) {
  const Generation::Loaded& own = generation.loaded(kernel.instance());
  const KernelRecord& twin = kernel.twin_in(*own.artifact);
  // A ready-made image may not say which kernel uses which.
  const bool may_use_any = !twin.params.empty() && twin.params[0][0].kind >= TypeKind::unknown;
  std::set<std::string> names;
  for (const VariableRecord& variable : own.artifact->variables) {
    if (!variable.type.is_const && !contains(variable.name, "$") &&
        (may_use_any || std::ranges::count(twin.variables, variable.symbol) != 0))
      names.insert(variable.name);
  }
  std::vector<Region> regions;
  add_variables(regions, generation.loaded(""), names);
  // A late instance uses the module's variables, and its own of those that the module lacks.
  if (!own.is_module) add_variables(regions, own, names);
  return regions;
}

void claim_vector(Region& region, StreamView stream) {
  if (!region.mirror) return;
  const std::size_t count = std::exchange(region.count, 0);  // so that none is written on a throw
  if (region.mirror->leaf_count() != count)
    throw ArgumentError(region.label + " has changed its size while its kernel was being tuned");
  region.address = upload_vector(region.mirror, true, region.label, stream);
  region.count = count;
}

}  // namespace cukiln::detail::tuning
