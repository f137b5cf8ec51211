// One connection to a Redis or Valkey server, on which nothing waits past its deadline.
#pragma once

#include <cukiln/error.hpp>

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

/// The connection is no more use. No message of these holds a word of the server's but its error
/// code, as a server may quote a command, and so a password.
class ServerError : public Error {
public:
  using Error::Error;
};
class ServerHungUp : public ServerError {
public:
  using ServerError::ServerError;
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

private:
  void wait(short event, Deadline deadline) const;

  std::shared_ptr<redisContext> context_;
};

}  // namespace cukiln::detail
