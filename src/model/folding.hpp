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
  /// One for each parameter, and then one for the block's three sizes.
  std::vector<KnownBits> values{};
  /// By baked(), and so never for a launch that does not ask.
  bool requested = false;

  [[nodiscard]] bool empty() const { return symbol.empty(); }
  bool operator==(const Folding&) const = default;
  static auto fields(auto& s) { return std::tie(s.symbol, s.values, s.requested); }
};

/// One of the ways to build a variant. They all give the same results.
struct VariantForm {
  /// If not, it differs from the plain kernel only in its registers.
  bool folds = true;
  /// The most that a thread may have. 0 leaves the choice to ptxas.
  std::uint32_t registers = 0;
  /// It has constant memory of its own, which each launch first fills from the module's. Otherwise
  /// it reads the module's as global memory, which is slower but needs no copy.
  bool copies_constants = true;

  bool operator==(const VariantForm&) const = default;
  static auto fields(auto& s) { return std::tie(s.folds, s.registers, s.copies_constants); }
};

template <>
struct Sections<VariantForm> {
  static void of(auto& form, auto section) {
    section("folds", form.folds);
    section("registers", form.registers);
    section("copies constants", form.copies_constants);
  }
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
    std::string unused;  // the first bundles with variants have it
    section("instance", unused);
    section("values", folding.values);
    section("requested", folding.requested);
  }
};

}  // namespace cukiln::detail
