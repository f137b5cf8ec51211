#pragma once

#include "driver/stream.hpp"
#include "launch/capture.hpp"
#include "loader/active_generation.hpp"
#include "loader/generation.hpp"

namespace cukiln::detail {

/// The generation in use, whose code stays loaded for as long as this lives. It takes no lock.
class Hold {
public:
  explicit Hold(ActiveGeneration& active) {
    // Whoever unloads first takes it out of use, and then looks at the count.
    while ((generation_ = &active.get())->users()) {
      ++*generation_->users();
      if (active.may_be_given(*generation_)) return;
      --*generation_->users();
    }
  }
  Hold(const Hold& other) : generation_(other.generation_) {
    if (generation_->users()) ++*generation_->users();
  }
  Hold& operator=(const Hold&) = delete;
  ~Hold() {
    if (generation_->users()) --*generation_->users();
  }

  Generation& operator*() const { return *generation_; }
  Generation* operator->() const { return generation_; }

  /// If a launch on `stream` is recorded, makes the code last for as long as it can be replayed.
  void extend_for(CUstream_st* stream) const {
    if (!generation_->users() || !is_capturing(stream)) return;
    if (!captured_code) return generation_->keep_loaded();
    ++*generation_->users();
    captured_code->emplace_back(nullptr, [users = generation_->users()](const void*) { --*users; });
  }

private:
  Generation* generation_;
};

}  // namespace cukiln::detail
