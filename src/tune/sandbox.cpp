#include "tune/sandbox.hpp"

#include "driver/context.hpp"
#include "support/grow_list.hpp"
#include "support/log.hpp"

#include <dlfcn.h>
#include <unistd.h>

namespace cukiln::detail::tuning {
namespace {

constexpr std::chrono::milliseconds run_of_searches(500);

/// What the worker needs to be like the program. It gets none of the variables with which profilers
/// and debuggers come in.
void describe_process(Setup& setup) {
  Dl_info library{};
  ::dladdr(reinterpret_cast<void*>(driver().init), &library);
  setup.driver = absolute_path(library.dli_fname);
  for (char** variable = environ; *variable; ++variable) {
    for (const char* start : {"HOME=", "CUDA_VISIBLE_DEVICES=", "CUDA_CACHE_", "CUDA_MPS_"}) {
      if (std::string_view(*variable).starts_with(start)) setup.environment.emplace_back(*variable);
    }
  }
  setup.device = device_uuid(current_device());
  check(driver().limit(&setup.stack_limit, cu::limit_stack), "asking the size of the stack");
  check(driver().limit(&setup.heap_limit, cu::limit_heap), "asking the size of the heap");
}

}  // namespace

bool Sandbox::must_share_context() {
  const int device = current_device();
  return device_attribute(cu::device_compute_mode, device) != cu::compute_mode_default ||
         device_attribute(cu::device_exports, device) == 0;
}

void Sandbox::start(Setup setup, const MappedMemory* snapshot) {
  is_in_a_run_ = std::chrono::steady_clock::now() < last_end_ + run_of_searches;
  if (must_share_context()) {
    setup.may_move = true;
    auto copies = std::make_unique<Copies>(setup);
    runner_ = std::make_unique<TrialRunner>(std::move(setup), std::move(copies),
                                            snapshot ? snapshot->address() : 0);
    is_ready_ = true;
    return;
  }
  describe_process(setup);
  if (std::exchange(device_, setup.device) != setup.device) worker_.reset();
  // Each new process has other addresses taken by chance.
  for (int left = 4; true; --left) {
    setup.may_move = may_have_moved_ = left == 1;
    const bool is_new = !worker_;
    const TrialReply reply = start_worker(setup, snapshot);
    if ((is_ready_ = reply.trial.outcome == Outcome::timed)) return;
    worker_.reset();
    log(LogLevel::debug, "a process for tuning does not start: {}", reply.trial.failure);
    if (setup.may_move || (is_new && reply.trial.outcome != Outcome::not_launched))
      throw NoSafeSearch("no process can try its candidates: " + reply.trial.failure);
  }
}

TrialReply Sandbox::start_worker(const Setup& setup, const MappedMemory* snapshot) {
  if (!worker_)
    worker_ =
        std::make_unique<WorkerProcess>(environment("CUKILN_WORKER"), ~std::size_t{0}, trying_role);
  std::optional<TrialReply> reply = ask_worker(encode(TrialRequest(setup)));
  if (reply && reply->trial.outcome == Outcome::timed) {
    const bool is_sent =
        worker_->send(snapshot ? snapshot->share() : Descriptor(::open("/", O_RDONLY | O_CLOEXEC)));
    reply = is_sent ? ask_worker("") : std::nullopt;
  }
  return reply.value_or(TrialReply{{.outcome = Outcome::faulted, .failure = "it ended at once"}});
}

std::optional<TrialReply> Sandbox::ask_worker(const std::string& message) {
  const auto reply = worker_->ask(message, Deadline::max());
  return reply ? std::optional(decode<TrialReply>(*reply)) : std::nullopt;
}

TrialReply Sandbox::ask(TrialRequest request) {
  const TrialReply died{{.outcome = Outcome::faulted, .failure = "its process died"},
                        cu::error_launch_failed};
  TrialReply reply =
      runner_ ? runner_->answer(std::move(request)) : ask_worker(encode(request)).value_or(died);
  if (!reply.trial.is_fatal()) return reply;
  is_ready_ = false;
  worker_.reset();
  if (runner_ && reply.trial.outcome == Outcome::hung) {
    // Releasing anything would wait for the kernel.
    static auto* const abandoned = new GrowList<std::unique_ptr<TrialRunner>>;
    abandoned->add([&] { return std::move(runner_); });
  }
  runner_.reset();
  return reply;
}

void Sandbox::end() noexcept {
  runner_.reset();
  if (worker_ && !(is_ready_ && is_in_a_run_ && ask_worker(encode(TrialRequest(Clear{true})))))
    worker_.reset();
  is_ready_ = false;
  last_end_ = std::chrono::steady_clock::now();
}

}  // namespace cukiln::detail::tuning
