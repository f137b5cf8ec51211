#include "driver/stream.hpp"

#include "driver/context.hpp"

namespace cukiln {

using detail::check;
using detail::current_context;
using detail::driver;

detail::Resource detail::create_event(unsigned flags) {
  current_context();
  CUevent_st* event = nullptr;
  check(driver().event_create(&event, flags), "creating an event");
  return {event, [](void* handle) { driver().event_destroy(static_cast<CUevent_st*>(handle)); }};
}

bool detail::is_capturing(CUstream_st* stream) {
  int status = 0;
  return stream && driver().stream_is_capturing(stream, &status) == 0 && status != 0;
}

void StreamView::synchronize() const {
  current_context();
  if (const int result = driver().stream_synchronize(stream_); result != 0) {
    detail::throw_driver_error(result, "waiting for a stream",
                               "if a kernel faulted, CUKILN_DEBUG=1 tells which");
  }
}

void StreamView::wait(const Event& event) const {
  current_context();
  check(driver().stream_wait(stream_, event.native(), 0), "making a stream wait for an event");
}

Stream::Stream() {
  current_context();
  CUstream_st* stream = nullptr;
  check(driver().stream_create(&stream, 0), "creating a stream");
  stream_ = {stream,
             [](void* handle) { driver().stream_destroy(static_cast<CUstream_st*>(handle)); }};
}

Event::Event() : event_(detail::create_event(0)) {}

void Event::record(StreamView stream) {
  current_context();
  check(driver().event_record(native(), stream.native()), "recording an event");
}

void Event::synchronize() const {
  check(driver().event_synchronize(native()), "waiting for an event");
}

bool Event::done() const {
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
