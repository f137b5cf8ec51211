#include "loader/active_generation.hpp"

namespace cukiln::detail {

Generation& ActiveGeneration::latest() {
  Generation* staged = staged_;
  return staged ? *staged : *current_;
}

void ActiveGeneration::publish(Generation& next) {
  const std::lock_guard lock(mutex_);
  current_ = &next;
  staged_ = nullptr;
  finished_.notify_all();
}

void ActiveGeneration::stage(Generation& next) {
  const std::lock_guard lock(mutex_);
  owner_ = std::this_thread::get_id();
  tired_.clear();
  staged_ = &next;
}

void ActiveGeneration::finish(Generation& next, bool keep) {
  const std::lock_guard lock(mutex_);
  if (staged_ != &next) return;
  if (keep) current_ = &next;
  staged_ = nullptr;
  finished_.notify_all();
}

Generation& ActiveGeneration::while_staged() {
  constexpr std::chrono::milliseconds patience(500);
  const std::thread::id self = std::this_thread::get_id();
  std::unique_lock lock(mutex_);
  if (self == owner_) return latest();
  if (!tired_.contains(self) && !finished_.wait_for(lock, patience, [&] { return !staged_; }))
    tired_.insert(self);
  return *current_;
}

}  // namespace cukiln::detail
