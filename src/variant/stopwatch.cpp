#include "variant/stopwatch.hpp"

#include "driver/context.hpp"
#include "driver/stream.hpp"

#include <algorithm>

namespace cukiln::detail {

void Stopwatch::grow(std::size_t laps) {
  std::rotate(timers_.begin(),
              timers_.begin() + static_cast<std::ptrdiff_t>(std::exchange(oldest_, 0)),
              timers_.end());
  timers_.resize(std::max(laps, timers_.size()));
}

bool Stopwatch::start(CUstream_st* stream) {
  return running_ < timers_.size() && !is_capturing(stream) &&
         driver().event_record(timers_[(oldest_ + running_) % timers_.size()].start.native(),
                               stream) == 0;
}

bool Stopwatch::stop(CUstream_st* stream, const Lap& lap) {
  Timer& timer = timers_[(oldest_ + running_) % timers_.size()];
  if (driver().event_record(timer.end.native(), stream) != 0) return false;
  timer.lap = lap;
  ++running_;
  return true;
}

std::optional<Stopwatch::Lap> Stopwatch::collect() {
  if (running_ == 0) return std::nullopt;
  const BesideCapture beside;
  Timer& timer = timers_[oldest_];
  float milliseconds = 0;
  if (driver().event_query(timer.end.native()) != 0 ||
      driver().event_elapsed(&milliseconds, timer.start.native(), timer.end.native()) != 0)
    return std::nullopt;
  oldest_ = (oldest_ + 1) % timers_.size();
  --running_;
  timer.lap.seconds = milliseconds / 1e3;
  return timer.lap;
}

}  // namespace cukiln::detail
