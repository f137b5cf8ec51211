#include "loader/async_builds.hpp"

#include "model/diagnostics.hpp"
#include "support/archive.hpp"

#include <limits>

namespace cukiln::detail {
namespace {

/// A file on disk has not been read yet.
Hash kind_of(const Recipe& recipe) {
  const Job& job = recipe.job;
  return job.main.is_in_memory() ? includes_of(job.source) : hash_bytes(job.main.path());
}

}  // namespace

struct AsyncBuilds::Call {
  Recipe recipe;
  std::stop_token stop;
  std::function<void(const Recipe&, Product)> succeed;
  std::function<void()> fail;

  /// Its place among the compiles.
  std::atomic<WorkQueue::Id> id = 0;
  /// Held by whichever queue is working on it.
  std::mutex mutex{};
  bool is_done = false;
  /// Producer::produce asks for this to be kept until the compile.
  std::exception_ptr miss{};
  std::optional<std::stop_callback<std::function<void()>>> on_stop{};

  void finish(const std::function<Product()>& build) {
    is_done = true;
    on_stop.reset();
    try {
      succeed(recipe, build());
    } catch (...) {
      fail();
    }
    // The future alone now holds the result.
    succeed = nullptr;
    fail = nullptr;
    miss = nullptr;
  }
};

// Each queue's tasks use the other queue.
void AsyncBuilds::wait() {
  compiles_.wait();
  lookups_.wait();
}

void AsyncBuilds::add(Recipe recipe, const AsyncOptions& options,
                      std::function<void(const Recipe&, Product)> succeed,
                      std::function<void()> fail) {
  const Hash key = hash_of(recipe.job, recipe.link, recipe.device);
  const Hash kind = kind_of(recipe);
  const std::shared_ptr<Call> call(
      new Call{std::move(recipe), options.stop, std::move(succeed), std::move(fail)});
  const bool may_be_cached = call->recipe.rebuild != Rebuild::always;
  call->on_stop.emplace(options.stop, [this, weak = std::weak_ptr(call)] {
    if (const auto known = weak.lock()) cancel(known);
  });
  call->id = compiles_.add({[=, this] { compile(*call); }, options.priority, key, kind});
  if (options.stop.stop_requested()) return cancel(call);
  if (!may_be_cached) return;
  try {
    lookups_.add({[=, this] { look_up(*call); }, options.priority});
  } catch (const SetupError&) {
    // With no thread to spare, it waits for its turn among the compiles.
  }
}

void AsyncBuilds::look_up(Call& call) {
  const std::unique_lock lock(call.mutex, std::try_to_lock);
  if (!lock || call.is_done || call.stop.stop_requested()) return;
  try {
    Recipe cached = call.recipe;
    cached.rebuild = Rebuild::never;
    cached.job.stop = call.stop;
    Product product = pipeline_.build(cached);
    compiles_.withdraw(call.id);
    call.finish([&] { return std::move(product); });
  } catch (const std::exception&) {
    call.miss = std::current_exception();
  }
}

void AsyncBuilds::compile(Call& call) {
  const std::lock_guard lock(call.mutex);
  if (call.is_done) return;
  call.finish([&] {
    Recipe recipe = call.recipe;
    recipe.job.stop = call.stop;
    recipe.job.has_followers = [&] { return compiles_.has_backlog(kind_of(recipe)); };
    try {
      if (!call.stop.stop_requested()) return pipeline_.build(recipe);
    } catch (const Error&) {
      if (!call.stop.stop_requested()) throw;
    }
    throw CancelledError(fmt::format("compiling {} was cancelled", recipe.file()));
  });
}

/// The thread that asks may be within this very call, in a log handler, so another one ends it.
void AsyncBuilds::cancel(const std::shared_ptr<Call>& call) {
  try {
    lookups_.add({[=, this] {
                    if (compiles_.withdraw(call->id)) compile(*call);
                  },
                  std::numeric_limits<int>::max()});
  } catch (const SetupError&) {
    // It ends when its turn comes.
  }
}

}  // namespace cukiln::detail
