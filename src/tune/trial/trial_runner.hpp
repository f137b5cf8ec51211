#pragma once

#include "tune/trial/comparer.hpp"
#include "tune/trial/loaded_candidate.hpp"

namespace cukiln::detail::tuning {

/// Checks and times the candidates of one search, on copies, in the current context. It never
/// touches the program's memory, and it never waits for a kernel without a limit.
class TrialRunner {
public:
  /// `snapshot` is the address of the program's memory as it was, which must outlive it.
  /// Throws DriverError.
  TrialRunner(Setup setup, std::unique_ptr<Copies> copies, Address snapshot);

  /// Any request but a Setup.
  TrialReply answer(TrialRequest request);

private:
  /// What a candidate must leave in a segment that the reference changes.
  struct Expected {
    /// 0 for what was there before the launch.
    Address right = 0;
    Typical typical{};
  };
  /// By the segment's address, or for a variable by its label and its form.
  using Expectations = std::map<std::pair<std::string, Address>, Expected>;

  TrialReply check_candidate(Check&& check);
  /// `blank` are cleared to zeros first. Gives its seconds.
  double launch(LoadedCandidate& candidate, bool resets_all,
                const std::vector<const Segment*>& blank = {});
  void wait();
  void check_guards();
  /// Whether it differs from `before`. If so, or if `always`, `now` is kept as right.
  bool expect(Expectations& all, const Segment& segment, Address now, Address before,
              bool always = false);
  void require(const Expectations& all, const Segment& segment, Address now, Address before);
  void take_reference(LoadedCandidate& candidate);
  bool reads_guards(LoadedCandidate& candidate);
  void compare(LoadedCandidate& candidate);
  void compare_from_zeros(LoadedCandidate& candidate);
  std::vector<const Segment*> segments(const std::function<bool(const Segment&)>& wanted) const;
  void copy(Address to, Address from, std::size_t bytes);

  const Setup setup_;
  const std::unique_ptr<Copies> copies_;
  const Address snapshot_;
  Stream stream_;
  Event start_;
  Event end_;
  Resource helpers_;
  CUfunc_st* hold_ = nullptr;
  std::optional<Comparer> comparer_;
  /// Written to push all else out of the L2 cache.
  std::size_t filler_bytes_ = 0;
  Resource filler_;

  bool has_reference_ = false;
  Expectations expected_;
  bool has_passed_ = false;
  /// The reference does something that a candidate could be seen to leave undone.
  bool shows_work_ = false;
  /// For the outputs that held the result already.
  Expectations from_zeros_;
  std::deque<MappedMemory> kept_;
  std::map<std::uint32_t, LoadedCandidate> candidates_;
  double limit_ = 0;
};

}  // namespace cukiln::detail::tuning
