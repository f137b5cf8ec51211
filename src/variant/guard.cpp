#include "variant/guard.hpp"

#include "support/elf.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace cukiln::detail {
namespace {

std::uint64_t word_in(const std::string& bytes, Word word) {
  void* const start = const_cast<char*>(bytes.data());
  word.value = 0;
  return word.read(&start);
}

std::string value_text(const TypeLevel& type, const KnownBits& known) {
  const std::size_t size = known.bits.size();
  if (type.kind == TypeKind::floating)
    return size == 4 ? fmt::format("{}", read_at<float>(known.bits, 0))
                     : fmt::format("{}", read_at<double>(known.bits, 0));
  std::vector<std::string> parts;
  for (const Word word :
       words_of(0, size, type.kind == TypeKind::value || type.kind == TypeKind::view ? 4 : 8)) {
    const std::uint64_t bits = word_in(known.bits, word);
    const int spare = 64 - 8 * word.size;
    parts.push_back(word_in(known.mask, word) == 0 ? "?"
                    : type.kind == TypeKind::signed_integer
                        ? std::to_string(static_cast<std::int64_t>(bits << spare) >> spare)
                        : std::to_string(bits));
  }
  return parts.size() == 1 ? parts[0] : '{' + join(parts, ", ") + '}';
}

}  // namespace

std::vector<Word> words_of(std::size_t value, std::size_t size, std::size_t widest) {
  std::vector<Word> words;
  for (std::size_t at = 0; at < size; at += words.back().size) {
    words.push_back({static_cast<std::uint16_t>(value), static_cast<std::uint16_t>(at),
                     static_cast<std::uint16_t>(std::min(std::bit_floor(size - at), widest))});
  }
  return words;
}

bool is_data_pointer(const DeviceTypeInfo& param) {
  return param.front().kind == TypeKind::pointer &&
         !(param.size() == 2 && param[1].name.ends_with(')'));
}

bool can_be_folded(const DeviceTypeInfo& param) {
  constexpr std::size_t tensor_map_alignment = 64;
  return param.front().align < tensor_map_alignment;
}

Guard::Guard(const KernelRecord& kernel, const Folding& folding) {
  const std::size_t count = kernel.params.size();
  if (folding.values.size() != count + 1 || !folding.values.back().is_whole())
    throw CorruptData("it is for other parameters");
  for (std::size_t i = 0; i <= count; ++i) {
    const KnownBits& known = folding.values[i];
    const std::size_t size = i < count ? kernel.params[i].front().size : block_size_bytes;
    const bool is_pointer = i < count && is_data_pointer(kernel.params[i]);
    if (known.mask.empty()) {
      // So that which variant runs never depends on the launches before.
      if (is_pointer && folding.requested)
        checks_.push_back({words_of(i, size, 8)[0], false, useful_alignment - 1, 0});
      continue;
    }
    if (known.mask.size() != size || known.bits.size() != size || known.is_address != is_pointer)
      throw CorruptData("it is for other parameters");
    for (const Word word : words_of(i, size, 8)) {
      if (const std::uint64_t mask = word_in(known.mask, word); mask != 0)
        checks_.push_back({word, true, mask, word_in(known.bits, word)});
    }
  }
  // Sizes tell variants apart soonest.
  std::stable_partition(checks_.begin(), checks_.end(),
                        [](const Check& check) { return check.mask != useful_alignment - 1; });
}

Folding requested_folding(const KernelRecord& kernel, const std::vector<std::size_t>& baked,
                          void* const* values) {
  const std::size_t count = kernel.params.size();
  Folding folding{
      .symbol = kernel.symbol, .values = std::vector<KnownBits>(count + 1), .requested = true};
  const auto fold = [&](std::size_t i, std::size_t size) {
    folding.values[i] = {std::string(size, '\xff'),
                         std::string(static_cast<const char*>(values[i]), size)};
  };
  for (const std::size_t i : baked) fold(i, kernel.params[i].front().size);
  fold(count, block_size_bytes);
  for (std::size_t i = 0; i < count; ++i) {
    if (is_data_pointer(kernel.params[i]) &&
        words_of(i, 8, 8)[0].read(values) % useful_alignment == 0)
      folding.values[i] = {encode(useful_alignment - 1), encode(std::uint64_t{0}), true};
  }
  return folding;
}

Dim3 block_of(const Folding& folding) {
  const auto [x, y, z] = read_at<std::array<unsigned, 3>>(folding.values.back().bits, 0);
  return {x, y, z};
}

std::vector<std::string> describe_folding(const KernelRecord& kernel, const Folding& folding) {
  std::vector<std::string> facts{
      "block = " + join(read_at<std::array<unsigned, 3>>(folding.values.back().bits, 0), " x ")};
  for (std::size_t i = 0; i < kernel.params.size(); ++i) {
    const KnownBits& known = folding.values[i];
    const TypeLevel& type = kernel.params[i].front();
    if (known.mask.empty()) continue;
    const bool has_name = i < kernel.param_names.size() && !kernel.param_names[i].empty();
    const std::string name = has_name ? kernel.param_names[i] : fmt::format("argument {}", i + 1);
    if (known.is_whole() || type.kind == TypeKind::value || type.kind == TypeKind::view) {
      facts.push_back(fmt::format("{} = {}", name, value_text(type, known)));
      continue;
    }
    const std::uint64_t mask = word_in(known.mask, words_of(0, known.mask.size(), 8)[0]);
    const int low = std::countr_one(mask);
    if (low != 0) facts.push_back(fmt::format("{} is a multiple of {}", name, 1 << low));
    if (mask >> low != 0)
      facts.push_back(fmt::format("0 <= {} < 2^{}", name, low + std::countr_zero(mask >> low)));
  }
  return facts;
}

}  // namespace cukiln::detail
