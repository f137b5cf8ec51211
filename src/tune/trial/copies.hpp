#pragma once

#include "driver/mapped_memory.hpp"
#include "tune/trial/messages.hpp"

#include <deque>

namespace cukiln::detail::tuning {

/// The memory that candidates run on. It lies at the program's own addresses where those are free,
/// so that the pointers within it hold as they are. Throws DriverError.
class Copies {
public:
  /// Only takes the addresses, which is best done before a context has taken any.
  explicit Copies(const Setup& setup);

  /// Whether all of it is where the program has it.
  [[nodiscard]] bool is_in_place() const { return is_in_place_; }
  void allocate(const Setup& setup);
  /// Where one of the program's addresses lies here.
  [[nodiscard]] Address of(Address original) const;

private:
  /// Spans that are near each other, and so move together.
  struct Group {
    Address start;
    Address end;
    Address shift = 0;
  };

  std::vector<Group> groups_;
  bool is_in_place_ = true;
  std::deque<AddressRange> ranges_;
  std::deque<MappedMemory> memory_;
};

}  // namespace cukiln::detail::tuning
