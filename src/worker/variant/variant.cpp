#include "worker/variant/variant.hpp"

#include "support/elf.hpp"
#include "worker/link/sharing.hpp"
#include "worker/variant/approximate.hpp"
#include "worker/variant/body.hpp"
#include "worker/variant/comparisons.hpp"
#include "worker/variant/join.hpp"
#include "worker/variant/lifter.hpp"
#include "worker/variant/pin.hpp"
#include "worker/variant/registers.hpp"

namespace cukiln::detail {
namespace {

/// A module with the one kernel, in which ptxas has no choice left that could change a result.
std::string pinned_ptx(const Assembler& assembler, const Artifact& plain) {
  const std::string& symbol = plain.kernels.at(0).symbol;
  std::vector<Assembly> assembly = plain.assembly;
  if (!is_elf(plain.image)) assembly.assign(1, Assembly{bare_ptx(plain.image)});
  if (assembly.size() == 1 && Ptx(assembly[0].ptx).has_debug_info())
    no_variant("it is built for a debugger");
  const std::vector<std::string> reached = reached_parts(assembly, symbol);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    if (reached[i].empty()) continue;
    const std::string& object = assembly[i].object;
    const bool has_code = std::ranges::any_of(
        Ptx(reached[i]).items(), [](const PtxItem& item) { return !item.body.empty(); });
    parts.push_back(!has_code
                        ? reached[i]
                        : pin_roundings(assembler, assembly[i].ptx, reached[i],
                                        object.empty() ? plain.image : object, !object.empty()));
  }
  if (parts.size() > 1 && std::ranges::any_of(parts, has_approximations))
    std::ranges::transform(parts, parts.begin(), with_hidden_calls);
  const std::string text =
      assembly[0].object.empty() ? parts[0] : joined_ptx(parts, plain.variables);
  if (uses_function_addresses(Ptx(text), {symbol}))
    no_variant("it uses virtual functions or pointers to functions");
  const std::string pinned = with_literal_operands(text);
  require_approximations_on_device(assembler, pinned);
  return with_hidden_comparisons(pinned);
}

Artifact made_by(const Nvrtc& nvrtc, const Settings& settings, const VariantTask& task) {
  const Artifact& input = task.input;
  const Assembler assembler(nvrtc, input.arch, settings.flags);
  Artifact made{.arch = input.arch,
                .kernels = input.kernels,
                .variables = input.variables,
                .shared = input.shared};
  if (task.step == VariantTask::Step::pin) {
    made.image = pinned_ptx(assembler, input);
  } else if (task.step == VariantTask::Step::fold) {
    made.image = without_fusing(fold_values(assembler, input.image, task.folding));
  } else {
    std::string text = with_hidden_operands(input.image);
    if (task.form.registers != 0) text = with_registers(text, task.form.registers, settings.flags);
    text = share_with_plain(Ptx(text), task.form.copies_constants, made);
    made.image = assembler.makes_machine_code() ? assembler.assemble(text) : text;
  }
  return made;
}

}  // namespace

Artifact take_step(const Nvrtc& nvrtc, const Settings& settings, const VariantTask& task) {
  try {
    return made_by(nvrtc, settings, task);
  } catch (const std::out_of_range&) {
    no_variant("an instruction of its PTX lacks an operand that such instructions have");
  }
}

}  // namespace cukiln::detail
