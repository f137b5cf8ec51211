#pragma once

#include "tune/spec.hpp"

namespace cukiln::detail::tuning {

/// Tells the user's function of each trial, or else a line on the terminal, if there is one.
class Progress {
public:
  explicit Progress(const Request& request);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// False if the search is to stop.
  bool report(const TrialRecord& trial, std::size_t done, std::size_t planned,
              std::optional<double> best);

private:
  const Request& request_;
  const bool has_line_;
};

/// As the user sees it. Nothing if it is not in the space.
std::optional<Trial> public_trial(const Space& space, const TrialRecord& trial);
/// "1.25 ms".
std::string time_text(double seconds);

}  // namespace cukiln::detail::tuning
