// One connection to a Redis or Valkey server, on which nothing waits past its deadline.
#pragma once

#include "support/kept_descriptor.hpp"

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct redisContext;

namespace cukiln::detail {

struct ServerAddress {
  /// "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]", the same with "valkey", or
  /// "unix://[[USER]:PASSWORD@]PATH". Throws ArgumentError, which never quotes it.
  explicit ServerAddress(std::string_view url);

  /// Fit for a log.
  [[nodiscard]] std::string label() const;

  /// Or a socket's path, if `port` is 0.
  std::string host;
  int port = 6379;
  std::string database;
  std::string user;
  std::string password;
};

/// The connection is no more use. No message of these holds the password.
class ServerError : public Error {
public:
  /// A server that is starting or out of reach is `passing`; one that is slow, talks nonsense or
  /// refuses the user is not.
  enum class Kind { lasting, passing };
  explicit ServerError(const std::string& message, Kind kind = Kind::lasting)
      : Error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const noexcept { return kind_; }

private:
  Kind kind_;
};
class ServerHungUp : public ServerError {
public:
  explicit ServerHungUp(const std::string& message) : ServerError(message, Kind::passing) {}
};
/// It answered with an error, and the connection is still good.
class ServerRefusal : public ServerError {
public:
  using ServerError::ServerError;
};

class Redis {
public:
  using Deadline = std::chrono::steady_clock::time_point;

  /// Both throw ServerError. They put `deadline` back by the time that their bytes may take.
  Redis(const ServerAddress& address, Deadline& deadline);
  /// Nothing for a nil. It must not be a command that gives an array.
  std::optional<std::string> call(const std::vector<std::string_view>& words, Deadline& deadline);
  /// Not after a fork, nor once the application has closed its descriptor.
  [[nodiscard]] bool usable() const { return socket_.usable(); }

private:
  void wait(short event, Deadline deadline) const;

  std::shared_ptr<redisContext> context_;
  KeptDescriptor socket_;
};

}  // namespace cukiln::detail
