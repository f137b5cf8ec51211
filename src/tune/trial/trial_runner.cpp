#include "tune/trial/trial_runner.hpp"

#include "driver/context.hpp"
#include "driver/memory.hpp"
#include "driver/module.hpp"
#include "support/text.hpp"

#include <thread>

namespace cukiln::detail::tuning {
namespace {

/// Ends a candidate's trial.
struct Lost {
  Outcome outcome;
  std::string why;
  int code = 0;
};

std::pair<std::string, Address> key_of(const Segment& segment) {
  if (segment.offset != Segment::in_module) return {"", segment.address};
  return {fmt::format("{} {}", segment.label, segment.elements.parts.size()), segment.bytes};
}

}  // namespace

TrialRunner::TrialRunner(Setup setup, std::unique_ptr<Copies> copies, Address snapshot)
    : setup_(std::move(setup)), copies_(std::move(copies)), snapshot_(snapshot) {
  copies_->allocate(setup_);
  CUfunc_st* screen = nullptr;
  if (!setup_.helpers.empty()) {
    helpers_ = load_module({.image = setup_.helpers}, "the tuner's kernels");
    check(driver().module_function(&hold_, helpers_.get<CUmod_st>(), "cukiln_hold"),
          "finding a kernel");
    check(driver().module_function(&screen, helpers_.get<CUmod_st>(), "cukiln_screen"),
          "finding a kernel");
  }
  comparer_.emplace(setup_, screen, stream_);
  if (setup_.cold_cache)
    filler_bytes_ =
        2 * static_cast<std::size_t>(device_attribute(cu::device_l2_bytes, current_device()));
  filler_ = allocate(filler_bytes_, 1);
  has_reference_ = setup_.has_reference;
  for (const Span& span : setup_.spans) {
    for (const Segment& one : has_reference_ ? span.segments : std::vector<Segment>()) {
      const Address before = snapshot_ + one.offset;
      const Address right = before + setup_.bytes;
      if (one.kind == Segment::Kind::compared && !comparer_->equals(one.bytes, right, before))
        expected_[key_of(one)] = {right, comparer_->typical(one, right, before)};
    }
  }
  shows_work_ = !expected_.empty();
}

TrialReply TrialRunner::answer(TrialRequest request) {
  TrialReply reply;
  const auto fail = [&](const Lost& lost) {
    reply = {{.outcome = lost.outcome, .failure = lost.why}, lost.code};
  };
  try {
    if (auto* const check = std::get_if<Check>(&request)) {
      limit_ = check->limit;
      reply = check_candidate(std::move(*check));
    } else if (const auto* const time = std::get_if<Time>(&request)) {
      limit_ = time->limit;
      reply.trial.seconds = launch(candidates_.at(time->id), false);
    } else {
      candidates_.clear();
    }
  } catch (const Lost& lost) {
    fail(lost);
  } catch (const DriverError& error) {
    const bool is_sound = driver().stream_synchronize(stream_.native()) == 0;
    fail({!is_sound                             ? Outcome::faulted
          : error.code() == cu::error_no_memory ? Outcome::no_room
                                                : Outcome::not_launched,
          error.what(), error.code()});
  } catch (const Error& error) {
    fail({Outcome::not_launched, error.what()});
  }
  return reply;
}

TrialReply TrialRunner::check_candidate(Check&& check) {
  const std::uint32_t id = check.id;
  candidates_.erase(id);
  LoadedCandidate& candidate =
      candidates_.try_emplace(id, std::move(check), *copies_, stream_).first->second;
  TrialReply reply = candidate.description();
  launch(candidate, true);
  check_guards();
  if (has_reference_) {
    compare(candidate);
  } else {
    take_reference(candidate);
    reply.reads_outside = reads_guards(candidate);
  }
  compare_from_zeros(candidate);
  reply.shows_no_work = !shows_work_;
  return reply;
}

std::vector<const Segment*> TrialRunner::segments(
    const std::function<bool(const Segment&)>& wanted) const {
  std::vector<const Segment*> all;
  for (const Span& span : setup_.spans) {
    for (const Segment& one : span.segments) {
      if (wanted(one)) all.push_back(&one);
    }
  }
  return all;
}

void TrialRunner::copy(Address to, Address from, std::size_t bytes) {
  check(driver().copy(to, from, bytes, stream_.native()), "copying memory");
}

double TrialRunner::launch(LoadedCandidate& candidate, bool resets_all,
                           const std::vector<const Segment*>& blank) {
  CUstream_st* const stream = stream_.native();
  for (const Span& span : setup_.spans) {
    if (resets_all) copy(copies_->of(span.address), snapshot_ + span.offset(), span.bytes);
    for (const Segment& one : span.segments) {
      if (!resets_all && (one.kind == Segment::Kind::scratch || expected_.contains(key_of(one))))
        copy(copies_->of(one.address), snapshot_ + one.offset, one.bytes);
    }
  }
  for (const auto& [segment, before] : candidate.variables())
    copy(segment.address, address_of(before.get<void>()), segment.bytes);
  for (const Segment* one : blank)
    check(driver().fill_8(copies_->of(one->address), 0, one->bytes, stream), "clearing memory");
  if (filler_bytes_ != 0)
    check(driver().fill_8(address_of(filler_.get<void>()), 0, filler_bytes_, stream),
          "clearing the L2 cache");
  long long cycles = 100'000;  // 50 to 100 microseconds
  void* param = &cycles;
  if (hold_)
    check(driver().launch(hold_, 1, 1, 1, 1, 1, 1, 0, stream, &param, nullptr), "timing a launch");
  start_.record(stream_);
  candidate.launch();
  end_.record(stream_);
  wait();
  return end_.since(start_).count();
}

void TrialRunner::wait() {
  using Seconds = std::chrono::duration<double>;
  const auto begun = std::chrono::steady_clock::now();
  for (int result = 0; (result = driver().event_query(end_.native())) != 0;) {
    if (result != cu::error_not_ready)
      throw_driver_error(result, "its launch", "compute-sanitizer finds the line");
    const Seconds waited = std::chrono::steady_clock::now() - begun;
    if (waited.count() > limit_)
      throw Lost{Outcome::hung, fmt::format("it was still running after {:.3g} s", limit_),
                 cu::error_timeout};
    // A long launch leaves the core to the compilers.
    if (waited > Seconds(0.002)) std::this_thread::sleep_for(std::min(waited / 8, Seconds(0.01)));
  }
}

void TrialRunner::check_guards() {
  for (const Span& span : setup_.spans) {
    for (const Segment& one : span.segments) {
      if (one.kind == Segment::Kind::guard &&
          !comparer_->equals(one.bytes, copies_->of(one.address), snapshot_ + one.offset))
        throw Lost{Outcome::overran, "it writes " + one.label};
    }
  }
}

bool TrialRunner::expect(Expectations& all, const Segment& segment, Address now, Address before,
                         bool always) {
  if (segment.kind == Segment::Kind::scratch || segment.kind == Segment::Kind::guard) return false;
  const bool differs = !comparer_->equals(segment.bytes, now, before);
  if (!differs && !always) return false;
  const std::size_t granule = mapping_granule();
  MappedMemory& right = kept_.emplace_back(0, (segment.bytes + granule - 1) / granule * granule);
  copy(right.address(), now, segment.bytes);
  all[key_of(segment)] = {right.address(), comparer_->typical(segment, now, before)};
  stream_.synchronize();
  right.make_read_only();
  return differs;
}

void TrialRunner::take_reference(LoadedCandidate& candidate) {
  expected_.clear();
  kept_.clear();
  for (const Segment* one : segments([](const Segment&) { return true; }))
    shows_work_ |= expect(expected_, *one, copies_->of(one->address), snapshot_ + one->offset);
  for (const auto& [segment, before] : candidate.variables()) {
    shows_work_ |= expect(expected_, segment, segment.address, address_of(before.get<void>()));
    expected_.try_emplace(key_of(segment));  // each candidate must then leave its own value alone
  }
  has_reference_ = true;
}

/// An input that was not found is a guard here, and NaNs would then agree with NaNs.
bool TrialRunner::reads_guards(LoadedCandidate& candidate) {
  const auto repeats = [&](const std::vector<const Segment*>& blank) {
    launch(candidate, true, blank);
    try {
      return compare(candidate), true;
    } catch (const Lost&) {
      return false;
    }
  };
  return !repeats(segments([](const Segment& one) { return one.kind == Segment::Kind::guard; })) &&
         repeats({});
}

void TrialRunner::require(const Expectations& all, const Segment& segment, Address now,
                          Address before) {
  if (segment.kind == Segment::Kind::scratch || segment.kind == Segment::Kind::guard) return;
  const auto known = all.find(key_of(segment));
  const Expected& wanted =
      known != all.end() && known->second.right != 0 ? known->second : Expected{before, {}};
  if (std::string why = comparer_->difference(segment, now, wanted.right, wanted.typical);
      !why.empty())
    throw Lost{Outcome::wrong, std::move(why)};
}

void TrialRunner::compare(LoadedCandidate& candidate) {
  for (const Span& span : setup_.spans) {
    for (const Segment& one : span.segments)
      require(expected_, one, copies_->of(one.address), snapshot_ + one.offset);
  }
  // One whose size depends on the candidate can only be its own workspace.
  for (const auto& variable : candidate.variables()) {
    if (expected_.contains(key_of(variable.segment)))
      require(expected_, variable.segment, variable.segment.address,
              address_of(variable.before.get<void>()));
  }
}

/// An output may hold the result already, and then a candidate that leaves it alone would pass. So
/// one that the code never reads is also tried from zeros, where the first to pass shows what is
/// right.
void TrialRunner::compare_from_zeros(LoadedCandidate& candidate) {
  const bool is_first = !std::exchange(has_passed_, true);
  const auto blank = segments([&](const Segment& one) {
    return one.kind == Segment::Kind::compared && candidate.only_writes(one) &&
           (is_first ? !expected_.contains(key_of(one)) : from_zeros_.contains(key_of(one)));
  });
  if (!blank.empty()) launch(candidate, true, blank);
  for (const Segment* one : blank) {
    const Address copy = copies_->of(one->address);
    if (!is_first) {
      require(from_zeros_, *one, copy, 0);
      continue;
    }
    expect(from_zeros_, *one, copy, snapshot_ + one->offset, true);
    check(driver().fill_8(copy, 0, one->bytes, stream_.native()), "clearing memory");
    Expected& right = from_zeros_.at(key_of(*one));
    right.typical = comparer_->typical(*one, right.right, copy);
    shows_work_ |= !comparer_->equals(one->bytes, right.right, copy);
  }
}

}  // namespace cukiln::detail::tuning
