// Copies and fills that are queued on a stream and return at once, and the host memory for them.
#pragma once

#include <cukiln/device/view.hpp>
#include <cukiln/stream.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace cukiln {

/// Page-locked host memory, which any GPU can copy to and from while the host goes on. It is
/// move-only, and must outlive those copies. It is lost with the context that was current when it
/// was made.
template <class T>
class PinnedBuffer {
  static_assert(std::is_trivially_destructible_v<T> && !std::is_polymorphic_v<T>,
                "a PinnedBuffer's elements are copied byte for byte");

public:
  using value_type = T;

  PinnedBuffer() = default;
  /// The elements are not initialised. Throws DriverError, and ArgumentError if no memory could
  /// hold them.
  explicit PinnedBuffer(std::size_t size)
      : memory_(detail::allocate_pinned(size, sizeof(T))), size_(size) {}

  [[nodiscard]] std::size_t size() const noexcept { return data() ? size_ : 0; }
  [[nodiscard]] T* data() noexcept { return memory_.get<T>(); }
  [[nodiscard]] const T* data() const noexcept { return memory_.get<T>(); }
  [[nodiscard]] T* begin() noexcept { return data(); }
  [[nodiscard]] const T* begin() const noexcept { return data(); }
  [[nodiscard]] T* end() noexcept { return data() + size(); }
  [[nodiscard]] const T* end() const noexcept { return data() + size(); }
  T& operator[](std::size_t index) noexcept { return data()[index]; }
  const T& operator[](std::size_t index) const noexcept { return data()[index]; }

private:
  detail::Resource memory_;
  std::size_t size_ = 0;
};

namespace detail {

template <class Memory>
using ElementOf = std::remove_pointer_t<decltype(std::declval<Memory&>().data())>;

/// Elements that are not gone when the call returns, as those of a temporary owner are.
template <class Memory>
concept Lasting = std::is_lvalue_reference_v<Memory> ||
    std::ranges::enable_borrowed_range<std::remove_cv_t<Memory>> ||
    std::is_same_v<std::remove_cv_t<Memory>, View<ElementOf<Memory>>>;

template <class Memory>
concept Readable = Lasting<Memory> && std::is_trivially_destructible_v<ElementOf<Memory>>;
template <class Memory>
concept Writable = Readable<Memory> && !std::is_const_v<ElementOf<Memory>>;

template <class Memory>
Extent extent_of(Memory& memory) {
  return {const_cast<std::remove_const_t<ElementOf<Memory>>*>(memory.data()), memory.size(),
          sizeof(ElementOf<Memory>)};
}

}  // namespace detail

/// Queues a copy of all of `from` to the start of `to`, which a Graph can record. Each is a Buffer,
/// a PinnedBuffer, or anything else with `data()` and `size()`, such as a span or View of a part of
/// one, on the host or on any GPU. Both must live until the copy is done. With host memory that is
/// not pinned, the call may wait.
///
/// Throws DriverError, and ArgumentError if `to` is shorter, if they overlap, or if a Graph is
/// being recorded on another stream.
template <detail::Writable To, detail::Readable From>
requires std::is_same_v<detail::ElementOf<To>, std::remove_const_t<detail::ElementOf<From>>>
void copy_async(To&& to, From&& from, StreamView stream = {}) {
  detail::queue_copy(detail::extent_of(to), detail::extent_of(from), stream.native());
}

/// Queues setting each element of `to`, which is device memory, to what `value` is now.
/// Throws as copy_async does.
template <detail::Writable To>
void fill_async(To&& to, const detail::ElementOf<To>& value, StreamView stream = {}) {
  detail::queue_fill(detail::extent_of(to), std::addressof(value), stream.native());
}

}  // namespace cukiln
