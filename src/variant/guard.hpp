// The values of a launch, as the driver takes them: a pointer to each parameter, and then one to
// the block's three sizes.
#pragma once

#include <cukiln/kernel.hpp>

#include "model/artifact.hpp"
#include "model/folding.hpp"

#include <cstring>

namespace cukiln::detail {

/// What is known of a pointer, if anything. No load or store is wider.
constexpr std::uint64_t useful_alignment = 16;
constexpr std::size_t block_size_bytes = 3 * sizeof(unsigned);

/// 1, 2, 4 or 8 bytes of one value.
struct Word {
  std::uint16_t value;
  std::uint16_t offset;
  std::uint16_t size;

  [[nodiscard]] std::uint64_t read(void* const* values) const {
    const char* at = static_cast<const char*>(values[value]) + offset;
    const auto as = [at](auto number) -> std::uint64_t {
      return std::memcpy(&number, at, sizeof number), number;
    };
    return size == 4   ? as(std::uint32_t())
           : size == 8 ? as(std::uint64_t())
           : size == 1 ? as(std::uint8_t())
                       : as(std::uint16_t());
  }
};

/// Cuts a value into words of at most `widest` bytes.
std::vector<Word> words_of(std::size_t value, std::size_t size, std::size_t widest);
/// Whether its alignment is worth knowing.
bool is_data_pointer(const DeviceTypeInfo& param);
/// A tensor map must stay where the launch put it.
bool can_be_folded(const DeviceTypeInfo& param);

/// Whether a launch fits a variant.
class Guard {
public:
  /// Throws CorruptData unless the folding is one for such a kernel.
  Guard(const KernelRecord& kernel, const Folding& folding);

  [[nodiscard]] bool passes(void* const* values) const {
    for (const Check& check : checks_) {
      if (((check.word.read(values) & check.mask) == check.bits) != check.wanted) return false;
    }
    return true;
  }

private:
  struct Check {
    Word word;
    bool wanted;
    std::uint64_t mask;
    std::uint64_t bits;
  };

  std::vector<Check> checks_;
};

/// Of the baked arguments, the block and the pointers' alignment.
Folding requested_folding(const KernelRecord& kernel, const std::vector<std::size_t>& baked,
                          void* const* values);
Dim3 block_of(const Folding& folding);
/// As VariantInfo::folded.
std::vector<std::string> describe_folding(const KernelRecord& kernel, const Folding& folding);

}  // namespace cukiln::detail
