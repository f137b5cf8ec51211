#include "tune/memory/bound_call.hpp"

#include "driver/context.hpp"
#include "launch/device_copy.hpp"

namespace cukiln::detail::tuning {
namespace {

Mirror& mirror_of(const Slot& slot) {
  return *static_cast<Mirror*>(const_cast<void*>(slot.address));
}

}  // namespace

BoundCall::BoundCall(ModuleState& module, const std::string& name, const TunedArguments& arguments,
                     std::optional<StreamView> stream)
    : generation(module.hold()),
      named(module.kernel(name, nullptr)),
      chosen(named.settled(arguments.types)),
      code(generation->artifact({generation->home().device, chosen.instance()})),
      types(arguments.types.types),
      given(arguments.slots, arguments.slots + count_types(types)),
      arguments_(arguments),
      stream_(stream) {
  if (Completion* const rest = named.completion(arguments.types)) {
    types = rest->types().types;
    given.insert(given.end(), rest->slots().begin(), rest->slots().end());
  }
  plan = make_plan(kernel(), types);
  if (stream) check_pointers(kernel(), plan, given.data());
  check_members(kernel(), plan, *code, generation->type_memory());
  std::vector<Slot> slots = given;
  std::vector<void*> params(slots.size());
  convert(kernel(), plan, slots.data(), params.data());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    // With no stream, a Vector is as well aligned as it will be.
    if (plan.steps[i].op == Step::Op::vector)
      slots[i] = stream ? upload(given[i], plan.steps[i], argument_label(kernel(), i)) : Slot();
    values.emplace_back(static_cast<const char*>(params[i]), kernel().params[i].front().size);
  }
}

Slot BoundCall::upload(const Slot& vector, const Step& step, const std::string& label) const {
  const std::uint64_t context = current_context();
  const char* obstacle =
      vector.address ? mirror_of(vector).device->obstacle(context, step.writes) : "was moved from";
  if (obstacle) throw ArgumentError(fmt::format("{} is a Vector that {}", label, obstacle));
  DeviceCopy& copy = *mirror_of(vector).device;
  const Slot slot = copy.before_launch(step, stream_.value().native(), context);
  copy.after_launch(step, stream_->native(), context);
  return slot;
}

std::span<const DeclaredMemory> BoundCall::declared(std::size_t index) const {
  return index < count_types(arguments_.types.types) ? arguments_.declarations[index]
                                                     : std::span<const DeclaredMemory>();
}

Slot BoundCall::place_of(const HostType& type, const Slot& slot, const std::string& label) const {
  if (type.form != Form::vector) return slot;
  upload(slot, {.op = Step::Op::vector}, label);
  return {mirror_of(slot).device->ready_slot().address, mirror_of(slot).leaf_count()};
}

std::vector<const void*> BoundCall::claim_vectors() const {
  std::vector<const void*> places;
  const auto claim = [&](const Slot& slot, std::size_t index) {
    upload(slot, {.op = Step::Op::vector, .writes = true}, argument_label(kernel(), index));
    places.push_back(mirror_of(slot).device->ready_slot().address);
  };
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (plan.steps[i].op == Step::Op::vector && plan.steps[i].writes) claim(given[i], i);
    for (const DeclaredMemory& memory : declared(i)) {
      if (memory.type->form == Form::vector) claim(memory.slot, i);
    }
  }
  return places;
}

std::shared_ptr<const Artifact> BoundCall::variant(const Dim3& block,
                                                   const std::stop_token& stop) const {
  std::vector<void*> params;
  for (const std::string& value : values) params.push_back(const_cast<char*>(value.data()));
  params.push_back(const_cast<unsigned*>(&block.x));
  Recipe recipe = generation->recipe_for(generation->home());
  recipe.job.stop = stop;
  return generation->pipeline().variant(recipe, *code,
                                        requested_folding(kernel(), plan.baked, params.data()), {});
}

std::vector<std::string> BoundCall::spelling() const {
  const std::size_t count = count_types(arguments_.types.types);
  if (named.open_name().empty())
    return count < given.size() ? parameter_types(kernel(), count) : std::vector<std::string>();
  std::vector<std::string> spelled;
  for (std::size_t i = 0; i < count; ++i) spelled.push_back(spelled_for_device(*types[i]));
  return spelled;
}

}  // namespace cukiln::detail::tuning
