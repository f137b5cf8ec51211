#include "variant/learner.hpp"

#include "support/text.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

namespace cukiln::detail {
namespace {

constexpr std::size_t largest_struct = 512;
constexpr std::size_t most_shapes = 8;
/// How often a window must have a value, or a shape.
constexpr std::size_t repeats = 3;

/// The driver reserves the addresses of device memory in the process too.
bool is_address(std::uint64_t number) {
  const auto page = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  return number >> 32 != 0 &&
         ::msync(reinterpret_cast<void*>(number / page * page), 1, MS_ASYNC) == 0;
}

template <class Row>
std::size_t distinct(const std::vector<Row>& rows, std::size_t column) {
  std::set<std::uint64_t> values;
  for (const Row& row : rows) values.insert(row[column]);
  return values.size();
}

}  // namespace

Learner::Learner(const KernelRecord& kernel) : kernel_(kernel) {
  const auto add = [&](std::size_t value, std::size_t size, Role role) {
    for (const Word word :
         words_of(value, size, role == Role::member || role == Role::block ? 4 : 8))
      columns_.push_back({word, role});
  };
  for (std::size_t i = 0; i < kernel.params.size(); ++i) {
    const TypeLevel& type = kernel.params[i].front();
    if (is_data_pointer(kernel.params[i])) {
      add(i, type.size, Role::pointer);
    } else if (type.kind == TypeKind::value || type.kind == TypeKind::view ||
               type.kind == TypeKind::floating) {
      if (type.size <= largest_struct && can_be_folded(kernel.params[i]))
        add(i, type.size, Role::member);
    } else if (type.kind <= TypeKind::unsigned_integer && type.size <= 8) {
      add(i, type.size, Role::integer);
    }
  }
  add(kernel.params.size(), block_size_bytes, Role::block);
  cells_ = std::vector<std::atomic<std::uint64_t>>(window * columns_.size());
}

void Learner::restart() {
  written_ = 0;
  taken_ = 0;
}

/// Which words may be constants, as far as their own values tell.
std::vector<bool> Learner::foldable(const std::vector<Row>& rows,
                                    std::span<const Earlier> earlier) const {
  std::vector<bool> may(columns_.size(), true);
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const auto& word = columns_[c].word;
    const Role role = columns_[c].role;
    if (role == Role::pointer) may[c] = false;
    const bool starts_long =
        role != Role::block && word.offset % 8 == 0 &&
        (word.size == 8 || (c + 1 < columns_.size() && columns_[c + 1].word.value == word.value));
    const auto points = [&](const Row& row) {
      return is_address(word.size == 8 ? row[c] : row[c] | row[c + 1] << 32);
    };
    if (may[c] && starts_long && std::ranges::any_of(rows, points))
      may[c] = may[c + (word.size == 8 ? 0 : 1)] = false;

    // A slow counter looks constant in each window, but leaves a trail of variants behind it.
    std::map<std::uint64_t, int> others;
    for (const auto& [folding, was_used] : earlier) {
      const KnownBits& known = folding->values[word.value];
      if (role == Role::block || known.mask.empty() ||
          known.mask.substr(word.offset, word.size) != std::string(word.size, '\xff'))
        continue;
      std::uint64_t value = 0;
      std::memcpy(&value, &known.bits[word.offset], word.size);
      if (std::ranges::none_of(rows, [&](const Row& row) { return row[c] == value; }))
        others.emplace(value, was_used ? 1 : 2);
    }
    int doubt = 0;
    for (const auto& other : others) doubt += other.second;
    if (doubt >= 4) may[c] = false;
  }
  return may;
}

Folding Learner::folding_for(const std::vector<const Row*>& rows,
                             const std::vector<bool>& folded) const {
  Folding folding{.symbol = kernel_.symbol,
                  .values = std::vector<KnownBits>(kernel_.params.size() + 1)};
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const auto [word, role] = columns_[c];
    std::uint64_t any = 0;
    for (const Row* row : rows) any |= (*row)[c];
    std::uint64_t mask = folded[c] ? ~std::uint64_t{0} : 0;
    // Of a value that varies, its alignment and that it is small help divisions and indexing.
    if (!folded[c] && role != Role::member && word.size >= 4) {
      if (any % useful_alignment == 0) mask |= useful_alignment - 1;
      if (role == Role::integer && any >> 31 == 0) mask |= ~std::uint64_t{0} << 31;
    }
    if (mask == 0) continue;
    KnownBits& known = folding.values[word.value];
    const std::size_t size =
        role == Role::block ? block_size_bytes : kernel_.params[word.value].front().size;
    known.mask.resize(size);
    known.bits.resize(size);
    known.is_address = role == Role::pointer;
    const std::uint64_t bits = any & mask;
    std::memcpy(&known.mask[word.offset], &mask, word.size);
    std::memcpy(&known.bits[word.offset], &bits, word.size);
  }
  return folding;
}

std::vector<Folding> Learner::propose(std::span<const Earlier> earlier, bool rare) const {
  std::vector<Row> rows(std::min(written_.load(std::memory_order_acquire), window));
  if (rows.size() < (rare ? 1 : few)) return {};
  for (std::size_t i = 0; i < rows.size() * columns_.size(); ++i)
    rows[i / columns_.size()].push_back(cells_[i]);

  std::vector<bool> folded = foldable(rows, earlier);
  std::vector<std::size_t> variety(columns_.size());
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    if (folded[c]) variety[c] = distinct(rows, c);
    if (variety[c] > 1 && rows.size() < window) return {};
    if (columns_[c].role == Role::block) variety[c] = 0;
  }
  // The word with the most values stays an argument, until what is left is a few shapes.
  std::map<Row, std::vector<const Row*>> shapes;
  while (true) {
    shapes.clear();
    for (const Row& row : rows) {
      Row shape;
      for (std::size_t c = 0; c < row.size(); ++c) shape.push_back(folded[c] ? row[c] : 0);
      shapes[shape].push_back(&row);
    }
    const auto most = std::ranges::max_element(variety);
    if (shapes.size() <= most_shapes || *most <= 1) break;
    folded[static_cast<std::size_t>(most - variety.begin())] = false;
    *most = 0;
  }
  std::multimap<std::size_t, Folding, std::greater<>> by_count;
  for (const auto& [shape, its_rows] : shapes) {
    if (its_rows.size() >= std::min(repeats, rows.size()))
      by_count.emplace(its_rows.size(), folding_for(its_rows, folded));
  }
  std::vector<Folding> foldings;
  for (auto& one : by_count) foldings.push_back(std::move(one.second));
  return foldings;
}

}  // namespace cukiln::detail
