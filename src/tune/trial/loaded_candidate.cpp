#include "tune/trial/loaded_candidate.hpp"

#include <cukiln/buffer.hpp>

#include "driver/memory.hpp"
#include "driver/module.hpp"
#include "support/elf.hpp"

namespace cukiln::detail::tuning {

LoadedCandidate::LoadedCandidate(Check check, const Copies& copies, StreamView stream)
    : check_(std::move(check)), config_(read_at<LaunchConfig>(check_.config, 0)) {
  config_.stream = stream;
  load(check_.plain);
  shape_ = function_->prepare(config_);
  const KernelAttributes plain = function_->attributes();
  description_.block = {shape_.block.x, shape_.block.y, shape_.block.z};
  description_.trial.registers = static_cast<std::uint32_t>(plain.registers);
  description_.trial.local_bytes = plain.local_bytes;

  bool is_variant = check_.variant_block == description_.block;
  if (is_variant) {
    load(check_.variant);
    // As in the program, the plain kernel runs where its variant does not fit.
    const KernelAttributes& own = function_->attributes();
    is_variant = own.static_shared_bytes <= plain.static_shared_bytes &&
                 static_cast<unsigned>(own.max_block_threads) >=
                     shape_.block.x * shape_.block.y * shape_.block.z;
    if (!is_variant) load(check_.plain);
    function_->make_room(config_);
  }
  set_variables(is_variant ? check_.variant : check_.plain);

  for (const auto [param, offset] : check_.pointers) {
    const Address here = copies.of(read_at<Address>(check_.params[param], offset));
    std::memcpy(&check_.params[param][offset], &here, sizeof here);
  }
  for (std::string& param : check_.params) params_.push_back(param.data());
}

void LoadedCandidate::load(const Artifact& code) {
  const KernelRecord& kernel = code.kernels.at(0);
  module_ = load_module(code, kernel.name);
  function_ =
      std::make_unique<Function>(module_.get<CUmod_st>(), code.image, kernel.symbol, kernel);
}

/// Empty where the assembler has dropped it.
Allocation LoadedCandidate::global(const std::string& symbol) const {
  Allocation found;
  const int result =
      driver().module_global(&found.start, &found.size, module_.get<CUmod_st>(), symbol.c_str());
  if (result != cu::error_not_found) check(result, "finding the variable " + symbol);
  return found;
}

void LoadedCandidate::set_variables(const Artifact& code) {
  CUstream_st* const stream = config_.stream.native();
  // A variant or a late instance has no other module to share with here, and so uses its own.
  std::vector<Address> table;
  for (const auto& shared : code.shared) table.push_back(global(shared.first).start);
  if (!table.empty())
    upload({device_ptr<void>(global(shared_table).start), table.size(), sizeof(Address)},
           table.data(), table.size(), stream);

  for (const VariableRecord& record : code.variables) {
    const auto copy = std::ranges::find(check_.variables, record.name, &VariableCopy::name);
    const Allocation place = copy == check_.variables.end() ? Allocation() : global(record.symbol);
    if (place.size == 0) continue;
    Segment segment = copy->segment;
    segment.address = place.start;
    segment.bytes = std::min(place.size, segment.bytes);
    const Extent own{device_ptr<void>(place.start), segment.bytes, 1};
    if (!copy->value.empty()) upload(own, copy->value.data(), segment.bytes, stream);
    const Variable& variable =
        variables_.emplace_back(Variable{segment, allocate(segment.bytes, 1)});
    check(
        driver().copy(address_of(variable.before.get<void>()), place.start, segment.bytes, stream),
        "copying a variable");
  }
}

}  // namespace cukiln::detail::tuning
