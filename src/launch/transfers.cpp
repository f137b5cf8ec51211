// Copies and fills that are queued as launches are.

#include <cukiln/error.hpp>

#include "driver/context.hpp"
#include "driver/memory.hpp"
#include "driver/stream.hpp"
#include "launch/capture.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cstring>

namespace cukiln::detail {
namespace {

/// Gives the context to queue it in, or null for the current one.
[[nodiscard]] CUctx_st* start_transfer(CUstream_st* stream, std::string_view what) {
  launch_context();
  if (is_capturing(stream)) return nullptr;
  if (captured_code) {
    throw ArgumentError(
        fmt::format("a Graph is being recorded, and this {} is not on its stream", what));
  }
  return other_context_of(stream);
}

bool repeats_after(std::string_view bytes, std::size_t period) {
  return bytes.size() % period == 0 && bytes.starts_with(bytes.substr(period));
}

/// Repeats `word`, of 1, 2 or 4 bytes, over that many bytes.
void set_words(DeviceAddress to, std::size_t bytes, std::string_view word, CUstream_st* stream) {
  unsigned bits = 0;
  std::memcpy(&bits, word.data(), word.size());
  const std::size_t count = bytes / word.size();
  check(word.size() == 1   ? driver().fill_8(to, static_cast<unsigned char>(bits), count, stream)
        : word.size() == 2 ? driver().fill_16(to, static_cast<unsigned short>(bits), count, stream)
                           : driver().fill_32(to, bits, count, stream),
        "filling device memory");
}

}  // namespace

void queue_copy(Extent to, Extent from, CUstream_st* stream) {
  if (from.count > to.count) {
    throw ArgumentError(
        fmt::format("cannot copy {} elements: the destination holds {}", from.count, to.count));
  }
  const std::size_t bytes = bytes_of(from.count, from.element_size);
  if (bytes == 0) return;
  const DeviceAddress target = address_of(to.address);
  const DeviceAddress source = address_of(from.address);
  if (std::max(target, source) - std::min(target, source) < bytes)
    throw ArgumentError("cannot copy between ranges that overlap");
  const ContextScope streams_own(start_transfer(stream, "copy"));
  check(driver().copy(target, source, bytes, stream), "queueing a copy");
}

void queue_fill(Extent to, const void* value, CUstream_st* stream) {
  const std::size_t bytes = bytes_of(to.count, to.element_size);
  if (bytes == 0) return;
  const ContextScope streams_own(start_transfer(stream, "fill"));
  const DeviceAddress start = address_of(to.address);
  const std::string_view element(static_cast<const char*>(value), to.element_size);
  std::size_t widest = 1;
  for (const std::size_t width : {1U, 2U, 4U}) {
    if (start % width != 0 || element.size() % width != 0) break;
    if (repeats_after(element, width))
      return set_words(start, bytes, element.substr(0, width), stream);
    widest = width;
  }
  // The driver repeats nothing longer. An upload would not do for the first element, as a graph
  // would read the host's value again at each replay.
  for (std::size_t at = 0; at < element.size(); at += widest)
    set_words(start + at, widest, element.substr(at, widest), stream);
  for (std::size_t done = element.size(); done < bytes; done *= 2) {
    check(driver().copy(start + done, start, std::min(done, bytes - done), stream),
          "filling device memory");
  }
}

}  // namespace cukiln::detail
