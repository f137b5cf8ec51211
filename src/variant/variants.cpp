#include "variant/variants.hpp"

#include "support/log.hpp"

#include <algorithm>
#include <limits>

namespace cukiln::detail {
namespace {

std::size_t known_bytes(const Folding& folding) {
  std::size_t count = 0;
  for (const KnownBits& known : folding.values)
    count += static_cast<std::size_t>(std::ranges::count(known.mask, '\xff'));
  return count;
}

}  // namespace

bool Variants::run_variant(Entry& entry, Entry::Loaded& loaded, const Function::Shape& shape,
                           const LaunchConfig& config, void** params) {
  // The program may change the arguments of what it records itself.
  if (is_set_aside(loaded) || (!captured_code && is_capturing(config.stream.native())) ||
      !loaded.variant.admits(config))
    return false;
  if (plain_.is_exposed()) loaded.variant.function().copy_preferences(plain_);
  entry.launches.fetch_add(1, std::memory_order_relaxed);
  loaded.variant.launch(shape, config, params);
  return true;
}

void Variants::run_timed(Entry* entry, const Function::Shape& shape, const LaunchConfig& config,
                         void** params) {
  CUstream_st* const stream = config.stream.native();
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) collect();
  Race* const race =
      lock && entry && entry->stage == Stage::racing ? &entry->race.value() : nullptr;
  const std::optional<std::size_t> entrant = race ? race->next() : Race::plain;
  // An event would come between a programmatic launch and the kernel before it.
  if (!lock || !entrant || config.programmatic || !stopwatch_.start(stream)) {
    lock = {};
    return run(entry, shape, config, params);
  }
  if (*entrant == Race::plain) {
    run(entry, shape, config, params);
  } else if (!run_variant(*entry, *entry->loaded.at(*entrant), shape, config, params)) {
    race->started(*entrant);
    race->finished(*entrant, std::numeric_limits<double>::infinity());
    entry->judge();
    return run(entry, shape, config, params);
  }
  const double blocks = static_cast<double>(shape.grid.x) * shape.grid.y * shape.grid.z;
  if (stopwatch_.stop(stream, {race, *entrant, blocks}) && race) race->started(*entrant);
}

/// Needs the lock.
void Variants::collect() {
  bool has_result = false;
  while (const std::optional<Stopwatch::Lap> lap = stopwatch_.collect()) {
    usage_.note(lap->seconds);
    if (!lap->race) continue;
    lap->race->finished(lap->entrant, lap->seconds / lap->blocks);
    has_news_ = true;
    has_result = has_result || lap->race->result();
  }
  if (has_result) std::ranges::for_each(entries(), &Entry::judge);
  // The program may end at any time with no warning, so what it has used is saved as that grows.
  constexpr double least = 0.02;
  if (has_result || usage_.seconds() > std::max(least, 1.25 * saved_seconds_) ||
      (!wants_samples_ && earned() != 0))
    background_->wake();
}

bool Variants::is_full_of_baked() {
  if (baked_.count < limit) return false;
  if (!has_warned_of_limit_.load(std::memory_order_relaxed) &&
      !has_warned_of_limit_.exchange(true)) {
    log(LogLevel::warning,
        "{} has {} variants, which is the limit, so launches with other values run the plain "
        "kernel. Bake only values that seldom change",
        kernel_.name, limit);
  }
  return true;
}

Variants::Entry* Variants::bake(const Plan& plan, void* const* values) {
  if (is_full_of_baked()) return nullptr;
  const std::lock_guard one_at_a_time(bake_mutex_);
  if (Entry* entry = find(plan.baked_id, values); entry || is_full_of_baked()) return entry;
  auto entry = std::make_unique<Entry>(
      kernel_, VariantRecord{requested_folding(kernel_, plan.baked, values)}, plan.baked_id);
  VariantRecord& record = entry->record;
  try {
    for (const std::size_t i : plan.baked) {
      if (!can_be_folded(kernel_.params[i]))
        throw Error(argument_label(kernel_, i) +
                    " may hold a tensor map, which must stay a parameter");
    }
    const BuiltForm built{{}, source_.build(record.folding, {}, Urgency::now, {})};
    entry->winner = entry->loaded
                        .emplace_back(std::make_unique<Entry::Loaded>(
                            built, kernel_, source_, plain_, block_of(record.folding)))
                        .get();
    use_lull();
  } catch (const Error& error) {
    record.problem = error.what();
    if (std::ranges::none_of(entries(), [&](const auto& other) {
          return other->baked_id != 0 && other->record.problem == record.problem;
        }))
      log(LogLevel::warning, "{} runs with nothing baked: {}", kernel_.name, record.problem);
  }
  entry->stage = Stage::settled;
  KernelHistory news = history_;
  news.seconds = news.launch_seconds = 0;
  news.variants = {record};
  source_.add_history(std::move(news));
  return publish(std::move(entry));
}

Variants::Entry* Variants::publish(std::unique_ptr<Entry> entry) {
  const std::lock_guard lock(mutex_);
  Kind& its = kind(entry->baked_id);
  Entry* const added = (entries_.at(count_) = std::move(entry)).get();
  std::atomic<Entry*>* link = &its.first;
  while (*link && known_bytes(link->load()->record.folding) >= known_bytes(added->record.folding))
    link = &link->load()->next;
  added->next = link->load();
  *link = added;
  ++its.count;
  ++count_;
  return added;
}

std::vector<VariantInfo> Variants::info() const {
  std::vector<VariantInfo> all;
  const std::lock_guard lock(mutex_);
  for (const auto& entry : entries()) {
    VariantInfo& info = all.emplace_back(describe_variant(entry->record_now()));
    info.stage = entry->stage;
    info.launches = entry->launches;
    if (info.stage == Stage::compiling) info.failure = "it is not compiled yet";
    if (info.stage == Stage::waiting)
      info.failure = "it is not loaded until the program waits for the whole GPU, or runs again";
    if (const Entry::Loaded* winner = entry->winner; winner && is_set_aside(*winner))
      info.failure = "fewer of its blocks can run at once, and the program may count on that";
  }
  return all;
}

}  // namespace cukiln::detail
