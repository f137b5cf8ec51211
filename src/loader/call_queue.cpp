#include "loader/call_queue.hpp"

#include "support/limits.hpp"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <optional>
#include <set>
#include <utility>

namespace cukiln::detail {

struct CallQueue::Ticket {
  Ticket(Line& own_line, Call own_call) : line(own_line), call(std::move(own_call)) {}
  ~Ticket();

  Line& line;
  Call call;
  /// These two are guarded by the line's mutex.
  std::uint64_t number = 0;
  bool is_pending = false;
  std::optional<std::stop_callback<std::function<void()>>> on_stop;
};

struct CallQueue::Line {
  struct Sooner {
    bool operator()(const Ticket* a, const Ticket* b) const {
      return std::pair(b->call.priority, a->number) < std::pair(a->call.priority, b->number);
    }
  };

  explicit Line(unsigned most) : width(most) {}
  [[nodiscard]] bool is_inherited() const { return process != ::getpid(); }

  /// With no ticket if a free thread would have nothing to do.
  [[nodiscard]] std::pair<Ticket*, Turn> next() const {
    if (running.size() < width) {
      const auto first = std::ranges::find_if(
          waiting, [&](const Ticket* one) { return !running.contains(one->call.key); });
      // It keeps its place during a glance, after which that thread comes back here.
      if (first != waiting.end() && *first != glanced) return {*first, Turn::full};
    }
    return {glanced || unseen.empty() ? nullptr : *unseen.begin(), Turn::glance};
  }

  /// Starts a thread if there is work for one. That one then does the same.
  void staff() {
    if (is_starting || !next().first) return;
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

  void join(Ticket& ticket) {
    const std::lock_guard lock(mutex);
    ticket.number = added++;
    last_added = std::chrono::steady_clock::now();
    try {
      waiting.insert(&ticket);
      unseen.insert(&ticket);
      staff();
    } catch (...) {
      finish(ticket);
      throw;
    }
    ticket.is_pending = true;
  }

  void serve() {
    std::unique_lock lock(mutex);
    is_starting = false;
    for (auto work = next(); work.first; work = next()) {
      const auto [ticket, turn] = work;
      unseen.erase(ticket);
      if (turn == Turn::full) {
        waiting.erase(ticket);
        running.insert(ticket->call.key);
      } else {
        glanced = ticket;
      }
      staff();
      lock.unlock();
      bool is_done = ticket->call.attempt(turn);
      lock.lock();
      if (!is_done && ticket->call.stop.stop_requested())
        is_done = ticket->call.attempt(Turn::full);
      if (turn == Turn::full) running.erase(ticket->call.key);
      if (turn == Turn::glance) glanced = nullptr;
      if (is_done) finish(*ticket);
    }
    --serving;
  }

  void cancel(Ticket& ticket) {
    if (is_inherited()) return;
    const std::lock_guard lock(mutex);
    if (&ticket == glanced || !waiting.contains(&ticket)) return;
    ticket.call.attempt(Turn::full);
    finish(ticket);
  }

  void finish(Ticket& ticket) {
    waiting.erase(&ticket);
    unseen.erase(&ticket);
    ticket.is_pending = false;
    finished.notify_all();
  }

  const pid_t process = ::getpid();
  const unsigned width;
  std::mutex mutex;
  std::condition_variable finished;
  std::uint64_t added = 0;
  std::chrono::steady_clock::time_point last_added;
  std::set<Ticket*, Sooner> waiting;
  /// Those of them that have had no glance.
  std::set<Ticket*, Sooner> unseen;
  const Ticket* glanced = nullptr;
  std::set<Hash> running;
  unsigned serving = 0;
  bool is_starting = false;
  /// Last, since destroying them waits for the threads.
  std::list<std::future<void>> threads;
};

CallQueue::Ticket::~Ticket() {
  if (line.is_inherited()) return;
  std::unique_lock lock(line.mutex);
  line.finished.wait(lock, [&] { return !is_pending; });
}

CallQueue::CallQueue(unsigned width) : width_(width), line_(std::make_unique<Line>(width)) {}

CallQueue::~CallQueue() {
  if (line_->is_inherited()) [[maybe_unused]]
    const Line* abandoned = line_.release();
}

bool CallQueue::has_backlog(const Hash& kind) {
  constexpr std::chrono::milliseconds pause(3);
  Line& line = *line_;
  std::unique_lock lock(line.mutex);
  for (int round = 0;; ++round) {
    unsigned wanted = (width_ + 1) / 2;
    for (const Ticket* one : line.waiting) {
      if (one->call.kind == kind && !line.running.contains(one->call.key) && --wanted == 0)
        return true;
    }
    if (round == 10 || line.running.size() + line.waiting.size() < 2 ||
        std::chrono::steady_clock::now() > line.last_added + pause)
      return false;
    line.finished.wait_for(lock, pause);
  }
}

std::shared_ptr<void> CallQueue::add(Call call) {
  if (const std::lock_guard lock(mutex_); line_->is_inherited()) {
    auto fresh = std::make_unique<Line>(width_);
    [[maybe_unused]] const Line* abandoned = std::exchange(line_, std::move(fresh)).release();
  }
  Line& line = *line_;
  auto ticket = std::make_shared<Ticket>(line, std::move(call));
  line.join(*ticket);
  ticket->on_stop.emplace(ticket->call.stop, [one = ticket.get()] { one->line.cancel(*one); });
  return ticket;
}

}  // namespace cukiln::detail
