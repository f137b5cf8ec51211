// For kernels and for the host. Any kernel can include it, with no include path.
#ifndef CUKILN_DEVICE_VIEW_HPP
#define CUKILN_DEVICE_VIEW_HPP

#ifdef __CUDACC__
#define CUKILN_DETAIL_BOTH __host__ __device__
#else
#define CUKILN_DETAIL_BOTH
#endif

namespace cukiln {

/// A pointer and a size: the form in which a kernel takes a Vector or a Buffer whole.
/// `View<const T>` is read-only; `const View<T>` is not.
template <class T>
class View {
public:
  using value_type = T;
  using size_type = decltype(sizeof(0));

  View() = default;
  CUKILN_DETAIL_BOTH constexpr View(T* data, size_type size) : data_(data), size_(size) {}
  CUKILN_DETAIL_BOTH constexpr operator View<const T>() const { return {data_, size_}; }

  CUKILN_DETAIL_BOTH constexpr T* data() const { return data_; }
  CUKILN_DETAIL_BOTH constexpr size_type size() const { return size_; }
  CUKILN_DETAIL_BOTH constexpr bool empty() const { return size_ == 0; }
  CUKILN_DETAIL_BOTH constexpr T& operator[](size_type index) const { return data_[index]; }
  CUKILN_DETAIL_BOTH constexpr T* begin() const { return data_; }
  CUKILN_DETAIL_BOTH constexpr T* end() const { return data_ + size_; }

private:
  T* data_ = nullptr;
  size_type size_ = 0;
};

}  // namespace cukiln

#undef CUKILN_DETAIL_BOTH
#endif
