#include "variant/background.hpp"

#include "support/limits.hpp"

#include <unistd.h>

namespace cukiln::detail {

struct Background::State {
  struct Entry {
    Chore chore;
    std::stop_source stop{};
  };

  void run() {
    for (std::uint32_t seen = 0; !ending; calls.wait(seen)) {
      seen = calls;
      std::unique_lock lock(mutex);
      for (auto at = entries.begin(); at != entries.end(); ++at) {
        running = at->first;
        lock.unlock();
        at->second.chore(at->second.stop.get_token());
        lock.lock();
        running = nullptr;
        finished.notify_all();
      }
      if (ending) return;
    }
  }

  std::atomic<std::uint32_t> calls = 0;
  std::atomic<bool> ending = false;
  std::mutex mutex;
  std::condition_variable finished;
  std::map<const void*, Entry> entries;
  const void* running = nullptr;
  std::future<void> thread;
};

Background::Background() : process_(::getpid()), state_(std::make_unique<State>()) {}

Background::~Background() {
  if (process_ != ::getpid()) {
    [[maybe_unused]] const State* abandoned = state_.release();
    return;
  }
  state_->ending = true;
  wake();
  if (state_->thread.valid()) state_->thread.wait();
}

void Background::add(const void* owner, Chore chore) {
  if (process_ != ::getpid()) return;
  const std::lock_guard lock(state_->mutex);
  if (!state_->thread.valid())
    state_->thread = in_background([state = state_.get()] { state->run(); });
  state_->entries.emplace(owner, State::Entry{std::move(chore)});
}

void Background::remove(const void* owner) {
  if (process_ != ::getpid()) return;
  std::unique_lock lock(state_->mutex);
  const auto found = state_->entries.find(owner);
  if (found == state_->entries.end()) return;
  found->second.stop.request_stop();
  state_->finished.wait(lock, [&] { return state_->running != owner; });
  state_->entries.erase(found);
}

void Background::wake() {
  ++state_->calls;
  state_->calls.notify_one();
}

}  // namespace cukiln::detail
