#include "support/work_queue.hpp"

#include "support/limits.hpp"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <set>

namespace cukiln::detail {

struct WorkQueue::State {
  using Lock = std::unique_lock<std::mutex>;
  using Tasks = std::map<Id, Task>;
  /// Sorts the next to run first.
  using Rank = std::pair<std::int64_t, Id>;

  explicit State(unsigned most) : width(most) {}

  static Rank rank_of(const Tasks::value_type& task) {
    return {-std::int64_t{task.second.priority}, task.first};
  }

  [[nodiscard]] bool is_free(const Task& task) const {
    return !task.key ||
           std::ranges::none_of(running, [&](Id other) { return tasks.at(other).key == task.key; });
  }

  [[nodiscard]] Tasks::iterator next() {
    const auto first = std::ranges::find_if(waiting, [&](const Rank& one) {
      return !running.contains(one.second) && is_free(tasks.at(one.second));
    });
    return first == waiting.end() ? tasks.end() : tasks.find(first->second);
  }

  void wake() {
    ++wakes;
    wakes.notify_all();
  }

  /// Starts a thread if there is work for one. That one then does the same.
  void staff() {
    if (is_starting || serving == width || next() == tasks.end()) return;
    threads.remove_if([](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    try {
      // The node first: dropping the future would wait for a thread that needs the lock.
      std::list<std::future<void>> one(1);
      one.front() = in_background([this] { serve(); });
      threads.splice(threads.end(), one);
    } catch (const std::exception&) {
      if (serving == 0) throw;
      return;
    }
    is_starting = true;
    ++serving;
  }

  void serve() {
    Lock lock(mutex);
    is_starting = false;
    while (true) {
      if (const auto task = next(); task != tasks.end()) {
        run(task, lock);
      } else if (const std::uint32_t now = wakes; now != wakes_seen) {
        wakes_seen = now;
        for (const auto& one : tasks) {
          if (one.second.repeats) waiting.insert(rank_of(one));
        }
      } else if (serving == 1 && !tasks.empty()) {
        lock.unlock();
        wakes.wait(now);
        lock.lock();
      } else {
        break;
      }
    }
    --serving;
  }

  void run(Tasks::iterator task, Lock& lock) {
    waiting.erase(rank_of(*task));
    running.insert(task->first);
    staff();
    lock.unlock();
    task->second.run();
    // What it holds may call the queue as it goes.
    if (!task->second.repeats) task->second.run = nullptr;
    lock.lock();
    running.erase(task->first);
    if (!task->second.repeats) tasks.erase(task);
    finished.notify_all();
  }

  bool withdraw(Id id, Lock lock) {
    if (!tasks.contains(id) || running.contains(id)) return false;
    waiting.erase(rank_of(*tasks.find(id)));
    const auto task = tasks.extract(id);
    if (tasks.empty()) wake();
    finished.notify_all();
    lock.unlock();
    return true;
  }

  const pid_t process = ::getpid();
  const unsigned width;
  std::mutex mutex;
  std::condition_variable finished;
  Tasks tasks;
  std::set<Rank> waiting;
  std::set<Id> running;
  std::chrono::steady_clock::time_point last_added;
  /// The last thread sleeps on this for as long as there are tasks that repeat.
  std::atomic<std::uint32_t> wakes = 0;
  std::uint32_t wakes_seen = 0;
  unsigned serving = 0;
  bool is_starting = false;
  /// Last, since destroying them waits for the threads.
  std::list<std::future<void>> threads;
};

WorkQueue::WorkQueue(unsigned width) : width_(width), state_(new State(width)) {}

WorkQueue::~WorkQueue() {
  wait();
  delete &state();
}

void WorkQueue::wait() {
  State& own = state();
  State::Lock lock(own.mutex);
  own.finished.wait(lock, [&] { return own.tasks.empty(); });
}

/// A forked child has none of the threads, so it leaves their state alone and makes another.
WorkQueue::State& WorkQueue::state() {
  State* known = state_;
  if (known->process == ::getpid()) return *known;
  auto fresh = std::make_unique<State>(width_);
  return state_.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

WorkQueue::Id WorkQueue::add(Task task) {
  State& own = state();
  State::Lock lock(own.mutex);
  const Id id = ++added_;
  own.last_added = std::chrono::steady_clock::now();
  const State::Rank rank = State::rank_of(*own.tasks.emplace(id, std::move(task)).first);
  try {
    own.waiting.insert(rank);
    own.staff();
  } catch (...) {
    own.withdraw(id, std::move(lock));
    throw;
  }
  own.wake();
  return id;
}

bool WorkQueue::withdraw(Id id) {
  State& own = state();
  return own.withdraw(id, State::Lock(own.mutex));
}

void WorkQueue::remove(Id id) {
  State& own = state();
  State::Lock lock(own.mutex);
  own.finished.wait(lock, [&] { return !own.running.contains(id); });
  own.withdraw(id, std::move(lock));
}

void WorkQueue::wake() { state_.load()->wake(); }

bool WorkQueue::has_backlog(const Hash& kind) {
  constexpr std::chrono::milliseconds pause(3);
  State& own = state();
  State::Lock lock(own.mutex);
  for (int round = 0;; ++round) {
    unsigned wanted = (width_ + 1) / 2;
    for (const State::Rank& one : own.waiting) {
      const Task& task = own.tasks.at(one.second);
      if (task.kind == kind && own.is_free(task) && --wanted == 0) return true;
    }
    if (round == 10 || own.tasks.size() < 2 ||
        std::chrono::steady_clock::now() > own.last_added + pause)
      return false;
    own.finished.wait_for(lock, pause);
  }
}

}  // namespace cukiln::detail
