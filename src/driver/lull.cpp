#include "driver/lull.hpp"

#include "driver/context.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>

namespace cukiln::detail {
namespace {

struct LullTasks {
  std::mutex mutex;
  std::condition_variable finished;
  std::set<LullTask*> waiting;
  std::set<LullTask*> running;
};

/// Never destroyed, since a static Buffer may be later still.
LullTasks& lull_tasks() {
  static auto* const instance = new LullTasks;
  return *instance;
}

}  // namespace

LullTask::LullTask(std::function<void()> run) : context_(current_context()), run_(std::move(run)) {}

LullTask::~LullTask() {
  LullTasks& all = lull_tasks();
  std::unique_lock lock(all.mutex);
  all.waiting.erase(this);
  all.finished.wait(lock, [&] { return !all.running.contains(this); });
}

void LullTask::request() {
  const std::lock_guard lock(lull_tasks().mutex);
  lull_tasks().waiting.insert(this);
}

void use_lull() {
  LullTasks& all = lull_tasks();
  std::unique_lock lock(all.mutex);
  const auto is_due = [&](LullTask* task) {
    return task->context_ == live_context() && !all.running.contains(task);
  };
  for (auto next = all.waiting.end();
       (next = std::ranges::find_if(all.waiting, is_due)) != all.waiting.end();) {
    LullTask* const task = *next;
    all.running.insert(all.waiting.extract(next));
    lock.unlock();
    task->run_();
    lock.lock();
    all.running.erase(task);
    all.finished.notify_all();
  }
}

}  // namespace cukiln::detail
