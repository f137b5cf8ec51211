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

TrialReply TrialRunner::check_candidate(Check check) {
  const std::uint32_t id = check.id;
  candidates_.erase(id);
  LoadedCandidate& candidate =
      candidates_.try_emplace(id, std::move(check), *copies_, stream_).first->second;
  TrialReply reply = candidate.description();
  launch(candidate, true);
  check_guards();
  if (has_reference_) {
    reply.shows_no_work = setup_.has_reference && expected_.empty();
    compare(candidate);
  } else {
    reply.shows_no_work = !take_reference(candidate);
  }
  return reply;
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

/// An output may hold the result already, and then a candidate that leaves it alone would pass. So
/// one that the code never reads is also tried from zeros.
bool TrialRunner::take_reference(LoadedCandidate& candidate) {
  expected_.clear();
  finished_.clear();
  kept_.clear();
  bool shows_work = false;
  for (const Span& span : setup_.spans) {
    for (const Segment& one : span.segments) {
      const bool changes = expect(expected_, one, copies_->of(one.address), snapshot_ + one.offset);
      if (!changes && candidate.only_writes(one)) finished_.push_back(&one);
      shows_work = shows_work || changes;
    }
  }
  for (const auto& [segment, before] : candidate.variables()) {
    shows_work =
        expect(expected_, segment, segment.address, address_of(before.get<void>())) || shows_work;
    expected_.try_emplace(key_of(segment));  // each candidate must then leave its own value alone
  }
  if (!finished_.empty()) launch(candidate, true, finished_);
  for (const Segment* one : finished_) {
    expect(from_zeros_, *one, copies_->of(one->address), snapshot_ + one->offset, true);
    check(driver().fill_8(copies_->of(one->address), 0, one->bytes, stream_.native()),
          "clearing memory");
    Expected& right = from_zeros_.at(key_of(*one));
    right.typical = comparer_->typical(*one, right.right, copies_->of(one->address));
    shows_work =
        shows_work || !comparer_->equals(one->bytes, right.right, copies_->of(one->address));
  }
  has_reference_ = true;
  return shows_work;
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
  std::vector<const Segment*> blank;
  std::ranges::copy_if(finished_, std::back_inserter(blank),
                       [&](const Segment* one) { return candidate.only_writes(*one); });
  if (!blank.empty()) launch(candidate, true, blank);
  for (const Segment* one : blank) require(from_zeros_, *one, copies_->of(one->address), 0);
}

}  // namespace cukiln::detail::tuning
