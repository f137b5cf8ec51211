#pragma once

#include <cukiln/detail/resource.hpp>

#include <cstdint>
#include <vector>

struct CUevent_st;

namespace cukiln::detail {

/// Orders the uses of one piece of device memory across streams: a read follows the last write, and
/// a write follows everything. It keeps events rather than streams, which their owners may destroy.
/// The default stream outlives everything, so its event is recorded when one is needed, and further
/// uses of the same kind on it need not be told.
/// Not thread-safe. The memory's context must be current.
class StreamUses {
public:
  void wait_before(CUstream_st* stream, bool write);
  /// After the use has been queued.
  void add(CUstream_st* stream, bool write);
  /// After all of them are known to have finished.
  void clear() { uses_.clear(); }

private:
  struct Use {
    std::uint64_t stream;
    bool wrote = false;
    Resource event{};
  };

  static void record(Use& use, CUstream_st* stream);

  std::vector<Use> uses_;
};

}  // namespace cukiln::detail
