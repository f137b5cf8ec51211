#include "tune/space/search_space.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace cukiln::detail {
namespace {

constexpr std::size_t brief_look = 20'000;
constexpr std::size_t long_look = std::size_t{1} << 23;
/// Misses in a row from which valid points count as rare.
constexpr std::size_t rare_from = 200;

/// One to one on the numbers of `width` bits.
std::uint64_t shuffled(std::uint64_t number, unsigned width, std::uint64_t key) {
  const std::uint64_t mask = (std::uint64_t{1} << width) - 1;
  for (int round = 0; round < 4; ++round) {
    number = (number + std::rotl(key, 16 * round)) * 0xD6E8FEB86659FD93 & mask;
    number ^= number >> (width / 2 + 1);
  }
  return number;
}

}  // namespace

SearchAxis::SearchAxis(const std::vector<double>& values)
    : by_rank(values.size()),
      rank(values.size()),
      is_power_of_two(values.size()),
      uses(values.size()) {
  std::iota(by_rank.begin(), by_rank.end(), 0U);
  std::ranges::stable_sort(by_rank, {}, [&](std::uint32_t index) {
    return std::isnan(values[index]) ? HUGE_VAL : values[index];
  });
  for (std::uint32_t at = 0; at < size(); ++at) {
    rank[by_rank[at]] = at;
    int exponent = 0;
    is_power_of_two[at] = values[at] == 0 || std::frexp(values[at], &exponent) == 0.5;
    if (is_power_of_two[at]) powers_of_two.push_back(at);
  }
  has_order = std::ranges::count_if(values, [](double value) { return !std::isnan(value); }) > 1;
}

SearchSpace::SearchSpace(const std::vector<std::vector<double>>& axes,
                         std::function<bool(const Point&)> is_valid, Random& random)
    : axes_(axes.begin(), axes.end()),
      is_valid_(std::move(is_valid)),
      random_(random),
      shuffle_(random.bits()),
      scratch_(axes.size()) {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::size_t count = axes[i].size();
    if (count > 1) varying_.push_back(i);
    if (count == 0)
      size_ = 0;
    else if (size_ && *size_ <= (std::uint64_t{1} << 62) / count)
      *size_ *= count;
    else
      size_.reset();
  }
}

bool SearchSpace::contains(const Point& point) const {
  return std::ranges::equal(point, axes_, std::less(), {}, &SearchAxis::size);
}

bool SearchSpace::is_free(const Point& point) const {
  const auto found = known_.find(point);
  return found != known_.end() ? !found->second : !is_valid_ || is_valid_(point);
}

void SearchSpace::take(const Point& point) {
  const auto [entry, added] = known_.try_emplace(point, false);
  if (added) in_order_.push_back(&entry->first);
  if (std::exchange(entry->second, true)) return;
  for (std::size_t i = 0; i < axes_.size(); ++i) ++axes_[i].uses[point[i]];
}

std::optional<Point> SearchSpace::unlike_those_taken() {
  const std::vector<Point> some = sample(32);
  if (some.empty()) return std::nullopt;
  return std::ranges::min(some, {}, [&](const Point& point) {
    int sum = 0;
    for (std::size_t i = 0; i < axes_.size(); ++i)
      sum += axes_[i].uses[point[i]] - (axes_[i].is_power_of_two[point[i]] ? 2 : 0);
    return sum;
  });
}

/// Whether it is valid and new.
bool SearchSpace::consider(const Point& point) {
  if (is_valid_ && !is_valid_(point)) return false;
  const auto [entry, added] = known_.try_emplace(point, false);
  if (added) {
    in_order_.push_back(&entry->first);
    stock_.push_back(&*entry);
  }
  return added;
}

bool SearchSpace::walk() {
  std::uint64_t number = 0;
  std::uint64_t step = step_;
  if (size_) {
    const auto width = static_cast<unsigned>(std::bit_width(*size_ - 1));
    do number = shuffled(step++, width, shuffle_);
    while (number >= *size_);
  }
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    scratch_[i] = static_cast<std::uint32_t>((size_ ? number : random_.bits()) % axes_[i].size());
    number /= axes_[i].size();
  }
  const bool is_new = consider(scratch_);
  // Only now, so that an exception skips no point.
  step_ = step;
  ++walked_;
  return is_new;
}

/// Constraints bound products, ask one value to divide another, or ask two to be equal.
bool SearchSpace::guess() {
  if (!in_order_.empty() && random_.below(2) == 0) {
    scratch_ = *in_order_[random_.below(in_order_.size())];
    do nudge(scratch_);
    while (random_.below(3) != 0);
    return consider(scratch_);
  }
  enum Kind { small, large, powers, level, kinds };
  const std::size_t kind = random_.below(kinds);
  const double share = random_.fraction();
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const SearchAxis& axis = axes_[i];
    const double place = kind == level ? share : share * share * random_.fraction();
    const auto rank = static_cast<std::size_t>(place * static_cast<double>(axis.size()));
    scratch_[i] = kind == powers && !axis.powers_of_two.empty()
                      ? axis.powers_of_two[random_.below(axis.powers_of_two.size())]
                      : axis.by_rank[kind == large ? axis.size() - 1 - rank : rank];
  }
  if (random_.below(2) == 0) nudge(scratch_);
  return consider(scratch_);
}

void SearchSpace::nudge(Point& point) {
  if (varying_.empty()) return;
  const std::size_t which = varying_[random_.below(varying_.size())];
  const SearchAxis& axis = axes_[which];
  std::uint32_t& index = point[which];
  if (axis.size() > 8 && !axis.powers_of_two.empty() && random_.below(4) == 0) {
    index = axis.powers_of_two[random_.below(axis.powers_of_two.size())];
    return;
  }
  // Every scale of step is as likely as any other.
  const auto far = static_cast<std::size_t>(std::pow(axis.size(), random_.fraction()));
  const std::size_t step = random_.below(2) == 0 ? far : axis.size() - far;
  index = axis.by_rank[(axis.rank[index] + step) % axis.size()];
}

std::vector<Point> SearchSpace::sample(std::size_t count) {
  std::erase_if(stock_, [](const auto* entry) { return entry->second; });
  for (std::size_t tries = 0, misses = 0; stock_.size() < count && walked_ != size_; ++tries) {
    if (tries >= (stock_.empty() ? long_look : brief_look)) break;
    misses = walk() ? 0 : misses + 1;
    if (misses >= rare_from && (tries < brief_look || tries % 8 == 0)) guess();
  }
  std::vector<Point> points;
  for (std::size_t i = 0; i < std::min(count, stock_.size()); ++i) {
    std::swap(stock_[i], stock_[i + random_.below(stock_.size() - i)]);
    points.push_back(stock_[i]->first);
  }
  return points;
}

}  // namespace cukiln::detail
