#include "driver/stream.hpp"

#include "driver/context.hpp"

#include <map>
#include <mutex>

namespace cukiln {

using detail::check;
using detail::current_context;
using detail::driver;

namespace {

struct StreamHolds {
  std::mutex mutex;
  std::map<CUstream_st*, std::size_t> counts;
};

/// Never destroyed, since a static Stream may be later still.
StreamHolds& stream_holds() {
  static auto* const instance = new StreamHolds;
  return *instance;
}

}  // namespace

detail::Resource detail::create_stream(unsigned flags) {
  current_context();
  CUstream_st* stream = nullptr;
  check(driver().stream_create(&stream, flags), "creating a stream");
  const std::lock_guard lock(stream_holds().mutex);
  stream_holds().counts[stream] = 1;
  return {stream, [](void* handle) { release_stream(static_cast<CUstream_st*>(handle)); }};
}

void detail::hold_stream(CUstream_st* stream) {
  auto& [mutex, counts] = stream_holds();
  const std::lock_guard lock(mutex);
  if (const auto own = counts.find(stream); own != counts.end()) ++own->second;
}

void detail::release_stream(CUstream_st* stream) {
  auto& [mutex, counts] = stream_holds();
  const std::lock_guard lock(mutex);
  const auto own = counts.find(stream);
  if (own == counts.end() || --own->second != 0) return;
  counts.erase(own);
  driver().stream_destroy(stream);
}

detail::Resource detail::create_event(unsigned flags) {
  current_context();
  CUevent_st* event = nullptr;
  check(driver().event_create(&event, flags), "creating an event");
  return {event, [](void* handle) { driver().event_destroy(static_cast<CUevent_st*>(handle)); }};
}

CUctx_st* detail::other_context_of(CUstream_st* stream) {
  if (is_implicit(stream)) return nullptr;
  CUctx_st* own = nullptr;
  CUctx_st* current = nullptr;
  check(driver().stream_context(stream, &own), "finding a stream's context");
  return driver().context_current(&current) == 0 && current == own ? nullptr : own;
}

bool detail::is_capturing(CUstream_st* stream) {
  int status = 0;
  return stream && driver().stream_is_capturing(stream, &status) == 0 && status != 0;
}

CUstream_st* detail::side_stream() {
  // Each lasts as long as its context.
  static auto* const streams = new std::map<std::uint64_t, CUstream_st*>;
  static std::mutex mutex;
  const std::uint64_t context = current_context();
  const std::lock_guard lock(mutex);
  CUstream_st*& stream = (*streams)[context];
  if (!stream) check(driver().stream_create(&stream, cu::stream_non_blocking), "creating a stream");
  return stream;
}

void StreamView::synchronize() const {
  current_context();
  const detail::BesideCapture beside;
  check(driver().stream_synchronize(stream_), "waiting for a stream");
}

void StreamView::wait(const Event& event) const {
  current_context();
  check(driver().stream_wait(stream_, event.native(), 0), "making a stream wait for an event");
}

Stream::Stream() : stream_(detail::create_stream(0)) {}

Event::Event() : event_(detail::create_event(0)) {}

void Event::record(StreamView stream) {
  current_context();
  check(driver().event_record(native(), stream.native()), "recording an event");
}

void Event::synchronize() const {
  const detail::BesideCapture beside;
  check(driver().event_synchronize(native()), "waiting for an event");
}

bool Event::done() const {
  const detail::BesideCapture beside;
  const int result = driver().event_query(native());
  if (result != detail::cu::error_not_ready) check(result, "querying an event");
  return result == 0;
}

std::chrono::duration<double> Event::since(const Event& start) const {
  start.synchronize();
  synchronize();
  float milliseconds = 0;
  check(driver().event_elapsed(&milliseconds, start.native(), native()), "timing two events");
  return std::chrono::duration<double, std::milli>(milliseconds);
}

}  // namespace cukiln
