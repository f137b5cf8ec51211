#include "tune/progress.hpp"

#include <unistd.h>

#include <cstdio>

namespace cukiln::detail::tuning {
namespace {

/// The cursor stays at the start, so that whatever is printed next takes its place.
void show_line(std::string_view text) {
  constexpr std::size_t width = 79;
  std::fputs(fmt::format("\r{}\x1b[K\r", text.substr(0, width)).c_str(), stderr);
}

}  // namespace

Progress::Progress(const Request& request)
    : request_(request),
      has_line_(!request.spec.options.progress && ::isatty(STDERR_FILENO) != 0 &&
                environment("TERM") != "dumb") {
  if (has_line_) show_line("tuning " + request.label());
}

Progress::~Progress() {
  if (has_line_) show_line("");
}

bool Progress::report(const TrialRecord& trial, std::size_t done, std::size_t planned,
                      std::optional<double> best) {
  if (has_line_) {
    show_line(fmt::format("tuning {}: {} of {}{}", request_.label(), done, planned,
                          best ? ", best " + time_text(*best) : ""));
  }
  const TuningSpec& spec = request_.spec;
  return !spec.options.progress ||
         spec.options.progress(public_trial(spec.space, trial).value(), done, planned);
}

std::optional<Trial> public_trial(const Space& space, const TrialRecord& trial) {
  const std::optional<Point> point = space.find(trial.values);
  if (!point) return std::nullopt;
  return Trial{space.candidate(*point),
               trial.outcome == Outcome::timed
                   ? ""
                   : fmt::format("{}: {}", outcome_text(trial.outcome), trial.failure),
               std::chrono::duration<double>(trial.seconds),
               trial.spread,
               static_cast<int>(trial.registers),
               trial.local_bytes};
}

std::string time_text(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.4g} us", seconds * 1e6)
         : seconds < 1  ? fmt::format("{:.4g} ms", seconds * 1e3)
                        : fmt::format("{:.4g} s", seconds);
}

}  // namespace cukiln::detail::tuning
