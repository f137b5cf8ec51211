#include "variant/variants.hpp"

#include "driver/context.hpp"
#include "support/elf.hpp"
#include "support/log.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr std::size_t most_inherited = 8;
constexpr int most_failures = 3;
constexpr const char* slower = "the variant was timed, and is slower";

/// It was compiled, and another for other values may do.
struct Unfit : Error {
  using Error::Error;
};

std::size_t known_bytes(const Folding& folding) {
  std::size_t count = 0;
  for (const KnownBits& known : folding.values)
    count += static_cast<std::size_t>(std::ranges::count(known.mask, '\xff'));
  return count;
}

}  // namespace

Variants::Variants(Function& plain, const KernelRecord& kernel,
                   std::unique_ptr<VariantSource> source, std::shared_ptr<WorkQueue> background)
    : plain_(plain),
      kernel_(kernel),
      source_(std::move(source)),
      background_(std::move(background)) {
  if (!background_) return;
  learner_.emplace(kernel);
  const auto chore = [this] {
    try {
      learn(stop_learning_.get_token());
    } catch (const std::exception& error) {
      has_given_up_ = true;
      log(LogLevel::info, "{} gets no more variants: {}", kernel_.name, error.what());
    }
  };
  try {
    learning_ = background_->add({.run = chore, .repeats = true});
  } catch (const SetupError& error) {
    log(LogLevel::info, "{} gets no variants unasked: {}", kernel_.name, error.what());
  }
}

Variants::~Variants() {
  stop_learning_.request_stop();
  if (background_) background_->remove(learning_);
}

Variants::Entry* Variants::miss(const Plan& plan, void* const* values) {
  if (plan.baked_id != 0) return bake(plan, values);
  if (!has_inherited_.load(std::memory_order_relaxed) && !has_inherited_.exchange(true)) {
    if (Entry* entry = inherit(values)) return entry;
  }
  if (learner_ && learner_->sample(values)) background_->wake();
  return nullptr;
}

void Variants::race(Entry& entry, const Function::Shape& shape, const LaunchConfig& config,
                    void** params) {
  CUstream_st* const stream = config.stream.native();
  const std::optional<unsigned> heat = entry.race->start(stream);
  if (heat && Race::is_plain(*heat)) {
    plain_.launch(shape, config, params);
  } else {
    run(entry, shape, config, params);
  }
  if (heat) entry.race->finish(*heat, stream);
  if (entry.race->is_lost())
    log(LogLevel::info, "{} runs with nothing folded: {}", kernel_.name, slower);
}

void Variants::review(const Entry& entry, void* const* values) {
  if (entry.baked_id == 0 && learner_ && learner_->sample(values)) background_->wake();
}

bool Variants::is_full(Kind& kind) const {
  if (kind.count < limit) return false;
  if (!kind.has_warned_of_limit.load(std::memory_order_relaxed) &&
      !kind.has_warned_of_limit.exchange(true)) {
    log(LogLevel::warning,
        "{} has {} variants, which is the limit, so launches with other values run the plain "
        "kernel{}",
        kernel_.name, limit, &kind == &baked_ ? ". Bake only values that seldom change" : "");
  }
  return true;
}

Variants::Entry* Variants::bake(const Plan& plan, void* const* values) {
  if (is_full(baked_)) return nullptr;
  const std::lock_guard one_at_a_time(bake_mutex_);
  if (Entry* entry = find(plan.baked_id, values); entry || is_full(baked_)) return entry;
  Folding folding = requested_folding(kernel_, plan.baked, values);
  source_->name(folding);
  auto entry = make(std::move(folding), plan.baked_id, Urgency::now);
  if (entry->function) source_->remember(entry->folding);
  const auto has_said_it = [&](const auto& other) { return other->problem == entry->problem; };
  if (!entry->function && std::ranges::none_of(std::span(entries_).first(count_), has_said_it))
    log(LogLevel::warning, "{} runs with nothing baked: {}", kernel_.name, entry->problem);
  return publish(std::move(entry));
}

/// At the first launch, which loads the module too: takes the variant that fits from the cache, and
/// leaves the others of earlier runs to the background.
Variants::Entry* Variants::inherit(void* const* values) {
  std::vector<std::pair<Folding, bool>> found;
  for (Folding& folding : source_->known()) {
    try {
      if (folding.requested || found.size() == most_inherited) continue;
      const bool fits = Guard(kernel_, folding).passes(values);
      found.emplace_back(std::move(folding), fits);
    } catch (const CorruptData&) {
      continue;  // the kernel had other parameters then
    }
  }
  std::ranges::stable_sort(found, std::greater(),
                           [](const auto& one) { return known_bytes(one.first); });
  Entry* first = nullptr;
  if (const auto best = std::ranges::find_if(found, [](const auto& one) { return one.second; });
      best != found.end()) {
    if (auto entry = make(best->first, 0, Urgency::only_if_cached); entry->function) {
      first = publish(std::move(entry));
      found.erase(best);
    }
  }
  if (found.empty()) return first;
  const std::lock_guard lock(mutex_);
  inherited_ = std::move(found);
  background_->wake();
  return first;
}

void Variants::learn(const std::stop_token& stop) {
  if (has_given_up_ || stop.stop_requested()) return;
  std::unique_lock lock(mutex_);
  const auto inherited = std::exchange(inherited_, {});
  lock.unlock();
  std::vector<Learner::Earlier> earlier;
  for (const auto& entry : std::span(entries_).first(count_)) {
    if (entry->baked_id == 0 && (!entry->is_inherited || entry->launches != 0))
      earlier.push_back({&entry->folding, entry->launches != 0});
  }
  const bool was_full = learner_.value().is_full();
  std::vector<Folding> wanted =
      inherited.empty() ? learner_->propose(earlier) : std::vector<Folding>();
  if (inherited.empty() && wanted.empty() && !was_full) return;

  const ContextScope scope(source_->anchor());
  if (!scope.alive()) throw Error("its context has ended");
  for (const auto& [folding, has_fitted] : inherited) {
    auto entry = make(folding, 0, has_fitted ? Urgency::background : Urgency::only_if_cached, stop);
    entry->is_inherited = true;
    if (entry->function) publish(std::move(entry));
  }
  // First, so that a run which ends too soon for them still leaves them to the next.
  for (Folding& folding : wanted) {
    source_->name(folding);
    if (learned_.count < limit) source_->remember(folding);
  }
  for (Folding& folding : wanted) {
    const auto is_same = [&](const auto& entry) { return entry->folding == folding; };
    if (std::ranges::any_of(std::span(entries_).first(count_), is_same)) continue;
    has_given_up_ = has_given_up_ || is_full(learned_);
    if (has_given_up_ || stop.stop_requested()) return;
    auto entry = make(std::move(folding), 0, Urgency::background, stop);
    if (!entry->function && !stop.stop_requested())
      log(LogLevel::info, "{} runs with nothing folded: {}", kernel_.name, entry->problem);
    publish(std::move(entry));
  }
  learner_->restart();
}

std::unique_ptr<Variants::Entry> Variants::make(Folding folding, std::uint64_t baked_id,
                                                Urgency urgency, const std::stop_token& stop) {
  auto entry = std::make_unique<Entry>(kernel_, std::move(folding), baked_id);
  try {
    for (std::size_t i = 0; i < kernel_.params.size(); ++i) {
      if (!entry->folding.values[i].mask.empty() && !can_be_folded(kernel_.params[i]))
        throw Error(argument_label(kernel_, i) +
                    " may hold a tensor map, which must stay a parameter");
    }
    entry->code = source_->load(entry->folding, urgency, stop);
    const Artifact& artifact = *entry->code.artifact;
    entry->function.emplace(entry->code.module.get<CUmod_st>(), artifact.image,
                            artifact.kernels.at(0).symbol, kernel_);
    check_fitness(*entry);
    if (baked_id == 0) entry->race = std::make_unique<Race>();
    log(LogLevel::debug, "{} has a variant: {}", kernel_.name,
        join(describe_folding(kernel_, entry->folding), ", "));
  } catch (const Error& error) {
    entry->problem = error.what();
    entry->function.reset();
    entry->code = {};
    // What stands in the way of a few is in the way of all.
    if (urgency == Urgency::background && !dynamic_cast<const Unfit*>(&error))
      has_given_up_ = ++failures_ == most_failures;
  }
  return entry;
}

void Variants::check_fitness(Entry& entry) const {
  Function& variant = entry.function.value();
  const auto [x, y, z] = read_at<std::array<unsigned, 3>>(entry.folding.values.back().bits, 0);
  const KernelAttributes& own = variant.attributes();
  if (static_cast<int>(x * y * z) > own.max_block_threads)
    throw Unfit(fmt::format("the variant needs {} registers, too many for a block of {}",
                            own.registers, x * y * z));
  if (own.static_shared_bytes > plain_.attributes().static_shared_bytes)
    throw Unfit("the variant needs more shared memory");
  if (!entry.folding.requested && own.local_bytes > plain_.attributes().local_bytes)
    throw Unfit("the variant needs more local memory, and so may be slower");
  variant.copy_preferences(plain_);
  entry.holds_fewer = variant.blocks_per_multiprocessor({x, y, z}, 0) <
                      plain_.blocks_per_multiprocessor({x, y, z}, 0);
}

Variants::Entry* Variants::publish(std::unique_ptr<Entry> entry) {
  const std::lock_guard lock(mutex_);
  Kind& its = kind(entry->baked_id);
  if (its.count == limit) return nullptr;
  Entry* const added = (entries_.at(count_) = std::move(entry)).get();
  const auto rank = [](const Entry& one) { return one.function ? known_bytes(one.folding) : 0; };
  std::atomic<Entry*>* link = &its.first;
  while (*link && rank(**link) >= rank(*added)) link = &link->load()->next;
  added->next = link->load();
  *link = added;
  ++its.count;
  ++count_;
  return added;
}

std::vector<VariantInfo> Variants::info() const {
  std::vector<VariantInfo> all;
  for (const auto& entry : std::span(entries_).first(count_)) {
    all.push_back({describe_folding(kernel_, entry->folding), entry->folding.requested,
                   entry->launches,
                   !is_set_aside(*entry) ? entry->problem
                   : entry->race && entry->race->is_lost()
                       ? slower
                       : "fewer of its blocks can run at once, and the program may count on that"});
  }
  return all;
}

}  // namespace cukiln::detail
