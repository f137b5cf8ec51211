#include "tune/trial/comparer.hpp"

#include <cukiln/buffer.hpp>

#include "driver/memory.hpp"
#include "support/text.hpp"
#include "tune/trial/closeness.hpp"

#include <cstring>

namespace cukiln::detail::tuning {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 16;

std::string number_text(const unsigned char* at, const Scalar& scalar) {
  const unsigned long long bits = bits_at(at, scalar.bytes);
  return scalar.exponent_bits == 0
             ? fmt::format("{:#x}", bits)
             : fmt::format("{:.{}g}", floating_value(bits, scalar.bytes, scalar.exponent_bits),
                           scalar.bytes == sizeof(double) ? 15 : 7);
}

/// Calls `visit` with the offset of each of the field's numbers in `bytes`, until it gives false.
bool all_numbers(const Field& field, std::size_t element_size, std::size_t bytes, auto visit) {
  for (std::size_t element = 0; element < bytes; element += element_size) {
    for (std::size_t i = 0; i < field.count; ++i) {
      if (!visit(element + field.offset + i * field.scalar.bytes)) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<unsigned char> Comparer::fetch(const Segment& segment, Address copy, std::size_t first,
                                           std::size_t count) {
  const std::size_t size = segment.elements.size;
  std::vector<unsigned char> bytes(std::min(count * size, segment.bytes - first * size));
  download({device_ptr<void>(copy + first * size), bytes.size(), 1}, bytes.data(), bytes.size(),
           stream_.native());
  return bytes;
}

std::vector<unsigned> Comparer::screen(const Segment& segment, Address got, Address wanted,
                                       std::size_t chunk, const std::vector<double>& slack) {
  std::size_t size = segment.elements.size;
  std::size_t count = segment.bytes / size;
  std::vector<unsigned> passed((count - 1) / chunk + 1);
  if (!screen_ || size > 1U << 30) return passed;
  if (passed.size() > passed_room_) {
    passed_ = allocate(passed.size(), sizeof(unsigned));
    passed_room_ = passed.size();
  }
  void* counts = passed_.get<void>();
  check(driver().fill_32(address_of(counts), 0, passed.size(), stream_.native()),
        "clearing memory");
  for (std::size_t i = 0; i < slack.size(); ++i) {
    Field part = segment.elements.parts[i];
    double own = slack[i];
    std::array<void*, 12> params{&got,
                                 &wanted,
                                 &count,
                                 &size,
                                 &chunk,
                                 &part.offset,
                                 &part.count,
                                 &part.scalar.bytes,
                                 &part.scalar.exponent_bits,
                                 &part.scalar.tolerance,
                                 &own,
                                 &counts};
    check(driver().launch(screen_, static_cast<unsigned>(passed.size()), 1, 1, 256, 1, 1, 0,
                          stream_.native(), params.data(), nullptr),
          "comparing memory");
  }
  download({counts, passed.size(), sizeof(unsigned)}, passed.data(), passed.size(),
           stream_.native());
  return passed;
}

std::string Comparer::difference(const Segment& segment, Address got, Address wanted,
                                 const Typical& typical) {
  Segment tolerant = segment;
  std::vector<Field>& parts = tolerant.elements.parts;
  std::vector<double> slack;
  for (Field& part : parts) {
    if (setup_.tolerance >= 0) part.scalar.tolerance = setup_.tolerance;
    slack.push_back(setup_.absolute_tolerance +
                    (typical.empty() ? 0 : part.scalar.tolerance * typical[slack.size()]));
  }
  const std::size_t size = segment.elements.size;
  const std::size_t each = std::max<std::size_t>(chunk_bytes / size, 1);
  const std::vector<unsigned> passed = screen(tolerant, got, wanted, each, slack);
  std::string found;
  for (std::size_t chunk = 0; chunk < passed.size() && found.empty(); ++chunk) {
    if (passed[chunk] == parts.size()) continue;
    const auto own = fetch(segment, got, chunk * each, each);
    const auto right = fetch(segment, wanted, chunk * each, each);
    if (std::memcmp(own.data(), right.data(), own.size()) == 0) continue;
    for (std::size_t i = 0; i < parts.size() && found.empty(); ++i) {
      const Scalar& scalar = parts[i].scalar;
      all_numbers(parts[i], size, own.size(), [&](std::size_t at) {
        if (is_close(&own[at], &right[at], scalar.bytes, scalar.exponent_bits, scalar.tolerance,
                     slack[i]))
          return true;
        found = fmt::format("{} has {} for {} at element {}{}", segment.label,
                            number_text(&own[at], scalar), number_text(&right[at], scalar),
                            chunk * each + at / size,
                            size == scalar.bytes ? "" : fmt::format(", byte {}", at % size));
        return false;
      });
    }
  }
  return found;
}

bool Comparer::equals(std::size_t bytes, Address one, Address other) {
  const unsigned word = bytes % 8 == 0 ? 8 : 1;
  return difference({.bytes = bytes, .elements = {word, {{{word}, 0, 1}}}}, one, other, {}).empty();
}

Typical Comparer::typical(const Segment& segment, Address written, Address before) {
  constexpr std::size_t windows = 32;
  const std::size_t size = segment.elements.size;
  const std::size_t count = segment.bytes / size;
  const std::vector<Field>& fields = segment.elements.parts;
  const std::size_t width = std::max<std::size_t>(4096 / size, 1);
  std::vector<std::vector<double>> sizes(fields.size());
  for (std::size_t first = 0; first < count; first += std::max(width, count / windows)) {
    const auto now = fetch(segment, written, first, width);
    const auto old = fetch(segment, before, first, width);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const Scalar& scalar = fields[i].scalar;
      all_numbers(fields[i], size, scalar.exponent_bits == 0 ? 0 : now.size(), [&](std::size_t at) {
        const unsigned long long bits = bits_at(&now[at], scalar.bytes);
        const double value = std::abs(floating_value(bits, scalar.bytes, scalar.exponent_bits));
        if (bits != bits_at(&old[at], scalar.bytes) && std::isfinite(value) && value != 0)
          sizes[i].push_back(value);
        return true;
      });
    }
  }
  Typical medians;
  for (std::vector<double>& all : sizes) {
    // So that a value which stands for "none", such as FLT_MAX, counts once.
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
    medians.push_back(all.empty() ? 0 : all[(all.size() - 1) / 2]);
  }
  return medians;
}

}  // namespace cukiln::detail::tuning
