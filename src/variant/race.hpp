// No rule tells which form of a variant is the fastest, or that any beats the plain kernel. So they
// take turns at the program's own launches: first all of them, and then the best two and the plain
// kernel afresh, so that a lucky time wins nothing.
#pragma once

#include "model/history.hpp"

#include <array>
#include <optional>

namespace cukiln::detail {

/// Not thread-safe. Once made, it allocates nothing.
class Race {
public:
  static constexpr std::size_t plain = 0;
  struct Result {
    std::size_t winner = plain;
    /// Of the best variant, even if it has not won.
    double speedup = 1;
  };

  /// It goes on from where `record` stands, which must have the plain kernel and a variant.
  explicit Race(RaceRecord record);

  /// Who is to be timed next. Nothing while it waits for times.
  [[nodiscard]] std::optional<std::size_t> next() const;
  void started(std::size_t entrant) { ++started_.at(entrant); }
  void finished(std::size_t entrant, double time);

  [[nodiscard]] std::optional<Result> result() const;
  [[nodiscard]] const RaceRecord& record() const { return record_; }

private:
  /// Those in the final, the plain kernel first. Nothing until each has had its heats.
  [[nodiscard]] std::optional<std::array<std::size_t, 3>> finalists() const;
  [[nodiscard]] double median(std::size_t entrant, std::size_t first, std::size_t count) const;

  RaceRecord record_;
  const std::size_t heats_;
  const std::size_t finals_;
  std::vector<std::size_t> started_;
};

/// Forgets the times of a race that the plain kernel has won only because they were too unsteady
/// to tell, as they are while other programs share the GPU.
void reopen_if_unclear(RaceRecord& race);

/// The variants that a run needs: the winner if the race has ended, or else all.
std::vector<std::size_t> needed_entrants(const RaceRecord& race);

}  // namespace cukiln::detail
