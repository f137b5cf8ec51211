#include "pool/pool.hpp"

#include "support/archive.hpp"
#include "support/limits.hpp"
#include "support/log.hpp"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace cukiln::detail {
namespace {

// Not milliseconds::max(), which would overflow a deadline.
constexpr std::chrono::milliseconds no_time_limit = std::chrono::hours(100'000);

}  // namespace

WorkerReply not_wanted() { return {Status::setup_error, "the compile is no longer wanted"}; }

Hash includes_of(std::string_view source) {
  std::vector<std::string_view> lines = split(source.substr(0, 1 << 16), '\n');
  std::erase_if(lines, [](std::string_view line) {
    return !trim(line).starts_with('#') || !contains(line, "include");
  });
  return hash_bytes(join(lines, "\n"));
}

class WorkerPool::Seat {
public:
  Seat(WorkerPool& pool, const std::stop_token& stop) : pool_(pool) {
    std::unique_lock lock(pool.mutex_);
    if (pool.process_ != ::getpid()) {  // forked: the workers and their callers are the parent's
      pool.process_ = ::getpid();
      pool.idle_.clear();
      pool.busy_ = 0;
    }
    if (pool.jobs_ == 0) pool.jobs_ = affordable_jobs();
    pool.freed_.wait(lock, stop, [&] { return pool.busy_ < pool.jobs_; });
    ++pool.busy_;
  }
  ~Seat() {
    const std::lock_guard lock(pool_.mutex_);
    --pool_.busy_;
    pool_.freed_.notify_all();
  }
  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;

private:
  WorkerPool& pool_;
};

WorkerPool::WorkerPool(const LoaderOptions& options)
    : program_(environment("CUKILN_WORKER")),
      jobs_(options.jobs),
      time_limit_(options.compile_time_limit.count() == 0
                      ? no_time_limit
                      : std::min(options.compile_time_limit, no_time_limit)),
      memory_limit_(options.compile_memory_limit == 0 ? ~std::size_t{0}
                                                      : options.compile_memory_limit),
      process_(::getpid()) {}

std::unique_ptr<WorkerProcess> WorkerPool::take_idle(const Job& job, const Hash& includes) {
  const std::lock_guard lock(mutex_);
  std::erase_if(idle_, [&](const Idle& idle) { return idle.toolchain != job.toolchain.identity; });
  auto chosen = std::ranges::find_if(idle_, [&](const Idle& idle) {
    return job.is_background ? idle.is_background : idle.warm_for == includes;
  });
  if (chosen == idle_.end() && !job.is_background) {
    // One that has begun to warm up for other headers would keep this job waiting.
    const Deadline now = std::chrono::steady_clock::now();
    chosen = std::ranges::find_if(idle_, [&](const Idle& idle) {
      return !idle.is_background && (!idle.warm_for || now - idle.since < warm_up_delay / 2);
    });
  }
  if (chosen == idle_.end()) {
    if (idle_.size() + busy_ > std::max(jobs_, 4U)) idle_.erase(idle_.begin());
    return nullptr;
  }
  auto worker = std::move(chosen->worker);
  idle_.erase(chosen);
  return worker;
}

WorkerReply WorkerPool::run(const Job& job, const std::function<std::string(const Hash&)>& recall) {
  // One at low priority may be slow, and must not keep another waiting.
  std::optional<Seat> seat;
  if (!job.is_background) seat.emplace(*this, job.stop);
  if (job.stop.stop_requested()) return not_wanted();
  const Hash includes = includes_of(job.source);
  for (auto worker = take_idle(job, includes);; worker.reset()) {
    // One that has waited may have left or been killed, which says nothing about this job.
    const bool fresh = !worker;
    if (fresh) {
      log(LogLevel::debug, "starting a worker");
      worker = std::make_unique<WorkerProcess>(program_, memory_limit_);
    }
    const bool has_followers =
        includes != includes_of("") && job.has_followers && job.has_followers();
    const std::string message = encode(WorkerRequest{job, has_followers});
    const Deadline deadline = std::chrono::steady_clock::now() + time_limit_;
    WorkerReply reply;
    auto answer = worker->ask(message, deadline, job.stop);
    while (answer && (reply = decode<WorkerReply>(*answer)).status == Status::question)
      answer = worker->ask(recall ? recall(reply.wanted) : "", deadline, job.stop);
    if (job.stop.stop_requested()) return not_wanted();
    if (answer) {
      if (reply.precompiled) log(LogLevel::debug, "{} used a precompiled header", job.main.path());
      const std::lock_guard lock(mutex_);
      if (reply.status != Status::setup_error) {
        idle_.push_back({std::move(worker), job.toolchain.identity,
                         reply.warm ? std::optional(includes) : std::nullopt,
                         std::chrono::steady_clock::now(), job.is_background});
      }
      return reply;
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      return {Status::compile_error,
              fmt::format("compiling {} was stopped at the limit of {} ms. Look for endless "
                          "recursion, or raise LoaderOptions::compile_time_limit",
                          job.main.path(), time_limit_.count())};
    }
    if (fresh) return explain_death(job, worker->stop());
  }
}

WorkerReply WorkerPool::explain_death(const Job& job, std::optional<WorkerEnd> end) const {
  if (end && end->start_error != 0)
    throw_setup_error("start the compiler's process", end->start_error);
  const int exit_code = end && WIFEXITED(end->status) ? WEXITSTATUS(end->status) : -1;
  if (exit_code == worker_mismatch || exit_code == 127) {
    return {Status::setup_error,
            exit_code == 127
                ? "the compiler's process cannot load its libraries: check LD_LIBRARY_PATH and "
                  "LoaderOptions::compile_memory_limit"
                : fmt::format("CUKILN_WORKER names {}, from another build of cukiln", program_)};
  }
  const std::string how = end && WIFSIGNALED(end->status)
                              ? fmt::format(" ({})", ::strsignal(WTERMSIG(end->status)))
                              : "";
  return {
      Status::compile_error,
      fmt::format("the compiler died{} on {}. Either it was killed, or the source crashes NVRTC "
                  "or needs more than the {} MiB of LoaderOptions::compile_memory_limit",
                  how, job.main.path(), memory_limit_ >> 20)};
}

void check_reply(const WorkerReply& reply) {
  switch (reply.status) {
    case Status::ok: return;
    case Status::compile_error: throw CompileError(reply.message, reply.observed.artifact.log);
    case Status::argument_error: throw ArgumentError(reply.message);
    case Status::question:
    case Status::setup_error: throw SetupError(reply.message);
  }
}

}  // namespace cukiln::detail
