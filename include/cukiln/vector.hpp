#pragma once

#include <cukiln/detail/argument.hpp>
#include <cukiln/detail/mirror.hpp>
#include <cukiln/device/view.hpp>

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

namespace cukiln {

/// The host's elements of a Vector, for as long as this object lives. While it does, a launch or a
/// change that could invalidate them throws ArgumentError.
template <class T>
class HostSpan {
public:
  HostSpan(HostSpan&&) noexcept = default;
  HostSpan& operator=(HostSpan&&) = delete;
  ~HostSpan() {
    if (mirror_) mirror_->close(write_);
  }

  [[nodiscard]] T* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] T* begin() const noexcept { return data_; }
  [[nodiscard]] T* end() const noexcept { return data_ + size_; }
  T& operator[](std::size_t index) const noexcept { return data_[index]; }

private:
  template <class>
  friend class Vector;

  HostSpan(std::shared_ptr<detail::Mirror> mirror, bool write)
      : mirror_(std::move(mirror)),
        data_(mirror_ ? static_cast<T*>(mirror_->open(write)) : nullptr),
        size_(mirror_ ? mirror_->size() : 0),
        write_(write) {}

  std::shared_ptr<detail::Mirror> mirror_;
  T* data_;
  std::size_t size_;
  bool write_;
};

/// An array with a host and a device copy. It is uploaded by a launch that follows a change on the
/// host, and downloaded by a host access that follows a launch that could write. Launches on
/// different streams are ordered as far as this vector needs. Its destruction waits for them.
///
/// It nests: `Vector<Vector<T>>` has rows of any length, which the host sets and reads as
/// `std::vector<T>` and sees in spans as `View<T>`.
///
/// It belongs to the context of its first launch. As with std::vector, threads may share it only
/// to read. Host accesses throw DriverError, which is where a kernel's fault surfaces.
template <class T>
class Vector {
  using Shape = detail::Nesting<T>;
  using Storage = detail::MirrorOf<typename Shape::Leaf>;

public:
  using value_type = typename Shape::Value;

  Vector() = default;
  explicit Vector(std::size_t size, const value_type& value = value_type()) { resize(size, value); }
  Vector(std::initializer_list<value_type> values) : Vector(values.begin(), values.end()) {}
  explicit Vector(const std::vector<value_type>& values) : Vector(values.begin(), values.end()) {}
  template <std::input_iterator Iterator>
  Vector(Iterator first, Iterator last) {
    if constexpr (Shape::depth == 1) {
      reshape().leaves.assign(first, last);
    } else {
      for (Storage& storage = reshape(); first != last; ++first) append<0>(storage, *first);
    }
  }
  Vector(Vector&&) noexcept = default;
  Vector& operator=(Vector&&) noexcept = default;
  ~Vector() = default;

  [[nodiscard]] std::size_t size() const noexcept { return storage_ ? storage_->size() : 0; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// A copy of an element; change elements through write(). Throws ArgumentError past the end.
  const value_type operator[](std::size_t index) const {  // const, so that `v[i] = x` is an error
    if (index >= size()) detail::throw_bad_index(index, size());
    storage_->fetch();
    return element<0, value_type>(index);
  }

  [[nodiscard]] HostSpan<const typename Shape::Reader> read() const { return {storage_, false}; }
  [[nodiscard]] HostSpan<typename Shape::Writer> write() { return {storage_, true}; }

  void push_back(const value_type& value) { append<0>(reshape(), value); }
  void clear() { resize(0); }
  void resize(std::size_t size, const value_type& value = value_type()) {
    Storage& storage = reshape();
    if constexpr (Shape::depth == 1) {
      storage.leaves.resize(size, value);
    } else {
      while (storage.size() < size) append<0>(storage, value);
      for (auto& bounds : storage.bounds) {
        bounds.resize(size + 1);
        size = bounds.back();
      }
      storage.leaves.erase(storage.leaves.begin() + static_cast<std::ptrdiff_t>(size),
                           storage.leaves.end());
    }
  }

private:
  friend struct detail::Access;

  Storage& reshape() {
    if (!storage_) storage_ = std::make_shared<Storage>(Shape::depth);
    storage_->reshape();
    return *storage_;
  }

  template <std::size_t Depth, class Value>
  static void append(Storage& storage, const Value& value) {
    if constexpr (Depth + 1 == Shape::depth) {
      storage.leaves.push_back(value);
    } else {
      std::size_t end = storage.bounds[Depth].back();
      for (const auto& inner : value) {
        append<Depth + 1>(storage, inner);
        ++end;
      }
      storage.bounds[Depth].push_back(end);
    }
  }

  template <std::size_t Depth, class Value>
  [[nodiscard]] Value element(std::size_t index) const {
    if constexpr (Depth + 1 == Shape::depth) {
      return storage_->data()[index];
    } else {
      const auto& bounds = storage_->bounds[Depth];
      Value row;
      row.reserve(bounds[index + 1] - bounds[index]);
      for (std::size_t i = bounds[index]; i < bounds[index + 1]; ++i) {
        row.push_back(element<Depth + 1, typename Value::value_type>(i));
      }
      return row;
    }
  }

  // Shared with open spans only. Null after a move.
  std::shared_ptr<Storage> storage_ = std::make_shared<Storage>(Shape::depth);
};

}  // namespace cukiln
