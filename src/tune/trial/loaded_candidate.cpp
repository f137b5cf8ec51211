#include "tune/trial/loaded_candidate.hpp"

#include <cukiln/buffer.hpp>

#include "driver/memory.hpp"
#include "driver/module.hpp"
#include "support/elf.hpp"

namespace cukiln::detail::tuning {

LoadedCandidate::LoadedCandidate(Check check, const Copies& copies, StreamView stream)
    : check_(std::move(check)),
      config_(read_at<LaunchConfig>(check_.config, 0)),
      module_(load_module(check_.plain, check_.plain.kernels.at(0).name)),
      function_(module_.get<CUmod_st>(), check_.plain.image, check_.plain.kernels[0].symbol,
                check_.plain.kernels[0]) {
  config_.stream = stream;
  shape_ = function_.prepare(config_);
  const KernelAttributes plain = function_.attributes();
  description_.block = {shape_.block.x, shape_.block.y, shape_.block.z};
  description_.trial.registers = static_cast<std::uint32_t>(plain.registers);
  description_.trial.local_bytes = plain.local_bytes;

  set_variables(check_.plain);
  if (check_.variant_block == description_.block) {
    variant_.emplace(check_.variant, check_.plain.kernels[0],
                     [&](const std::string& symbol) { return global(symbol).start; });
    // As in the program, the plain kernel runs where its variant does not fit.
    if (!variant_->obstacle(function_, shape_.block).empty()) variant_.reset();
  }

  for (const auto [param, offset] : check_.pointers) {
    const Address here = copies.of(read_at<Address>(check_.params[param], offset));
    std::memcpy(&check_.params[param][offset], &here, sizeof here);
  }
  for (std::string& param : check_.params) params_.push_back(param.data());
}

/// Empty where the assembler has dropped it.
Allocation LoadedCandidate::global(const std::string& symbol) const {
  if (const auto own = left_out_.find(symbol); own != left_out_.end()) return own->second.first;
  const GlobalPlace found = find_global(module_, symbol);
  return {found.start, found.bytes};
}

void LoadedCandidate::set_variables(const Artifact& code) {
  CUstream_st* const stream = config_.stream.native();
  // A late instance has no other module to share with here, and so uses its own.
  for (const VariableRecord& record : code.variables) {
    if (!code.shared.contains(record.symbol) || global(record.symbol).size != 0) continue;
    Resource memory = allocate(record.size, 1);
    const Address start = address_of(memory.get<void>());
    check(driver().fill_8(start, 0, record.size, stream), "clearing memory");
    left_out_.try_emplace(record.symbol, Allocation{start, record.size}, std::move(memory));
  }
  std::vector<Address> table;
  for (const auto& shared : code.shared) table.push_back(global(shared.first).start);
  fill_shared_table(module_, table);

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
