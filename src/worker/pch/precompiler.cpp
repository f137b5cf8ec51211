#include "worker/pch/precompiler.hpp"

#include "support/text.hpp"
#include "worker/source/tokens.hpp"
#include "worker/unit/unit.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr std::chrono::milliseconds slow_compile(300);
/// Each can take a few hundred megabytes.
constexpr std::size_t most_precompiled = 3;

bool opens_alike(const Job& a, const Job& b) {
  const auto first_include = [](const Job& job) {
    return tokenise(Precompiled::prefixes_of(job.source).front());
  };
  return std::ranges::equal(first_include(a), first_include(b), {}, &Token::text, &Token::text);
}

}  // namespace

void Precompiler::begin(bool has_followers) {
  has_followers_ = has_followers;
  slow_before_ = std::exchange(slow_, std::nullopt);
  start_.reset();
}

bool Precompiler::prepare(const Nvrtc& nvrtc, Unit& unit) {
  const Job& job = unit.job();
  const std::vector<std::string_view> prefixes = Precompiled::prefixes_of(job.source);
  if (!nvrtc.has_precompiled_headers() || prefixes.empty() || unit.translator().dialect().is_edited)
    return false;

  Match match = find(job);
  const bool repeats = slow_before_ && opens_alike(slow_before_->job, job);
  if (match.made) {
    owed_ = {};
  } else if ((has_followers_ || repeats) && owed_ <= Clock::duration()) {
    const Clock::time_point start = Clock::now();
    make(nvrtc, job, DeferredMacros::of(job.settings.flags), true);
    owed_ = 6 * (Clock::now() - start);
    match = find(job);
  }
  if (match.prefix.size() != prefixes.back().size()) start_ = Clock::now();
  if (!match.made || !match.made->has_header()) return false;
  match.made->lend(unit, match.prefix);
  return true;
}

void Precompiler::note_success(const Unit& unit) {
  if (!start_) return;
  const Clock::duration took = Clock::now() - *start_;
  owed_ -= took;
  if (took < slow_compile || !unit.translator().is_unchanged()) return;
  DeferredMacros deferred = DeferredMacros::of(unit.job().settings.flags);
  const std::vector<std::string_view> texts = unit.user_texts(Unit::Libraries::left_out);
  for (std::size_t i = 1; i < texts.size() && !deferred.names.empty(); ++i) {
    for (const Token& token : tokenise(texts[i], false))
      deferred.names.erase(std::string(token.text));
  }
  slow_ = {unit.job(), std::move(deferred)};
}

void Precompiler::warm_up(const Nvrtc& nvrtc) {
  if (const std::optional<Slow> slow = std::exchange(slow_, std::nullopt)) {
    make(nvrtc, slow->job, slow->deferred, false);
    serves_edits_ = std::ranges::any_of(kept_, &Precompiled::has_header);
  }
}

/// The one that stands for most of the source, with a header if any has.
Precompiler::Match Precompiler::find(const Job& job) {
  Match best;
  auto chosen = kept_.end();
  for (auto at = kept_.begin(); at != kept_.end(); ++at) {
    const std::string_view prefix = at->prefix_in(job);
    const auto worth = [](const Match& one) {
      return std::pair(one.made && one.made->has_header(), one.prefix.size());
    };
    if (prefix.empty() || worth({&*at, prefix}) <= worth(best)) continue;
    best = {&*at, prefix};
    chosen = at;
  }
  if (best.made) kept_.splice(kept_.begin(), kept_, chosen);
  return best;
}

void Precompiler::make(const Nvrtc& nvrtc, const Job& job, DeferredMacros deferred, bool is_sweep) {
  const std::vector<std::string_view> prefixes = Precompiled::prefixes_of(job.source);
  // What is in quotes is likely the user's own, and to be what needs the macros that a sweep
  // varies.
  const auto own = std::ranges::find_if(prefixes, [](std::string_view prefix) {
    const std::string_view last = tokenise(prefix).back().text;
    return contains(last, "include") && contains(last, "\"");
  });
  std::string_view prefix = prefixes.back();
  if (kept_.size() == most_precompiled) kept_.pop_back();
  for (int tries = 1;; ++tries) {
    Precompiled made(nvrtc, job, prefix, deferred);
    if (!made.fewer()) return kept_.push_front(std::move(made));
    if (is_sweep && tries == 1 && own != prefixes.begin() && own != prefixes.end())
      prefix = own[-1];
    else
      deferred = tries < 3 ? *made.fewer() : DeferredMacros();
  }
}

}  // namespace cukiln::detail
