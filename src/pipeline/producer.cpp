#include "pipeline/producer.hpp"

#include "support/archive.hpp"
#include "support/log.hpp"

namespace cukiln::detail {
namespace {

constexpr std::chrono::milliseconds longest_lock_wait = std::chrono::minutes(2);
constexpr std::chrono::milliseconds background_lock_wait(500);

}  // namespace

class Producer::CompileTurn {
public:
  CompileTurn(std::mutex& mutex, PendingCompile& pending, const std::stop_token& stop)
      : mutex_(mutex), compile_(pending) {
    std::unique_lock lock(mutex);
    if (!pending.freed.wait(lock, stop, [&] { return !pending.is_taken; }))
      check_reply(not_wanted());
    pending.is_taken = true;
  }
  ~CompileTurn() {
    const std::lock_guard lock(mutex_);
    compile_.is_taken = false;
    compile_.freed.notify_all();
  }
  CompileTurn(const CompileTurn&) = delete;
  CompileTurn& operator=(const CompileTurn&) = delete;

private:
  std::mutex& mutex_;
  PendingCompile& compile_;
};

struct Producer::Miss : NotFoundError {
  Miss(const std::string& message, std::shared_ptr<PendingCompile> next)
      : NotFoundError(message), pending(std::move(next)) {}
  std::shared_ptr<PendingCompile> pending;
};

Producer::Producer(const LoaderOptions& options)
    : lock_patience_(options.compile_time_limit.count() == 0
                         ? longest_lock_wait
                         : std::min(options.compile_time_limit, longest_lock_wait)),
      cache_(CacheSettings(options)),
      pool_(options) {}

Product Producer::produce(const Job& job, const CacheKey& key, Rebuild rebuild) {
  Lookup lookup = find(job, key, rebuild, Look::first);
  if (!lookup.found && rebuild == Rebuild::never) lookup = find(job, key, rebuild, Look::again);
  if (lookup.found) return {std::move(*lookup.found)};
  const auto pending = join_pending(job, key);
  if (rebuild == Rebuild::never) {
    throw Miss(fmt::format("{} must be compiled for {} ({}), but the rebuild policy is \"never\". "
                           "Compile it first, with the same options",
                           job.main.name(), job.arch, lookup.reason),
               pending);
  }

  const CompileTurn one_thread(mutex_, *pending, job.stop);
  if (pending->result && rebuild != Rebuild::always && pending->result->holds()) {
    if (pending->failure) std::rethrow_exception(pending->failure);
    return {*pending->result};
  }
  pending->result.reset();
  pending->failure = nullptr;

  const Cache::Claim one_process = claim(job, key);
  // Another may have compiled it meanwhile.
  if (Lookup again = find(job, key, rebuild, Look::again); again.found)
    return {std::move(*again.found)};
  log(LogLevel::info, "{} {} for {}: {}",
      std::holds_alternative<LinkTask>(job.task) ? "linking" : "compiling", job.main.name(),
      job.arch, lookup.reason);
  return {run(job, key, rebuild, *pending), std::move(lookup.reason)};
}

Lookup Producer::find(const Job& job, const CacheKey& key, Rebuild rebuild, Look look) {
  if (rebuild == Rebuild::always) return {std::nullopt, "a rebuild was asked for"};
  Lookup lookup = look == Look::first ? cache_.find(key) : cache_.find_again(key);
  // PTX that stood in for a device's target does not answer a job for that very target.
  if (lookup.found && !job.arch_of_device && lookup.found->artifact->arch != job.arch)
    return {std::nullopt, "the target changed"};
  if (lookup.found) log(LogLevel::debug, "{} for {} is in the cache", job.main.name(), job.arch);
  return lookup;
}

std::shared_ptr<Producer::PendingCompile> Producer::join_pending(const Job& job,
                                                                 const CacheKey& key) {
  const Hash id = hash_of(key.hash(), key.roots, job.arch_of_device);
  const std::lock_guard lock(mutex_);
  std::weak_ptr<PendingCompile>& known = pending_[id];
  auto pending = known.lock();
  if (!pending) known = pending = std::make_shared<PendingCompile>();
  return pending;
}

Cache::Claim Producer::claim(const Job& job, const CacheKey& key) {
  // The cache's wait cannot be stopped, so a job that can be waits a little at a time.
  constexpr std::chrono::milliseconds slice(200);
  auto left = job.is_background ? background_lock_wait : lock_patience_;
  for (; job.stop.stop_possible() && left > slice; left -= slice) {
    const auto end = std::chrono::steady_clock::now() + slice;
    Cache::Claim claim = cache_.claim(key.hash(), slice);
    if (std::chrono::steady_clock::now() < end) return claim;
    if (job.stop.stop_requested()) check_reply(not_wanted());
  }
  return cache_.claim(key.hash(), left);
}

TrackedArtifact Producer::run(const Job& job, const CacheKey& key, Rebuild rebuild,
                              PendingCompile& pending) {
  const auto own = [](const Hash& step) { return hash_of(step, worker_identity()); };
  WorkerReply reply = pool_.run(job, [&](const Hash& step) {
    std::string bytes = rebuild == Rebuild::always ? "" : cache_.step(own(step));
    if (!bytes.empty()) log(LogLevel::debug, "the device code of {} is as before", job.main.name());
    return bytes;
  });
  for (const CompilerStep& step : reply.steps) cache_.add_step(own(step.key), step.bytes);
  try {
    check_reply(reply);
  } catch (const CompileError& error) {
    pending.result = {nullptr, {}, encode(make_manifest(reply.observed, {}, key.roots)), key.roots};
    std::vector<std::string> inputs;
    for (Observation& input : reply.observed.inputs) inputs.push_back(std::move(input.path));
    pending.failure = std::make_exception_ptr(Failed<CompileError>(error, std::move(inputs)));
    std::rethrow_exception(pending.failure);
  }
  return pending.result.emplace(cache_.add(key, std::move(reply.observed)));
}

}  // namespace cukiln::detail
