#include "launch/stream_uses.hpp"

#include "driver/api.hpp"
#include "driver/stream.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr std::uint64_t default_stream = ~std::uint64_t{0};

/// Handles are used again, and that of the per-thread stream means many.
std::uint64_t identify(CUstream_st* stream) {
  unsigned long long id = default_stream;
  if (stream) check(driver().stream_id(stream, &id), "identifying a stream");
  return id;
}

}  // namespace

void StreamUses::record(Use& use, CUstream_st* stream) {
  if (!use.event.context()) use.event = create_event(cu::event_without_timing);
  check(driver().event_record(use.event.get<CUevent_st>(), stream), "recording an event");
}

void StreamUses::wait_before(CUstream_st* stream, bool write) {
  if (uses_.empty()) return;
  const std::uint64_t id = identify(stream);
  for (Use& use : uses_) {
    if (use.stream == id || !(write || use.wrote)) continue;
    if (use.stream == default_stream) record(use, nullptr);
    check(driver().stream_wait(stream, use.event.get<CUevent_st>(), 0), "ordering two streams");
  }
}

void StreamUses::add(CUstream_st* stream, bool write) {
  const std::uint64_t id = identify(stream);
  const bool is_new = std::ranges::find(uses_, id, &Use::stream) == uses_.end();
  if (is_new || (write && uses_.size() > 1)) {
    // A write has waited for the others, and so stands for them.
    std::erase_if(uses_, [&](const Use& use) {
      return use.stream != id &&
             (write || (use.stream != default_stream &&
                        driver().event_query(use.event.get<CUevent_st>()) == 0));
    });
  }
  Use& use = is_new ? uses_.emplace_back(Use{id}) : *std::ranges::find(uses_, id, &Use::stream);
  use.wrote = use.wrote || write;
  if (stream) record(use, stream);
}

}  // namespace cukiln::detail
