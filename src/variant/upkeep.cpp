// The life of the variants that are not asked for: they are proposed and compiled in the
// background, loaded in a lull, and saved with all that is known of them for the next run.

#include "driver/context.hpp"
#include "support/log.hpp"
#include "variant/variants.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace cukiln::detail {
namespace {

/// The time on the GPU, in all runs together, that earns a kernel each of its variants.
constexpr double seconds_for_each = 0.5;
/// Launches that take longer are few, and vary little.
constexpr double long_launch = 0.02;
/// Beside a launch that takes longer, a copy of the constants costs next to nothing.
constexpr double worth_a_copy = 100e-6;

/// Beyond this, a launch would wait for the whole GPU while the driver makes room.
std::size_t free_local_bytes(const Function& plain) {
  std::size_t stack = 0;
  check(driver().limit(&stack, cu::limit_stack), "asking the size of the stack");
  return std::max(plain.attributes().local_bytes, stack / 2);
}

}  // namespace

Variants::Variants(Function& plain, const KernelRecord& kernel, VariantSource& source,
                   std::shared_ptr<WorkQueue> background)
    : plain_(plain),
      kernel_(kernel),
      source_(source),
      background_(std::move(background)),
      is_timing_(background_ && !is_under_tool()),
      anchor_(nullptr, nullptr),
      process_(::getpid()),
      history_(source.history(kernel)) {
  if (!background_) return;
  learner_.emplace(kernel);
  loading_.emplace([this] {
    const BesideCapture beside;
    for (const auto& entry : entries()) {
      if (entry->stage == Stage::waiting) load(*entry);
    }
  });
  inherit();
  stopwatch_.grow(is_timing_ ? 4 : 0);
  wants_samples_ = is_timing_ && earned() != 0;
  // From here on, other threads may come in.
  if (count_ != 0) loading_->request();
  if (!is_timing_) return;
  try {
    work_ = background_->add({.run = [this] { work(stop_.get_token()); }, .repeats = true});
  } catch (const SetupError& error) {
    log(LogLevel::info, "{} gets no variants unasked: {}", kernel_.name, error.what());
  }
}

Variants::~Variants() {
  stop_.request_stop();
  if (background_) background_->remove(work_);
  loading_.reset();
  // A forked child has no share in the times, and may have the lock in any state.
  if (!is_timing_ || process_ != ::getpid()) return;
  if (const ContextScope scope(anchor_); scope.alive()) collect();
  save();
}

void Variants::inherit() {
  constexpr std::size_t most = 8;
  for (VariantRecord& record : std::exchange(history_.variants, {})) {
    if (record.folding.requested || learned_.count == most) continue;
    reopen_if_unclear(record.race);
    try {
      Entry& entry = *publish(std::make_unique<Entry>(kernel_, std::move(record), 0));
      const RaceRecord& race = entry.record.race;
      if (!entry.record.problem.empty()) entry.stage = Stage::settled;
      if (race.entrants.empty()) continue;
      for (const std::size_t i : needed_entrants(race)) {
        const VariantForm& form = race.entrants[i].form;
        entry.built.push_back(
            {form, source_.build(entry.record.folding, form, Urgency::only_if_cached, {})});
      }
      entry.stage = entry.built.empty() ? Stage::settled : Stage::waiting;
    } catch (const Error& error) {
      log(LogLevel::debug, "a variant of {} from an earlier run is not at hand: {}", kernel_.name,
          error.what());
    }
  }
}

std::size_t Variants::earned() const {
  const auto is_paid_for = [](const auto& entry) {
    return entry->baked_id == 0 && (entry->is_met() || entry->stage != Stage::compiling);
  };
  const double left = seconds() / seconds_for_each -
                      static_cast<double>(std::ranges::count_if(entries(), is_paid_for));
  return left >= 1
             ? static_cast<std::size_t>(std::min(left, static_cast<double>(limit - learned_.count)))
             : 0;
}

void Variants::work(const std::stop_token& stop) {
  try {
    learn();
    // First, so that a run which ends too soon for the compiles leaves the rest to the next.
    save();
    for (const auto& entry : entries()) {
      if (entry->stage == Stage::compiling && entry->is_met() && !stop.stop_requested())
        compile(*entry, stop);
    }
  } catch (const std::exception& error) {
    log(LogLevel::info, "{} gets no variant for now: {}", kernel_.name, error.what());
  }
}

void Variants::learn() {
  std::unique_lock lock(mutex_);
  const std::size_t room = earned();
  const bool wanted_samples = wants_samples_.exchange(room != 0);
  const bool is_rare = launch_seconds() >= long_launch;
  lock.unlock();
  Learner& learner = learner_.value();
  if (!wants_samples_) return;
  // Those samples are from long ago.
  if (!wanted_samples && learner.is_full()) return learner.restart();

  std::vector<Learner::Earlier> earlier;
  for (const auto& entry : entries()) {
    // One that has come far in an earlier run tells nothing of this one.
    if (entry->baked_id == 0 && (entry->is_met() || entry->stage == Stage::compiling))
      earlier.push_back({&entry->record.folding, entry->is_met()});
  }
  const bool was_full = learner.is_full();
  std::vector<Folding> wanted = learner.propose(earlier, is_rare);
  if (wanted.empty() && !was_full) return;
  for (const auto& entry : entries()) std::erase(wanted, entry->record.folding);
  wanted.resize(std::min(wanted.size(), room));
  for (Folding& folding : wanted)
    publish(std::make_unique<Entry>(kernel_, VariantRecord{std::move(folding)}, 0));
  lock.lock();
  has_news_ = has_news_ || !wanted.empty();
  learner.restart();
}

void Variants::compile(Entry& entry, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const double launch = launch_seconds();
  lock.unlock();
  Entrants entrants = build_entrants(source_, entry.record.folding,
                                     static_cast<unsigned>(plain_.attributes().registers),
                                     launch >= worth_a_copy, stop);
  if (stop.stop_requested()) return;
  if (!entrants.problem.empty())
    log(LogLevel::info, "{} runs with nothing folded: {}", kernel_.name, entrants.problem);

  lock.lock();
  RaceRecord& race = entry.record.race;
  race = {.is_brief = launch >= long_launch};
  if (!entrants.built.empty()) race.entrants.emplace_back();
  for (const BuiltForm& built : entrants.built) race.entrants.push_back({built.form});
  if (entrants.built.empty()) entry.record.problem = entrants.problem;
  entry.is_problem_passing = entrants.is_problem_passing;
  entry.stage = entrants.built.empty() ? Stage::settled : Stage::waiting;
  entry.built = std::move(entrants.built);
  has_news_ = true;
  lock.unlock();
  save();
  loading_.value().request();
}

void Variants::load(Entry& entry) {
  constexpr std::size_t laps_for_a_race = 36;
  // Nothing else changes an entry that waits.
  RaceRecord race = entry.record.race;
  std::vector<std::unique_ptr<Entry::Loaded>> loaded(race.entrants.size());
  std::string problem;
  for (const BuiltForm& built : std::exchange(entry.built, {})) {
    const auto place = std::ranges::find(race.entrants.begin() + 1, race.entrants.end(), built.form,
                                         &RaceRecord::Entrant::form);
    const auto slot = loaded.begin() + (place - race.entrants.begin());
    try {
      *slot = std::make_unique<Entry::Loaded>(built, kernel_, source_, plain_,
                                              block_of(entry.record.folding));
      if ((*slot)->variant.function().attributes().local_bytes > free_local_bytes(plain_))
        throw Error("the variant needs too much local memory");
    } catch (const Error& error) {
      problem = error.what();
      loaded.erase(slot);
      race.entrants.erase(place);
    }
  }
  const std::lock_guard lock(mutex_);
  try {
    if (std::ranges::none_of(loaded, [](const auto& one) { return one != nullptr; }))
      throw Error(problem);
    if (!Race(race).result()) stopwatch_.grow(laps_for_a_race);
  } catch (const Error& error) {
    entry.record.problem = error.what();
    entry.is_problem_passing = true;
    entry.stage = Stage::settled;
    return;
  }
  entry.loaded = std::move(loaded);
  entry.race.emplace(std::move(race));
  entry.stage = Stage::racing;
  entry.judge();
}

void Variants::save() {
  constexpr double worth_saving = 0.001;
  std::unique_lock lock(mutex_);
  KernelHistory news = history_;
  news.seconds = usage_.seconds() - saved_seconds_;
  news.launch_seconds = usage_.launch_seconds();
  // An estimate can also fall.
  if (!std::exchange(has_news_, false) &&
      std::abs(news.seconds) <
          std::max(worth_saving, stop_.stop_requested() ? 0 : saved_seconds_ / 8))
    return;
  saved_seconds_ += news.seconds;
  for (const auto& entry : entries()) {
    if (entry->baked_id != 0 || (!entry->is_met() && entry->stage != Stage::compiling)) continue;
    news.variants.insert(news.variants.begin(), entry->record_now());
    if (entry->is_problem_passing) news.variants.front().problem.clear();
  }
  lock.unlock();
  source_.add_history(std::move(news));
}

}  // namespace cukiln::detail
