#include "variant/race.hpp"

#include "support/hash.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace cukiln::detail {
namespace {

constexpr std::size_t most_finals = 9;

}  // namespace

Race::Race(RaceRecord record)
    : record_(std::move(record)),
      heats_(record_.is_brief ? 1 : 3),
      finals_(record_.is_brief ? 3 : most_finals) {
  for (RaceRecord::Entrant& entrant : record_.entrants) {
    entrant.times.reserve(heats_ + finals_);
    started_.push_back(entrant.times.size());
  }
}

void Race::finished(std::size_t entrant, double time) {
  record_.entrants.at(entrant).times.push_back(static_cast<float>(time));
}

double Race::median(std::size_t entrant, std::size_t first, std::size_t count) const {
  std::array<float, most_finals> sorted{};
  const std::span part = std::span(sorted).first(count);
  std::ranges::partial_sort_copy(std::span(record_.entrants[entrant].times).subspan(first, count),
                                 part);
  return part[count / 2];
}

std::optional<std::array<std::size_t, 3>> Race::finalists() const {
  if (std::ranges::any_of(record_.entrants,
                          [&](const auto& one) { return one.times.size() < heats_; }))
    return std::nullopt;
  const auto beats = [&](std::size_t one, std::size_t other) {
    return median(one, 0, heats_) < median(other, 0, heats_);
  };
  std::size_t best = 1;
  std::size_t second = 1;
  for (std::size_t i = 2; i < record_.entrants.size(); ++i) {
    if (beats(i, best)) {
      second = std::exchange(best, i);
    } else if (second == best || beats(i, second)) {
      second = i;
    }
  }
  return std::array{plain, best, second};
}

std::optional<std::size_t> Race::next() const {
  const auto last = finalists();
  // Each round has another order, which is fair to launches that take turns or that grow.
  const auto turn = [&](std::size_t i) {
    const std::array place{started_[i], i};
    return std::pair(started_[i],
                     hash_bytes({reinterpret_cast<const char*>(place.data()), sizeof place}).low);
  };
  std::optional<std::size_t> next;
  for (std::size_t i = 0; i < started_.size(); ++i) {
    const std::size_t needed = heats_ + (last && std::ranges::count(*last, i) != 0 ? finals_ : 0);
    if (started_[i] < needed && (!next || turn(i) < turn(*next))) next = i;
  }
  return next;
}

std::optional<Race::Result> Race::result() const {
  const auto last = finalists();
  if (!last || std::ranges::any_of(*last, [&](std::size_t i) {
        return record_.entrants[i].times.size() < heats_ + finals_;
      }))
    return std::nullopt;
  const auto time = [&](std::size_t i) { return median(i, heats_, finals_); };
  const auto times = [&](std::size_t i) {
    return std::span(record_.entrants[i].times).subspan(heats_, finals_);
  };
  const std::size_t best = std::ranges::min((*last)[1], (*last)[2], {}, time);
  // One that is no faster wins so many of the pairs about once in 200 races.
  std::size_t wins = 0;
  for (const float own : times(best))
    wins += static_cast<std::size_t>(
        std::ranges::count_if(times(plain), [&](float other) { return own < 0.995F * other; }));
  return Result{wins * 100 >= finals_ * finals_ * 85 ? best : plain,
                time(best) > 0 ? time(plain) / time(best) : 1};
}

void reopen_if_unclear(RaceRecord& race) {
  constexpr double worth_another_race = 1.1;
  const auto result = race.entrants.size() > 1 ? Race(race).result() : std::nullopt;
  if (!result || result->winner != Race::plain || result->speedup < worth_another_race) return;
  for (RaceRecord::Entrant& entrant : race.entrants) entrant.times.clear();
}

std::vector<std::size_t> needed_entrants(const RaceRecord& race) {
  const auto result = race.entrants.size() > 1 ? Race(race).result() : std::nullopt;
  std::vector<std::size_t> needed;
  for (std::size_t i = 1; i < race.entrants.size(); ++i) {
    if (!result || result->winner == i) needed.push_back(i);
  }
  return needed;
}

}  // namespace cukiln::detail
