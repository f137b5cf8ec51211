#pragma once

#include "pool/worker_process.hpp"
#include "tune/trial/trial_runner.hpp"

namespace cukiln::detail::tuning {

/// No search could keep the program from harm, or could tell right from wrong.
struct NoSafeSearch : Error {
  using Error::Error;
};

/// Where a Tuner's candidates run: in a worker with a context of its own, or in the program's
/// context if the device takes no second process. One thread calls it at a time.
class Sandbox {
public:
  /// For the current device.
  static bool must_share_context();

  /// `snapshot` may be null, and must last until end(). Throws NoSafeSearch.
  void start(Setup setup, const MappedMemory* snapshot);
  /// False before start(), and after a fault or a hang.
  [[nodiscard]] bool is_ready() const { return is_ready_; }
  /// The copies may lie elsewhere than the program's memory does.
  [[nodiscard]] bool may_have_moved() const { return may_have_moved_; }
  TrialReply ask(TrialRequest request);
  /// Frees the copies. The worker ends too, unless searches are coming one after another.
  void end() noexcept;

private:
  std::optional<TrialReply> ask_worker(const std::string& message);
  TrialReply start_worker(const Setup& setup, const MappedMemory* snapshot);

  std::unique_ptr<WorkerProcess> worker_;
  std::unique_ptr<TrialRunner> runner_;
  bool is_ready_ = false;
  bool may_have_moved_ = false;
  bool is_in_a_run_ = false;
  /// The GPU that the worker has, and when the last search ended.
  std::string device_;
  std::chrono::steady_clock::time_point last_end_{};
};

}  // namespace cukiln::detail::tuning
