// The binary encoding by position, for messages to workers, hashed keys and small cache entries.
//
// Numbers and enums are little-endian at their own width. A string, vector or map is a 32-bit count
// and then its items, so no two values share an encoding. A struct is what its `fields` lists, and
// a variant is a byte for its index and then its value.
#pragma once

#include <cukiln/error.hpp>

#include "support/hash.hpp"

#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

namespace cukiln::detail {

static_assert(std::endian::native == std::endian::little);

class CorruptData : public Error {
public:
  using Error::Error;
};

template <class T>
void write_value(std::string& out, const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    const std::string_view text = value;
    write_value(out, static_cast<std::uint32_t>(text.size()));
    out += text;
  } else if constexpr (requires { value.begin(); }) {
    write_value(out, static_cast<std::uint32_t>(value.size()));
    for (const auto& item : value) write_value(out, item);
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    write_value(out, static_cast<std::uint8_t>(value.index()));
    std::visit([&](const auto& held) { write_value(out, held); }, value);
  } else if constexpr (requires { T::fields(value); }) {
    write_value(out, T::fields(value));
  } else {
    std::apply([&](const auto&... field) { (write_value(out, field), ...); }, value);
  }
}

inline std::string_view take_bytes(std::string_view& in, std::size_t count) {
  if (count > in.size()) throw CorruptData("it ends too early");
  const std::string_view taken = in.substr(0, count);
  in.remove_prefix(count);
  return taken;
}

template <class... T>
void select_alternative(std::variant<T...>& value, std::size_t index) {
  if (index >= sizeof...(T)) throw CorruptData("it has a value of no known kind");
  ((index-- == 0 ? void(value.template emplace<T>()) : void()), ...);
}

/// A std::string_view that is read points into `in`.
template <class T>
void read_value(std::string_view& in, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = take_bytes(in, 1)[0] != 0;
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    std::memcpy(&value, take_bytes(in, sizeof value).data(), sizeof value);
  } else if constexpr (requires { value.begin(); }) {
    std::uint32_t count = 0;
    read_value(in, count);
    value = T();  // a member may start with elements of its own
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      value = take_bytes(in, count);
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (; count > 0; --count) {
        typename T::key_type key{};
        read_value(in, key);
        read_value(in, value[key]);
      }
    } else if constexpr (requires { typename T::key_type; }) {
      for (typename T::key_type key{}; count > 0; --count) {
        read_value(in, key);
        value.insert(key);
      }
    } else {
      // A false count runs out of input before it can claim much memory.
      value.reserve(std::min<std::size_t>(count, in.size() / 8));
      for (; count > 0; --count) read_value(in, value.emplace_back());
    }
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    select_alternative(value, static_cast<std::uint8_t>(take_bytes(in, 1)[0]));
    std::visit([&](auto& held) { read_value(in, held); }, value);
  } else if constexpr (requires { T::fields(value); }) {
    auto fields = T::fields(value);
    read_value(in, fields);
  } else {
    std::apply([&](auto&... field) { (read_value(in, field), ...); }, value);
  }
}

template <class... T>
std::string encode(const T&... values) {
  std::string out;
  (write_value(out, values), ...);
  return out;
}

/// Throws CorruptData.
template <class T>
T decode(std::string_view in) {
  T value{};
  read_value(in, value);
  if (!in.empty()) throw CorruptData("it has bytes past its end");
  return value;
}

template <class... T>
Hash hash_of(const T&... values) {
  return hash_bytes(encode(values...));
}

}  // namespace cukiln::detail
