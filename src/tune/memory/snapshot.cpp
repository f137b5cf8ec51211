#include "tune/memory/snapshot.hpp"

#include <cukiln/buffer.hpp>

namespace cukiln::detail::tuning {
namespace {

/// In the guards. As a half, a float or a double it is a NaN that any arithmetic changes.
constexpr unsigned guard_pattern = 0x7ff47ff4;

}  // namespace

Snapshot::Snapshot(Setup& setup, MappedMemory::Sharing sharing, StreamView stream)
    : setup_(setup), stream_(stream) {
  for (const Span& span : setup.spans) setup.bytes += span.bytes;
  if (setup.bytes == 0) return;
  const Address start =
      memory_.emplace(0, setup.bytes * (setup.has_reference ? 2 : 1), sharing).address();
  try {
    check(driver().fill_32(start, guard_pattern, setup.bytes / 4, stream.native()),
          "clearing memory");
    for (const Span& span : setup.spans) {
      for (const Segment& one : span.segments) {
        if (one.kind != Segment::Kind::guard) copy(start + one.offset, one.address, one.bytes);
      }
    }
  } catch (const DriverError&) {
    driver().stream_synchronize(stream.native());
    throw;
  }
  stream.synchronize();
}

void Snapshot::copy(Address to, Address from, std::size_t bytes) const {
  check(driver().copy(to, from, bytes, stream_.native()), "copying the launch's memory");
}

void Snapshot::keep_reference() {
  for (const Span& span : setup_.spans) {
    for (const Segment& one : span.segments) {
      if (one.kind > Segment::Kind::scratch) continue;
      copy(memory_.value().address() + setup_.bytes + one.offset, one.address, one.bytes);
      changed_.push_back(&one);
    }
  }
  stream_.synchronize();
}

void Snapshot::undo_reference(const std::function<bool(const Segment&)>& wanted) {
  constexpr std::size_t chunk = std::size_t{1} << 22;
  const auto fetch = [&](Address from, std::size_t size) {
    std::string bytes(size, '\0');
    download({device_ptr<void>(from), size, 1}, bytes.data(), size, stream_.native());
    return bytes;
  };
  for (const Segment* one : std::exchange(changed_, {})) {
    const std::size_t size = one->elements.size;
    const std::size_t step = std::max(chunk / size, std::size_t{1}) * size;
    for (std::size_t first = 0; first < one->bytes && wanted(*one); first += step) {
      const Address source = memory_.value().address() + one->offset + first;
      const std::string before = fetch(source, std::min(step, one->bytes - first));
      const std::string after = fetch(source + setup_.bytes, before.size());
      for (std::size_t at = 0; at < before.size() && (at != 0 || before != after); at += size) {
        const std::size_t start = at;
        while (at < before.size() && before.compare(at, size, after, at, size) != 0) at += size;
        if (at != start) copy(one->address + first + start, source + start, at - start);
      }
    }
  }
  stream_.synchronize();
}

}  // namespace cukiln::detail::tuning
