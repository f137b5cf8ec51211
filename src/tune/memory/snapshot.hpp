#pragma once

#include "driver/mapped_memory.hpp"
#include "tune/memory/launch_memory.hpp"

namespace cukiln::detail::tuning {

/// A copy of a launch's memory as it is in the stream's order, which a runner can map.
class Snapshot {
public:
  /// With the spans of `setup`, whose `bytes` it sets. Throws DriverError, also if there is no
  /// room.
  Snapshot(Setup& setup, MappedMemory::Sharing sharing, StreamView stream);

  /// Null if the launch has no memory.
  [[nodiscard]] const MappedMemory* memory() const { return memory_ ? &*memory_ : nullptr; }

  /// After TuneOptions::reference, which is the one thing that writes to the program's memory
  /// during a search: keeps what it left there.
  void keep_reference();
  /// Puts back the bytes that it changed and no others, in the segments that `wanted` picks.
  void undo_reference(const std::function<bool(const Segment&)>& wanted);

private:
  void copy(Address to, Address from, std::size_t bytes) const;

  const Setup& setup_;
  const StreamView stream_;
  std::optional<MappedMemory> memory_;
  /// Those that the reference may have changed.
  std::vector<const Segment*> changed_;
};

}  // namespace cukiln::detail::tuning
