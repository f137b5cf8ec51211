// Entries on a server, under the keys "cukiln1:<kind>:<32 hex digits>".
#pragma once

#include "cache/back_off.hpp"
#include "cache/redis.hpp"
#include "cache/tier.hpp"

#include <condition_variable>
#include <future>
#include <mutex>

namespace cukiln::detail {

/// It connects when first asked. After a failure it holds nothing for a while; only the first
/// is a warning.
class Remote final : public Tier {
public:
  /// Tells other machines that a key is being compiled. It lapses within seconds if the process
  /// dies, or stands still.
  class Lease {
  public:
    Lease(Remote& remote, std::string key, std::string token);
    ~Lease();

  private:
    Remote& remote_;
    const std::string key_;
    /// Its value, which tells it from a later lease of the same key.
    const std::string token_;
    std::mutex mutex_;
    std::condition_variable ended_;
    bool over_ = false;
    std::future<void> renewer_;
  };

  /// Throws ArgumentError.
  explicit Remote(std::string_view url) : address_(url) {}

  std::optional<std::string> get(const EntryName& name) override;
  void put(const EntryName& name, std::string_view payload) override;
  void remove(const EntryName& name);
  /// Null once another's result has arrived, or at `end`.
  std::unique_ptr<Lease> lease(const Hash& key, Redis::Deadline end);
  /// Sends each kind of command that a compile does, and leaves no key. Throws ServerError if the
  /// server cannot be read; gives its refusal if it can only be read.
  std::optional<std::string> examine();
  [[nodiscard]] std::string label() const { return address_.label(); }

private:
  using Clock = std::chrono::steady_clock;
  enum class Use { reading, all };

  /// Nothing for a nil, and if the server is not fit for `need`.
  std::optional<std::string> call(Use need, const std::vector<std::string_view>& words);
  std::optional<std::string> exchange(const std::vector<std::string_view>& words);
  /// These two need the mutex held.
  [[nodiscard]] bool allows(Use need) const;
  void warn(std::string_view what, std::string_view why);

  const ServerAddress address_;
  std::mutex mutex_;
  std::optional<Redis> connection_;
  BackOff reading_;
  BackOff writing_;
  bool warned_ = false;
  /// What is left of the time that slow answers may take, all together.
  Clock::duration patience_{};
  Clock::time_point last_call_{};
};

}  // namespace cukiln::detail
