#include "support/log.hpp"

#include "support/files.hpp"
#include "support/limits.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <mutex>

namespace cukiln {
namespace {

// In the order of LogLevel.
constexpr std::array<std::string_view, 5> level_names{"debug", "info", "warning", "error", "off"};
constexpr std::array spdlog_levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                   spdlog::level::err, spdlog::level::off};

class Sink final : public spdlog::sinks::base_sink<std::mutex> {
public:
  void set_handler(std::function<void(LogLevel, std::string_view)> handler) {
    const std::lock_guard lock(mutex_);
    handler_ = std::move(handler);
  }

private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const auto level = static_cast<std::size_t>(std::ranges::find(spdlog_levels, message.level) -
                                                spdlog_levels.begin());
    const std::string_view text(message.payload.data(), message.payload.size());
    if (handler_) return handler_(static_cast<LogLevel>(level), text);
    const detail::QuietSizeLimit quiet;
    std::fputs(fmt::format("cukiln: {}: {}\n", level_names.at(level), text).c_str(), stderr);
  }
  void flush_() override {}

  std::function<void(LogLevel, std::string_view)> handler_;
};

// Never destroyed, so that static objects may log from their destructors. It stays out of spdlog's
// registry, which is the application's.
spdlog::logger& logger() {
  static auto* const instance = [] {
    auto* made = new spdlog::logger("cukiln", std::make_shared<Sink>());
    made->set_level(spdlog::level::trace);
    return made;
  }();
  return *instance;
}

// Apart from the logger, so that a silent run never builds one.
std::atomic<LogLevel>& threshold() {
  static std::atomic<LogLevel> level = [] {
    const std::string name = detail::environment("CUKILN_LOG");
    const auto* found = std::ranges::find(level_names, name == "warn" ? "warning" : name);
    if (found != level_names.end()) return static_cast<LogLevel>(found - level_names.begin());
    if (!name.empty()) {
      detail::log_text(LogLevel::warning, fmt::format("CUKILN_LOG is \"{}\"; use one of {}", name,
                                                      detail::join(level_names, ", ")));
    }
    return LogLevel::warning;
  }();
  return level;
}

}  // namespace

void set_log_level(LogLevel level) { threshold() = level; }

void set_log_handler(std::function<void(LogLevel, std::string_view)> handler) {
  static_cast<Sink&>(*logger().sinks().front()).set_handler(std::move(handler));
}

bool detail::log_enabled(LogLevel level) { return level >= threshold().load(); }

void detail::log_text(LogLevel level, std::string_view text) {
  logger().log(spdlog_levels.at(static_cast<std::size_t>(level)),
               spdlog::string_view_t(text.data(), text.size()));
}

}  // namespace cukiln
