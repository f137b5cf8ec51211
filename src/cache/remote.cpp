#include "cache/remote.hpp"

#include "base/log.hpp"

#include <unistd.h>

namespace cukiln::detail {
namespace {

using namespace std::chrono_literals;

/// An answer within this is not slow.
constexpr auto prompt = 100ms;
constexpr auto most_patience = 2s;
constexpr std::string_view lease_milliseconds = "5000";

std::string key_of(const EntryName& name) {
  return fmt::format("cukiln1:{}:{}", name.kind, name.key.hex());
}

}  // namespace

void Remote::warn(std::string_view what, std::string_view why) {
  log(std::exchange(warned_, true) ? LogLevel::debug : LogLevel::warning,
      "the remote cache at {} {}: {}", address_.label(), what, why);
}

std::optional<std::string> Remote::exchange(const std::vector<std::string_view>& words) {
  // After a fork the connection is the parent's.
  if (std::exchange(process_, ::getpid()) != ::getpid()) connection_.reset();
  const Clock::time_point start = Clock::now();
  if (last_call_ == Clock::time_point() || start - last_call_ > 1min) patience_ = most_patience;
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
  try {
    if (use_ >= need) return exchange(words);
  } catch (const ServerError& error) {
    const bool can_read = need == Use::all && dynamic_cast<const ServerRefusal*>(&error);
    use_ = can_read ? Use::reading : Use::nothing;
    if (!can_read) connection_.reset();
    warn(can_read ? "will only be read" : "will not be used", error.what());
  }
  return std::nullopt;
}

bool Remote::allows(Use need) {
  const std::lock_guard lock(mutex_);
  return use_ >= need;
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
  call(Use::all, {"SET", key_of(name), entry_header(name.key, payload).append(payload)});
}

std::unique_ptr<Remote::Lease> Remote::lease(const Hash& key, Redis::Deadline end) {
  const std::string name = key_of({"lock", key});
  const std::string index = key_of({"index", key});
  const auto before = call(Use::reading, {"GET", index});
  while (Clock::now() < end) {
    if (call(Use::all, {"SET", name, "1", "NX", "PX", lease_milliseconds}))
      return std::make_unique<Lease>(*this, name);
    if (!allows(Use::all)) break;
    std::this_thread::sleep_for(50ms);
    if (call(Use::reading, {"GET", index}) != before) break;
  }
  return nullptr;
}

Remote::Lease::Lease(Remote& remote, std::string key)
    : remote_(remote), key_(std::move(key)), renewer_([this] {
        std::unique_lock lock(mutex_);
        while (!ended_.wait_for(lock, 1s, [&] { return over_; }))
          remote_.call(Use::all, {"PEXPIRE", key_, lease_milliseconds});
      }) {}

Remote::Lease::~Lease() {
  {
    const std::lock_guard lock(mutex_);
    over_ = true;
  }
  ended_.notify_one();
  renewer_.join();
  // Also where writes have begun to fail, as on a server that is full.
  remote_.call(Use::reading, {"DEL", key_});
}

}  // namespace cukiln::detail
