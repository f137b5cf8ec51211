#pragma once

#include <cukiln/detail/resource.hpp>

#include <chrono>

struct CUstream_st;
struct CUevent_st;

namespace cukiln {

class Event;

/// A stream that someone else owns: a Stream, a CUstream, a cudaStream_t or the default stream.
/// Its calls throw DriverError and SetupError, as do those of Stream and Event.
class CUKILN_API StreamView {
public:
  constexpr StreamView(CUstream_st* stream = nullptr) noexcept : stream_(stream) {}

  /// Waits for all work so far. A kernel's fault surfaces here.
  void synchronize() const;
  /// Makes later work on this stream wait for `event`.
  void wait(const Event& event) const;
  [[nodiscard]] constexpr CUstream_st* native() const noexcept { return stream_; }

private:
  CUstream_st* stream_;
};

/// A new stream in the current context. As with cudaStreamCreate, it is ordered against the default
/// stream and against no other. Work in flight at its destruction finishes.
class CUKILN_API Stream {
public:
  Stream();

  void synchronize() const { StreamView(*this).synchronize(); }
  void wait(const Event& event) const { StreamView(*this).wait(event); }
  [[nodiscard]] CUstream_st* native() const noexcept { return stream_.get<CUstream_st>(); }
  operator StreamView() const noexcept { return native(); }

private:
  detail::Resource stream_;
};

/// A point in a stream's work, in the current context.
class CUKILN_API Event {
public:
  Event();

  void record(StreamView stream = {});
  void synchronize() const;
  /// Whether the work before the last record() has finished.
  [[nodiscard]] bool done() const;
  /// Waits for this event, and gives the device's time from `start` to it.
  [[nodiscard]] std::chrono::duration<double> since(const Event& start) const;
  [[nodiscard]] CUevent_st* native() const noexcept { return event_.get<CUevent_st>(); }

private:
  detail::Resource event_;
};

}  // namespace cukiln
