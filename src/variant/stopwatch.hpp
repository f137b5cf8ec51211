// Times some of the program's own launches, without ever waiting for one.
#pragma once

#include <cukiln/stream.hpp>

#include <optional>
#include <vector>

namespace cukiln::detail {

class Race;

/// Not thread-safe. Only grow() allocates.
class Stopwatch {
public:
  struct Lap {
    /// Null for a launch that is in none.
    Race* race = nullptr;
    std::size_t entrant = 0;
    double blocks = 1;
    double seconds = 0;
  };

  /// Until it can time so many launches at once. Throws DriverError.
  void grow(std::size_t laps);

  /// False if it has no room, or the stream is being captured. Otherwise call stop() after the
  /// launch.
  bool start(CUstream_st* stream);
  /// False if the launch cannot be timed after all.
  bool stop(CUstream_st* stream, const Lap& lap);
  /// The oldest lap, if it has ended.
  std::optional<Lap> collect();

private:
  struct Timer {
    Event start;
    Event end;
    Lap lap;
  };

  /// A ring, of which `running_` are in use from `oldest_` on.
  std::vector<Timer> timers_;
  std::size_t oldest_ = 0;
  std::size_t running_ = 0;
};

}  // namespace cukiln::detail
