#include "cache/remote.hpp"

#include "support/limits.hpp"
#include "support/log.hpp"

#include <random>
#include <thread>

namespace cukiln::detail {
namespace {

using namespace std::chrono_literals;

/// An answer within this is not slow.
constexpr auto prompt = 100ms;
constexpr auto most_patience = 2s;
/// The first pause after a failure that should soon pass, and after any other.
constexpr auto short_pause = 1s;
constexpr auto long_pause = 60s;
constexpr std::string_view lease_milliseconds = "5000";
/// Under the policy volatile-lru, a server evicts only what would expire.
constexpr std::string_view derived_seconds = "31536000";
/// Sets the time that a lease has left, if it is still the caller's. With 0 that drops it.
constexpr std::string_view prolong =
    "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end";

std::string key_of(const EntryName& name) {
  return fmt::format("cukiln1:{}:{}", name.kind, name.key.hex());
}

}  // namespace

void Remote::warn(std::string_view what, std::string_view why) {
  log(std::exchange(warned_, true) ? LogLevel::info : LogLevel::warning,
      "the remote cache at {} {}: {}", address_.label(), what, why);
}

std::optional<std::string> Remote::exchange(const std::vector<std::string_view>& words) {
  if (connection_ && !connection_->usable()) connection_.reset();
  const Clock::time_point start = Clock::now();
  if (last_call_ == Clock::time_point() || start - last_call_ >= long_pause)
    patience_ = most_patience;
  last_call_ = start;
  Clock::time_point deadline = start + prompt + patience_;
  for (bool fresh = !connection_;; fresh = true) {
    try {
      if (fresh) connection_.emplace(address_, deadline);
      auto answer = connection_->call(words, deadline);
      patience_ = std::min(patience_, deadline - Clock::now());
      return answer;
    } catch (const ServerHungUp&) {
      if (fresh) throw;  // else it may only have been idle for too long
    }
  }
}

std::optional<std::string> Remote::call(Use need, const std::vector<std::string_view>& words) {
  const std::lock_guard lock(mutex_);
  if (!allows(need)) return std::nullopt;
  const bool writes = words[0] != "GET";
  try {
    auto answer = exchange(words);
    if (need == Use::all) writing_.succeed();
    if (reading_.succeed()) log(LogLevel::info, "the remote cache at {} answers again", label());
    return answer;
  } catch (const ServerError& error) {
    const bool can_read = writes && dynamic_cast<const ServerRefusal*>(&error);
    (can_read ? writing_ : reading_)
        .fail(Clock::now(), error.kind() == ServerError::Kind::passing ? short_pause : long_pause);
    if (!can_read) connection_.reset();
    warn(can_read ? "will only be read for a while" : "will not be used for a while", error.what());
  }
  return std::nullopt;
}

bool Remote::allows(Use need) const {
  const Clock::time_point now = Clock::now();
  return reading_.allows(now) && (need == Use::reading || writing_.allows(now));
}

std::optional<std::string> Remote::examine() {
  const std::lock_guard lock(mutex_);
  const Hash nobodys = hash_bytes("cukiln doctor");
  const std::string name = key_of({"lock", nobodys});
  exchange({"GET", key_of({"index", nobodys})});
  try {
    exchange({"SET", name, "1", "NX", "PX", lease_milliseconds});
    exchange({"EVAL", prolong, "1", name, "1", lease_milliseconds});
    exchange({"DEL", name});
  } catch (const ServerRefusal& refusal) {
    return refusal.what();
  }
  return std::nullopt;
}

std::optional<std::string> Remote::get(const EntryName& name) {
  auto bytes = call(Use::reading, {"GET", key_of(name)});
  if (!bytes) return std::nullopt;
  auto payload = entry_payload(name.key, std::move(*bytes));
  const std::lock_guard lock(mutex_);
  if (!payload) warn("has a damaged entry, which will be made again", key_of(name));
  return payload;
}

void Remote::put(const EntryName& name, std::string_view payload) {
  const std::string key = key_of(name);
  const std::string entry = entry_header(name.key, payload).append(payload);
  std::vector<std::string_view> words{"SET", key, entry};
  if (name.kind != "tuned" && name.kind != "problems")
    words.insert(words.end(), {"EX", derived_seconds});
  call(Use::all, words);
}

void Remote::remove(const EntryName& name) { call(Use::all, {"DEL", key_of(name)}); }

std::unique_ptr<Remote::Lease> Remote::lease(const Hash& key, Redis::Deadline end) {
  const std::string name = key_of({"lock", key});
  const std::string index = key_of({"index", key});
  const auto before = call(Use::reading, {"GET", index});
  std::random_device random;
  const std::string token = fmt::format("{:x}.{:x}.{:x}", random(), random(), random());
  while (Clock::now() < end) {
    if (call(Use::all, {"SET", name, token, "NX", "PX", lease_milliseconds}))
      return std::make_unique<Lease>(*this, name, token);
    if (const std::lock_guard lock(mutex_); !allows(Use::all)) break;
    std::this_thread::sleep_for(50ms);
    if (call(Use::reading, {"GET", index}) != before) break;
  }
  return nullptr;
}

Remote::Lease::Lease(Remote& remote, std::string key, std::string token)
    : remote_(remote), key_(std::move(key)), token_(std::move(token)) {
  try {
    renewer_ = in_background([this] {
      std::unique_lock lock(mutex_);
      while (!ended_.wait_for(lock, 1s, [&] { return over_; }))
        remote_.call(Use::all, {"EVAL", prolong, "1", key_, token_, lease_milliseconds});
    });
  } catch (const SetupError& error) {
    // The lease then lapses early, which at worst makes another machine compile too.
    log(LogLevel::debug, "{}", error.what());
  }
}

Remote::Lease::~Lease() {
  {
    const std::lock_guard lock(mutex_);
    over_ = true;
  }
  ended_.notify_one();
  if (renewer_.valid()) renewer_.wait();
  // Also where writes have begun to fail, as on a server that is full.
  remote_.call(Use::reading, {"EVAL", prolong, "1", key_, token_, "0"});
}

}  // namespace cukiln::detail
