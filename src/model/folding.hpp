// What a variant of a kernel takes for granted about its launches.
#pragma once

#include "support/sections.hpp"

#include <string>
#include <vector>

namespace cukiln::detail {

/// The bits of one value that are known. Both strings are as long as the value, or empty.
struct KnownBits {
  std::string mask{};
  std::string bits{};
  /// The mask then tells an alignment.
  bool is_address = false;

  [[nodiscard]] bool is_whole() const {
    return !mask.empty() && mask.find_first_not_of('\xff') == std::string::npos;
  }
  bool operator==(const KnownBits&) const = default;
  static auto fields(auto& s) { return std::tie(s.mask, s.bits, s.is_address); }
};

struct Folding {
  /// Of the plain kernel. Empty for no variant at all.
  std::string symbol{};
  /// The expression that it was asked for by, if it is an instance.
  std::string instance{};
  /// One for each parameter, and then one for the block's three sizes.
  std::vector<KnownBits> values{};
  /// By baked(), and so never for a launch that does not ask.
  bool requested = false;

  [[nodiscard]] bool empty() const { return symbol.empty(); }
  bool operator==(const Folding&) const = default;
  static auto fields(auto& s) { return std::tie(s.symbol, s.instance, s.values, s.requested); }
};

template <>
struct Sections<KnownBits> {
  static void of(auto& known, auto section) {
    section("mask", known.mask);
    section("bits", known.bits);
    section("address", known.is_address);
  }
};

template <>
struct Sections<Folding> {
  static void of(auto& folding, auto section) {
    section("symbol", folding.symbol);
    section("instance", folding.instance);
    section("values", folding.values);
    section("requested", folding.requested);
  }
};

}  // namespace cukiln::detail
