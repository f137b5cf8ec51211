#pragma once

#include <cukiln/stream.hpp>

#include "driver/api.hpp"
#include "tune/trial/messages.hpp"

namespace cukiln::detail::tuning {

/// For each part of a segment's elements, the median size of what the reference wrote there.
using Typical = std::vector<double>;

/// Compares two copies of a segment. The device clears the chunks that pass, and the host looks at
/// the rest, which without the kernel `screen` is all of them.
class Comparer {
public:
  Comparer(const Setup& setup, CUfunc_st* screen, StreamView stream)
      : setup_(setup), screen_(screen), stream_(stream) {}

  /// For a person, where `got` is not close to `wanted`; empty if it is.
  std::string difference(const Segment& segment, Address got, Address wanted,
                         const Typical& typical);
  /// Bit for bit.
  bool equals(std::size_t bytes, Address one, Address other);
  /// From a sample of the values in `written` that differ from `before`.
  Typical typical(const Segment& segment, Address written, Address before);

private:
  std::vector<unsigned> screen(const Segment& segment, Address got, Address wanted,
                               std::size_t chunk, const std::vector<double>& slack);
  std::vector<unsigned char> fetch(const Segment& segment, Address copy, std::size_t first,
                                   std::size_t count);

  const Setup& setup_;
  CUfunc_st* const screen_;
  const StreamView stream_;
  Resource passed_;
  std::size_t passed_room_ = 0;
};

}  // namespace cukiln::detail::tuning
