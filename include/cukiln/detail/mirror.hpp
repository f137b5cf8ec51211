#pragma once

#include <cukiln/detail/export.h>
#include <cukiln/device_type.hpp>

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace cukiln::detail {

class DeviceCopy;

/// What a Vector is, whatever its type: innermost elements ("leaves") in one run, the rows' bounds
/// at each outer depth, and a device copy. One run is what lets any number of rows move at once.
class CUKILN_API Mirror {
public:
  explicit Mirror(std::size_t depth);
  virtual ~Mirror();
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  /// Makes the host copy current.
  void fetch() {
    if (host_stale.load(std::memory_order_acquire)) download();
  }
  /// Before the host adds or removes elements.
  void reshape();
  /// Brackets the life of a span. `open` gives the outermost elements: leaves, or Views of rows.
  void* open(bool write);
  void close(bool write) noexcept;

  [[nodiscard]] std::size_t size() const noexcept {
    return bounds.empty() ? leaf_count() : bounds.front().size() - 1;
  }
  [[nodiscard]] virtual std::size_t leaf_count() const noexcept = 0;
  virtual std::span<std::byte> host_bytes() noexcept = 0;
  /// Room for the leaves in device form, filled if `fill`: the host's own unless the type is bound.
  virtual std::span<std::byte> stage(bool fill) = 0;
  /// Ends a stage(), first converting its contents back if `keep`.
  virtual void unstage(bool keep) = 0;

  /// Row `i` at depth `d` holds the elements `bounds[d][i]` up to `bounds[d][i + 1]` of depth d
  /// + 1.
  std::vector<std::vector<std::size_t>> bounds;
  std::atomic<bool> host_stale = false;
  const std::unique_ptr<DeviceCopy> device;

private:
  void download();
};

template <class T>
class MirrorOf final : public Mirror {
  // std::vector<bool> holds bits.
  struct Flag {
    Flag(bool set = false) : value(set) {}
    bool value;
  };

public:
  using Mirror::Mirror;

  T* data() noexcept { return reinterpret_cast<T*>(leaves.data()); }
  [[nodiscard]] std::size_t leaf_count() const noexcept override { return leaves.size(); }
  std::span<std::byte> host_bytes() noexcept override {
    return std::as_writable_bytes(std::span(leaves.data(), leaves.size()));
  }

  std::span<std::byte> stage([[maybe_unused]] bool fill) override {
    if constexpr (Bound<T>) {
      staged_.resize(leaves.size());
      for (std::size_t i = 0; fill && i < leaves.size(); ++i) {
        staged_[i] = DeviceType<T>::to_device(leaves[i]);
      }
      return std::as_writable_bytes(std::span(staged_.data(), staged_.size()));
    } else {
      return host_bytes();
    }
  }

  void unstage([[maybe_unused]] bool keep) override {
    if constexpr (Bound<T> && Returnable<T>) {
      for (std::size_t i = 0; keep && i < leaves.size(); ++i) {
        DeviceType<T>::from_device(leaves[i], staged_[i]);
      }
    }
    staged_ = decltype(staged_)();
  }

  std::vector<std::conditional_t<std::is_same_v<T, bool>, Flag, T>> leaves;

private:
  std::vector<device_form<T>> staged_;
};

[[noreturn]] CUKILN_API void throw_bad_index(std::size_t index, std::size_t size);

}  // namespace cukiln::detail
