#pragma once

#include "tune/builder.hpp"
#include "tune/memory/snapshot.hpp"

namespace cukiln::detail::tuning {

/// What ends a candidate's trial. The user's own errors are not among them.
struct CandidateFailure {
  Outcome outcome;
  std::string why;
  /// What to throw if nothing else is to be done.
  std::exception_ptr error{};
};

/// Has the sandbox run candidates on a snapshot of one launch's arguments. The program's context
/// sees none of them.
class CandidateRunner {
public:
  /// A candidate that has passed its check, and is loaded.
  struct Contender {
    Point point;
    std::uint32_t id;
    /// With its registers and local memory.
    TrialRecord trial;
    std::vector<double> times{};
  };

  CandidateRunner(const Request& request, StreamView stream);
  ~CandidateRunner();
  CandidateRunner(const CandidateRunner&) = delete;
  CandidateRunner& operator=(const CandidateRunner&) = delete;

  /// Launches it to check it. The first is the reference, unless the options have one. Throws
  /// CandidateFailure, NoSafeSearch, and ArgumentError for what all candidates would meet.
  Contender enter(Built built);
  /// Adds one to its times. Throws CandidateFailure. After a fatal one, all must enter again.
  void time(Contender& contender);
  /// Unloads all candidates.
  void clear();
  /// No candidate agrees with TuneOptions::reference, so some of what seemed its work may be
  /// another stream's. That is then not put back, but in Vectors, which no other stream can have
  /// written.
  void distrust_reference() { trusts_reference_ = false; }

  [[nodiscard]] bool has_reference() const {
    return reference_ || (snapshot_ && request_.spec.options.reference);
  }
  [[nodiscard]] bool is_ready() const { return request_.spec.sandbox.is_ready(); }
  /// As Record::call.
  [[nodiscard]] const std::vector<std::string>& call() const { return call_; }

private:
  Check describe(const BoundCall& call, const Built& built);
  [[nodiscard]] std::vector<VariableCopy> variables_of(const BoundCall& call) const;
  void require_safety(const BoundCall& call, const LaunchMemory& memory);
  void take_snapshot(const BoundCall& call, const std::vector<VariableCopy>& variables);
  void undo_reference();
  void start_sandbox();
  TrialReply ask(TrialRequest request);
  [[nodiscard]] double limit() const;

  const Request& request_;
  const StreamView stream_;
  std::future<std::string> helpers_;
  Setup setup_;
  std::optional<LaunchMemory> memory_;
  std::optional<Snapshot> snapshot_;
  /// For a new sandbox to repeat.
  std::optional<Check> reference_;
  /// For as long as what TuneOptions::reference has written is yet to be put back.
  Module first_module_;
  std::optional<BoundCall> first_call_;
  bool trusts_reference_ = true;
  /// Why a fault of the first candidate may be none of its own; empty if there is no such reason.
  std::string doubt_;
  std::vector<std::string> call_;
  std::optional<double> quickest_;
  std::uint32_t entered_ = 0;
  bool has_passed_ = false;
};

}  // namespace cukiln::detail::tuning
