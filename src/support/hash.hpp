#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

namespace cukiln::detail {

/// XXH3-128.
struct Hash {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Hash&) const = default;
  static auto fields(auto& self) { return std::tie(self.high, self.low); }
  [[nodiscard]] std::string hex() const;
};

Hash hash_bytes(std::string_view bytes);

}  // namespace cukiln::detail
