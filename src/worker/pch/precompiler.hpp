#pragma once

#include "worker/pch/precompiled.hpp"

#include <chrono>
#include <list>

namespace cukiln::detail {

/// Decides when a worker makes a precompiled header, and keeps the last few. It makes one when it
/// is idle after a slow compile, for the next edit. In a sweep it is never idle, so there it makes
/// one before a compile, but loses only a small share of its time on those that serve no second
/// job.
class Precompiler {
public:
  /// At the start of each job.
  void begin(bool has_followers);
  /// Gives the unit a header if there is one for it, or one is worth making now, and tells whether.
  bool prepare(const Nvrtc& nvrtc, Unit& unit);
  void note_success(const Unit& unit);

  /// Whether the last job would be much quicker next time with a precompiled header.
  [[nodiscard]] bool wants_warming() const { return slow_.has_value(); }
  void warm_up(const Nvrtc& nvrtc);
  /// Whether it has a header that was made for the next edit.
  [[nodiscard]] bool serves_edits() const { return serves_edits_; }

private:
  using Clock = std::chrono::steady_clock;
  struct Match {
    const Precompiled* made = nullptr;
    std::string_view prefix{};
  };
  struct Slow {
    Job job;
    /// Those that the user's headers do not name.
    DeferredMacros deferred;
  };

  Match find(const Job& job);
  void make(const Nvrtc& nvrtc, const Job& job, DeferredMacros deferred, bool is_sweep);

  /// The last to be used comes first.
  std::list<Precompiled> kept_;
  bool serves_edits_ = false;
  /// How long to compile without making one, unless one is used meanwhile.
  Clock::duration owed_{};
  /// The last job, and the one before, if they were slow.
  std::optional<Slow> slow_;
  std::optional<Slow> slow_before_;

  bool has_followers_ = false;
  /// Of the present job's compile, if a header could spare some of that.
  std::optional<Clock::time_point> start_;
};

}  // namespace cukiln::detail
