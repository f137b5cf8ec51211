#include "loader/dispatch.hpp"

#include "driver/context.hpp"
#include "driver/stream.hpp"
#include "launch/device_copy.hpp"
#include "support/text.hpp"
#include "variant/variants.hpp"

#include <alloca.h>

namespace cukiln::detail {
namespace {

/// Once every parameter has its value.
void run(Function& plain, const Function::Shape& shape, const LaunchConfig& config,
         const Call& call) {
  if (call.variants) return call.variants->launch(call.plan, shape, config, call.params);
  plain.launch(shape, config, call.params);
}

void launch_with_vectors(Function& function, const Function::Shape& shape,
                         const LaunchConfig& config, const Call& call) {
  const std::vector<Step>& steps = call.plan.steps;
  CUstream_st* const stream = config.stream.native();
  // On the stack, since a launch allocates nothing.
  auto* const copies = static_cast<DeviceCopy**>(alloca(steps.size() * sizeof(void*)));
  const bool capturing = is_capturing(stream);
  std::vector<std::string> complaints;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    copies[i] = nullptr;
    if (steps[i].op != Step::Op::vector) continue;
    const auto* mirror = static_cast<const Mirror*>(call.slots[i].address);
    if (!mirror)
      refuse_launch(call.kernel,
                    {argument_label(call.kernel, i) + " is a Vector that was moved from"});
    copies[i] = mirror->device.get();
    const char* obstacle = copies[i]->obstacle(call.context, steps[i].writes);
    if (capturing)
      obstacle = "cannot be captured in a graph, whose replays it would not see: use a Buffer";
    if (obstacle) {
      complaints.push_back(
          fmt::format("{} is a Vector that {}", argument_label(call.kernel, i), obstacle));
    }
  }
  if (!complaints.empty()) refuse_launch(call.kernel, complaints);

  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (copies[i]) call.slots[i] = copies[i]->before_launch(steps[i], stream, call.context);
  }
  run(function, shape, config, call);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (copies[i]) copies[i]->after_launch(steps[i], stream, call.context);
  }
}

}  // namespace

bool take_ready_vectors(const Call& call) {
  const std::vector<Step>& steps = call.plan.steps;
  const auto mirror = [&](std::size_t i) {
    return static_cast<const Mirror*>(call.slots[i].address);
  };
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].op == Step::Op::vector &&
        !(mirror(i) && mirror(i)->device->is_ready(steps[i], call.context)))
      return false;
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].op == Step::Op::vector) call.slots[i] = mirror(i)->device->ready_slot();
  }
  return true;
}

void prepare_and_launch(Function& function, const LaunchConfig& config, const Call& call) {
  const Function::Shape shape = function.prepare(config);
  if (shape.grid.x == 0) return;
  if (call.plan.has_vectors && (config.stream.native() || !take_ready_vectors(call)))
    return launch_with_vectors(function, shape, config, call);
  run(function, shape, config, call);
}

void finish_launch(const KernelRecord& kernel, CUstream_st* stream) {
  if (is_capturing(stream)) return;
  const BesideCapture beside;
  if (const int result = driver().stream_synchronize(stream); result != 0)
    throw_driver_error(result, "the kernel " + kernel.name, "compute-sanitizer finds the line");
}

}  // namespace cukiln::detail
