#pragma once

#include <concepts>

namespace cukiln {

/// Binds a host type to the different type that kernels take for it, as an argument and as an
/// element of a Vector. Either give the host type these members:
///
///     using device_type = D;
///     D to_device() const;
///     void from_device(const D&);
///
/// or specialise this template:
///
///     template <> struct cukiln::DeviceType<H> {
///       using type = D;
///       static D to_device(const H&);
///       static void from_device(H&, const D&);
///     };
///
/// Without `from_device`, a Vector of the type passes to read-only parameters only.
template <class Host>
struct DeviceType {};

template <class Host>
requires requires { typename Host::device_type; }
struct DeviceType<Host> {
  using type = typename Host::device_type;

  static type to_device(const Host& host) { return host.to_device(); }
  static void from_device(Host& host, const type& device) requires requires {
    host.from_device(device);
  }
  { host.from_device(device); }
};

namespace detail {

template <class T>
concept Bound = requires {
  typename DeviceType<T>::type;
};

template <class T>
struct DeviceForm {
  using type = T;
};
template <Bound T>
struct DeviceForm<T> {
  using type = typename DeviceType<T>::type;
};
template <class T>
using device_form = typename DeviceForm<T>::type;

/// Whether what a kernel wrote can be brought back as a T.
template <class T>
concept Returnable = !Bound<T> || requires(T & host, const device_form<T>& device) {
  DeviceType<T>::from_device(host, device);
};

}  // namespace detail
}  // namespace cukiln
