// Which candidate a launch is to run: a stored winner, a new one, or a stand-in.
#pragma once

#include "tune/spec.hpp"

namespace cukiln::detail::tuning {

struct Selection {
  /// The first of them that can be loaded runs. Never empty.
  std::vector<Point> points;
  std::vector<TrialRecord> trials{};
  /// Where the first is a winner: the alignments that it was checked on, and what runs on less.
  std::vector<std::uint8_t> alignments{};
  std::vector<Point> defaults{};
  /// It is only for launches that cannot tune.
  bool is_provisional = false;
};

/// Whether a launch does no work now, so that nothing could be timed.
bool cannot_tune(const LaunchConfig& config);

/// Tunes if it must and may. Throws as Tuner::launch does.
Selection decide(const Request& request);

}  // namespace cukiln::detail::tuning
