#include "tune/builder.hpp"

#include "support/log.hpp"
#include "tune/memory/bound_call.hpp"

namespace cukiln::detail::tuning {

Builder::~Builder() { clear(); }

void Builder::clear() {
  for (const auto& task : std::exchange(tasks_, {})) {
    queue_.withdraw(task->id);
    task->stop.request_stop();
  }
}

bool Builder::has(const Point& point) const {
  return std::ranges::any_of(tasks_, [&](const auto& task) { return task->built.point == point; });
}

Builder::Tasks::iterator Builder::add(const Point& point) {
  const auto known =
      std::ranges::find(tasks_, point, [](const auto& task) { return task->built.point; });
  if (known != tasks_.end()) return known;
  const TuningSpec& spec = request_.spec;
  const Code code = spec.code(point);
  const auto task = std::make_shared<Task>(Task{{point, code.kernel, spec.resolve(code.options),
                                                 request_.config_of(spec.space.candidate(point))}});
  enqueue(task, 0);
  return tasks_.insert(tasks_.end(), task);
}

void Builder::enqueue(const std::shared_ptr<Task>& task, int priority) {
  task->id = queue_.add({[this, task] { work(*task); }, priority});
}

void Builder::start(const Point& point) { add(point); }

Built Builder::take(const Point& point) {
  const auto task = add(point);
  if (queue_.withdraw((*task)->id)) enqueue(*task, 1);
  tasks_.splice(tasks_.begin(), tasks_, task);
  return take_next(true);
}

Built Builder::take_next(bool oldest) {
  std::unique_lock lock(mutex_);
  auto found = tasks_.end();
  changed_.wait(lock, [&] {
    found = std::ranges::find(tasks_, true, &Task::is_done);
    return oldest ? found == tasks_.begin() : found != tasks_.end();
  });
  Built built = std::move((*found)->built);
  tasks_.erase(found);
  return built;
}

void Builder::work(Task& task) {
  const Point code = request_.spec.space.code_of(task.built.point);
  std::unique_lock lock(mutex_);
  if (const auto known = failures_.find(code); known != failures_.end()) {
    task.built.error = known->second;
  } else {
    lock.unlock();
    build(task);
    lock.lock();
    if (task.built.error && !task.stop.stop_requested()) failures_[code] = task.built.error;
  }
  task.is_done = true;
  changed_.notify_all();
}

void Builder::build(Task& task) {
  Built& built = task.built;
  try {
    Recipe recipe = built.recipe;
    recipe.job.stop = task.stop.get_token();
    recipe.job.has_followers = [is_sweep = is_sweep_] { return is_sweep; };
    built.product = request_.spec.build(recipe, built.kernel);
    built.recipe.job.task = recipe.job.task;
    built.paths = built.product.paths(false);
    build_rest(built, recipe);
  } catch (const HasInputs& failure) {
    built.paths = *failure.inputs;
    built.error = std::current_exception();
  } catch (...) {
    built.error = std::current_exception();
  }
}

/// Puts in the cache what the first launch would compile: an instance that its arguments choose,
/// and the variant for those that are baked.
void Builder::build_rest(const Built& built, const Recipe& recipe) const try {
  ModuleState module(request_.spec.loader.pipeline, built.recipe, built.product, {});
  const BoundCall call(module, built.kernel, request_.arguments, std::nullopt);
  if (!call.plan.baked.empty() && (!built.config.covers || is_given(built.config.block)))
    (void)call.variant(built.config.block, recipe.job.stop);
} catch (const Error& error) {
  log(LogLevel::debug, "not all of {} is built ahead: {}", built.kernel, error.what());
}

}  // namespace cukiln::detail::tuning
