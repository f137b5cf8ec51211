#pragma once

#include "driver/stream.hpp"
#include "launch/capture.hpp"
#include "loader/active_generation.hpp"
#include "loader/generation.hpp"

namespace cukiln::detail {

/// The generation in use, whose code stays loaded for as long as this lives. It takes no lock.
class Hold {
public:
  explicit Hold(ActiveGeneration& active) : generation_(&active.get()) {
    // Whoever unloads first takes it out of use, and then looks at the count.
    for (; active.may_unload() && (users_ = generation_->users().get());
         generation_ = &active.get()) {
      ++*users_;
      if (active.may_be_given(*generation_)) return;
      --*users_;
    }
  }
  Hold(const Hold& other) : generation_(other.generation_), users_(other.users_) {
    if (users_) ++*users_;
  }
  Hold& operator=(const Hold&) = delete;
  ~Hold() {
    if (users_) --*users_;
  }

  Generation& operator*() const { return *generation_; }
  Generation* operator->() const { return generation_; }

  /// If a launch on `stream` is recorded, makes the code last for as long as it can be replayed.
  void extend_for(CUstream_st* stream) const {
    if (!users_ || !is_capturing(stream)) return;
    if (!captured_code) return generation_->keep_loaded();
    ++*users_;
    captured_code->emplace_back(nullptr, [users = generation_->users()](const void*) { --*users; });
  }

private:
  Generation* generation_;
  Generation::Users* users_ = nullptr;
};

}  // namespace cukiln::detail
