#include "tune/comparer.hpp"

#include "driver/memory.hpp"
#include "support/text.hpp"
#include "tune/closeness.hpp"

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

std::vector<unsigned char> Comparer::fetch(const void* array, const Region& region,
                                           std::size_t first, std::size_t count) {
  const std::size_t size = region.elements.size;
  std::vector<unsigned char> bytes(std::min(count, region.count - first) * size);
  download({static_cast<char*>(const_cast<void*>(array)) + first * size, bytes.size(), 1},
           bytes.data(), bytes.size(), stream_.native());
  return bytes;
}

std::vector<unsigned> Comparer::screen(const Screening& arrays, const Region& region,
                                       const Typical& typical) {
  std::vector<unsigned> passed((arrays.elements - 1) / arrays.chunk_elements + 1);
  if (passed.size() > passed_room_) {
    passed_ = allocate(passed.size(), sizeof(unsigned));
    passed_room_ = passed.size();
  }
  check(driver().fill_32(address_of(passed_.get<void>()), 0, passed.size(), stream_.native()),
        "clearing memory");
  for (std::size_t i = 0; i < typical.size(); ++i)
    aids_.screen(arrays, region.elements.fields[i], typical[i], passed_.get<unsigned>(), stream_);
  download({passed_.get<void>(), passed.size(), sizeof(unsigned)}, passed.data(), passed.size(),
           stream_.native());
  return passed;
}

std::string Comparer::first_difference(const Region& region, const void* wanted,
                                       const Typical& typical) {
  const std::size_t size = region.elements.size;
  const std::vector<Field>& fields = region.elements.fields;
  const std::size_t each = std::max<std::size_t>(chunk_bytes / size, 1);
  const auto passed = screen({region.address, wanted, region.count, size, each}, region, typical);
  std::string found;
  for (std::size_t chunk = 0; chunk < passed.size() && found.empty(); ++chunk) {
    if (passed[chunk] == fields.size()) continue;
    const auto got = fetch(region.address, region, chunk * each, each);
    const auto right = fetch(wanted, region, chunk * each, each);
    if (std::memcmp(got.data(), right.data(), got.size()) == 0) continue;
    for (std::size_t i = 0; i < fields.size() && found.empty(); ++i) {
      const Scalar& scalar = fields[i].scalar;
      all_numbers(fields[i], size, got.size(), [&](std::size_t at) {
        if (is_close(&got[at], &right[at], scalar.bytes, scalar.exponent_bits, scalar.tolerance,
                     typical[i]))
          return true;
        found = fmt::format("{} has {} for {} at element {}{}", region.label,
                            number_text(&got[at], scalar), number_text(&right[at], scalar),
                            chunk * each + at / size,
                            size == scalar.bytes ? "" : fmt::format(", byte {}", at % size));
        return false;
      });
    }
  }
  return found;
}

std::string Comparer::difference(const Region& region, const void* wanted, const Typical& typical) {
  Region tolerant = region;
  for (Field& field : tolerant.elements.fields)
    field.scalar.tolerance = tolerance_.value_or(field.scalar.tolerance);
  return first_difference(tolerant, wanted, typical);
}

bool Comparer::equals(const Region& region, const void* copy) {
  Region exact = region;
  exact.elements = elements_named("", region.elements.size);
  return first_difference(exact, copy, {0}).empty();
}

Typical Comparer::typical(const Region& region, const void* before) {
  constexpr std::size_t windows = 32;
  const std::size_t size = region.elements.size;
  const std::vector<Field>& fields = region.elements.fields;
  const std::size_t width = std::max<std::size_t>(4096 / size, 1);
  std::vector<std::vector<double>> sizes(fields.size());
  for (std::size_t first = 0; first < region.count;
       first += std::max(width, region.count / windows)) {
    const auto now = fetch(region.address, region, first, width);
    const auto old = fetch(before, region, first, width);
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
