#include "tune/memory/alignment_guard.hpp"

#include "driver/context.hpp"
#include "tune/memory/elements.hpp"

#include <bit>

namespace cukiln::detail::tuning {
namespace {

/// Nothing for a Vector, which keeps its place so that the kind of container makes no difference.
std::vector<std::optional<AlignmentGuard::Pointer>> pointers_in(const TypeList& list) {
  std::vector<std::optional<AlignmentGuard::Pointer>> all;
  for (std::size_t i = 0; const HostType* type = list.types[i]; ++i) {
    if (type->form == Form::vector) all.emplace_back();
    if (type->form != Form::vector && type->depth != 0)
      all.emplace_back(AlignmentGuard::Pointer{i});
    for (const auto& member : pointer_members(*type))
      all.emplace_back(AlignmentGuard::Pointer{i, member.first});
  }
  return all;
}

}  // namespace

std::vector<std::uint8_t> alignments_of(const TunedArguments& arguments) {
  const unsigned widest = device_attribute(cu::device_major, current_device()) < 10 ? 16 : 32;
  std::vector<std::uint8_t> all;
  for (const auto& pointer : pointers_in(arguments.types))
    all.push_back(static_cast<std::uint8_t>(
        1U << std::countr_zero((pointer ? pointer->in(arguments.slots) : 0) | widest)));
  return all;
}

AlignmentGuard::AlignmentGuard(const TypeList& types, const std::vector<std::uint8_t>& alignments) {
  const auto all = pointers_in(types);
  for (std::size_t i = 0; i < std::min(all.size(), alignments.size()); ++i) {
    if (all[i]) pointers_.emplace_back(*all[i]).mask = alignments[i] - 1U;
  }
}

}  // namespace cukiln::detail::tuning
