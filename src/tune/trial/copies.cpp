#include "tune/trial/copies.hpp"

namespace cukiln::detail::tuning {
namespace {

/// The driver heeds a wish for addresses only in multiples of this.
constexpr Address reserved_unit = Address{32} << 20;
/// Around copies that have moved, so that no index of 32 bits leads from them to anything else.
constexpr Address no_mans_land = Address{64} << 30;

}  // namespace

Copies::Copies(const Setup& setup) {
  for (const Span& span : setup.spans) {
    const Address start = span.address / reserved_unit * reserved_unit;
    if (groups_.empty() || start > groups_.back().end) groups_.push_back({start, start});
    groups_.back().end =
        (span.address + span.bytes + reserved_unit - 1) / reserved_unit * reserved_unit;
  }
  for (Group& group : groups_) {
    const std::size_t size = group.end - group.start;
    if (ranges_.emplace_back(size, group.start).start() == group.start) continue;
    ranges_.pop_back();
    is_in_place_ = false;
    if (setup.may_move)
      group.shift =
          ranges_.emplace_back(size + 2 * no_mans_land).start() + no_mans_land - group.start;
  }
}

void Copies::allocate(const Setup& setup) {
  for (const Span& span : setup.spans) memory_.emplace_back(of(span.address), span.bytes);
}

Address Copies::of(Address original) const {
  // A pointer may lie just outside its array.
  const auto distance = [&](const Group& one) {
    return std::max(one.start, original) - std::min(one.end - 1, original);
  };
  return groups_.empty() ? original : original + std::ranges::min(groups_, {}, distance).shift;
}

}  // namespace cukiln::detail::tuning
