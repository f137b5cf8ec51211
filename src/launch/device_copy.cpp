#include "launch/device_copy.hpp"

#include <cukiln/error.hpp>

#include "driver/context.hpp"
#include "driver/stream.hpp"
#include "support/text.hpp"

namespace cukiln::detail {
namespace {

constexpr std::size_t word = sizeof(std::uintptr_t);
/// A table opens with the outermost View, for a kernel that takes it by reference.
constexpr std::size_t root_words = 2;

/// So that it outlives a green context.
Resource allocate_shared(std::size_t count, std::size_t element_size) {
  const ContextScope scope(primary_of_green());
  return allocate(count, element_size);
}

std::size_t entry_words(std::uint32_t views, std::size_t depth) { return (views >> depth & 1) + 1; }

std::size_t table_words(const Mirror& host, std::uint32_t views) {
  std::size_t words = root_words;
  for (std::size_t d = 0; d < host.bounds.size(); ++d) {
    words += (host.bounds[d].size() - 1) * entry_words(views, d + 1);
  }
  return words;
}

/// Writes the rows of each depth in turn, as they must be for a copy of the table at `table` and
/// leaves that fill `leaves`.
void fill_table(std::span<std::uintptr_t> words, const Mirror& host, std::uint32_t views,
                const void* table, std::span<const std::byte> leaves) {
  const auto table_address = reinterpret_cast<std::uintptr_t>(table);
  const auto leaf_address = reinterpret_cast<std::uintptr_t>(leaves.data());
  const std::size_t leaf_size = leaves.empty() ? 0 : leaves.size() / host.leaf_count();
  words[0] = host.bounds.empty() ? leaf_address : table_address + root_words * word;
  words[1] = host.size();
  std::size_t at = root_words;
  for (std::size_t d = 0; d < host.bounds.size(); ++d) {
    const auto& bounds = host.bounds[d];
    const std::size_t width = entry_words(views, d + 1);
    const bool last = d + 1 == host.bounds.size();
    const std::uintptr_t inner =
        last ? leaf_address : table_address + (at + (bounds.size() - 1) * width) * word;
    const std::size_t stride = last ? leaf_size : entry_words(views, d + 2) * word;
    for (std::size_t row = 0; row + 1 < bounds.size(); ++row) {
      words[at++] = inner + bounds[row] * stride;
      if (width == 2) words[at++] = bounds[row + 1] - bounds[row];
    }
  }
}

}  // namespace

const char* DeviceCopy::obstacle(std::uint64_t context, bool write) {
  const std::lock_guard lock(mutex_);
  if (writers_ > 0) return "still has a write() span open";
  if (readers_ > 0 && write) return "still has a read() span open, and the kernel may write to it";
  if (memory_.context() && memory_.context_id() != context &&
      memory_.context_id() != memory_context())
    return "belongs to another context";
  return nullptr;
}

void DeviceCopy::upload(CUstream_st* stream, std::uint64_t context) {
  const std::span<const std::byte> bytes = host_.stage(true);
  if (reshaped_) {
    tables_.clear();
    size_ = host_.size();
    if (bytes.size() != bytes_ || !memory_.context()) {
      memory_ = Resource();
      memory_ = allocate_shared(std::max<std::size_t>(bytes.size(), 1), 1);
      bytes_ = bytes.size();
    }
  }
  uses_.wait_before(stream, context, true);
  detail::upload({memory_.get<void>(), bytes_, 1}, bytes.data(), bytes_, stream);
  uses_.clear();
  host_.unstage(false);
  stale_ = reshaped_ = false;
}

void DeviceCopy::download() {
  ready_ = Access::none;
  const ContextScope scope(memory_);
  if (!scope.alive()) throw ArgumentError("a Vector's newest values were lost with its context");
  const std::span<std::byte> bytes = host_.stage(false);
  uses_.finish_writes();
  detail::download({memory_.get<void>(), bytes_, 1}, bytes.data(), bytes_, side_stream());
  host_.unstage(true);
  host_.host_stale.store(false, std::memory_order_release);
}

void* DeviceCopy::table(const VectorLayout& layout, CUstream_st* stream) {
  for (const Table& known : tables_) {
    if (known.layout == layout) return known.memory.get<void>();
  }
  std::vector<std::uintptr_t> words(table_words(host_, layout.views));
  Resource memory = allocate_shared(words.size(), word);
  fill_table(words, host_, layout.views, memory.get<void>(), {memory_.get<std::byte>(), bytes_});
  detail::upload({memory.get<void>(), words.size(), word}, words.data(), words.size(), stream);
  return tables_.emplace_back(Table{layout, std::move(memory)}).memory.get<void>();
}

Slot DeviceCopy::before_launch(const Step& step, CUstream_st* stream, std::uint64_t context) {
  const std::lock_guard lock(mutex_);
  if (stale_) upload(stream, context);
  uses_.wait_before(stream, context, step.writes);
  if (step.layout.by_reference) return {table(step.layout, stream), 0};
  if (host_.bounds.empty()) return {memory_.get<void>(), host_.size()};
  return {static_cast<std::uintptr_t*>(table(step.layout, stream)) + root_words, host_.size()};
}

void DeviceCopy::after_launch(const Step& step, CUstream_st* stream, std::uint64_t context) {
  const std::lock_guard lock(mutex_);
  if (step.writes) host_.host_stale.store(true, std::memory_order_release);
  uses_.add(stream, context, step.writes);
  last_context_ = context;
  ready_ = stream || !host_.bounds.empty() ? Access::none
           : step.writes                   ? Access::write
                                           : Access::read;
}

Mirror::Mirror(std::size_t depth)
    : bounds(depth - 1, std::vector<std::size_t>{0}), device(std::make_unique<DeviceCopy>(*this)) {}

Mirror::~Mirror() = default;

void Mirror::download() {
  const std::lock_guard lock(device->mutex_);
  if (host_stale) device->download();
}

void Mirror::reshape() {
  if (device->readers_ > 0 || device->writers_ > 0) {
    throw ArgumentError("a Vector cannot change its size while a read() or write() span is open");
  }
  fetch();
  device->ready_.store(DeviceCopy::Access::none, std::memory_order_relaxed);
  device->stale_ = device->reshaped_ = true;
  device->host_rows_.clear();
}

void* Mirror::open(bool write) {
  fetch();
  const std::lock_guard lock(device->mutex_);
  auto& rows = device->host_rows_;
  if (!bounds.empty() && rows.empty()) {
    constexpr std::uint32_t all_views = ~0U;
    rows.resize(table_words(*this, all_views));
    fill_table(rows, *this, all_views, rows.data(), host_bytes());
  }
  ++(write ? device->writers_ : device->readers_);
  if (write) device->stale_ = true;
  device->ready_ = DeviceCopy::Access::none;
  return bounds.empty() ? static_cast<void*>(host_bytes().data()) : rows.data() + root_words;
}

void Mirror::close(bool write) noexcept {
  const std::lock_guard lock(device->mutex_);
  --(write ? device->writers_ : device->readers_);
}

void throw_bad_index(std::size_t index, std::size_t size) {
  throw ArgumentError(fmt::format("index {} is past the end of a Vector of {}", index, size));
}

}  // namespace cukiln::detail
