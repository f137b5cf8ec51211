#include "cache/redis.hpp"

#include "support/files.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <charconv>

#ifdef CUKILN_REDIS
#include <hiredis/hiredis.h>

#include <poll.h>
#include <sys/socket.h>

#include <future>
#include <thread>
#endif

namespace cukiln::detail {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char code = 0;
    const char* digits = text.data() + i + 1;
    const bool escaped = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
    plain += escaped ? static_cast<char>(code) : text[i];
    if (escaped) i += 2;
  }
  return plain;
}

bool is_number(std::string_view text) {
  return !text.empty() && text.size() <= 5 && std::ranges::all_of(text, is_digit);
}

[[noreturn]] void bad_address(std::string_view why = "") {
  throw ArgumentError(
      fmt::format("the remote cache's address (CUKILN_REMOTE) must be "
                  "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE] or unix://PATH{}",
                  why));
}

}  // namespace

ServerAddress::ServerAddress(std::string_view url) {
  const std::string_view scheme = url.substr(0, url.find("://"));
  if (scheme == "rediss" || scheme == "valkeys") bad_address(". For TLS, use a tunnel");
  if (scheme == url || (scheme != "redis" && scheme != "valkey" && scheme != "unix")) bad_address();
  url.remove_prefix(scheme.size() + 3);
  if (const auto at = url.rfind('@'); at != std::string_view::npos && !url.starts_with('/')) {
    const auto colon = url.substr(0, at).find(':');
    if (colon != std::string_view::npos) user = percent_decoded(url.substr(0, colon));
    password = percent_decoded(url.substr(0, at).substr(colon + 1));
    url.remove_prefix(at + 1);
  }
  if (contains(url, "?")) bad_address();
  if (scheme == "unix") {
    if (!url.starts_with('/')) bad_address();
    host = url;
    port = 0;
    return;
  }
  if (const auto slash = url.find('/'); slash != std::string_view::npos) {
    database = url.substr(slash + 1);
    url = url.substr(0, slash);
  }
  const bool bracketed = url.starts_with('[') && contains(url, "]");
  const auto colon = url.find(':', bracketed ? url.find(']') : 0);
  host = bracketed ? url.substr(1, url.find(']') - 1) : url.substr(0, colon);
  if (colon != std::string_view::npos)
    port = is_number(url.substr(colon + 1))
               ? static_cast<int>(leading_number(url.substr(colon + 1)))
               : 0;
  if (host.empty() || port == 0 || port > 65535 || (!database.empty() && !is_number(database)))
    bad_address();
}

std::string ServerAddress::label() const {
  return port == 0 ? host : fmt::format("{}:{}", host, port);
}

#ifdef CUKILN_REDIS

namespace {

/// A link is taken to carry at least 10 MB a second.
constexpr std::chrono::nanoseconds time_for_byte(100);
constexpr const char* garbage = "its answer makes no sense";
constexpr const char* too_slow = "it is too slow to answer";

/// The server's own words, made fit for a log.
std::string reason_in(std::string_view text, const std::vector<std::string_view>& command) {
  if (command[0] == "AUTH") {
    // It may quote the command, whole or cut short.
    text = trim(text.substr(0, text.find_first_of("'`\"")));
    if (contains(text, command.back())) text = text.substr(0, text.find(' '));
    if (contains(text, command.back())) text = "an error";
  }
  std::string reason(text.substr(0, 200));
  std::ranges::replace_if(
      reason, [](char c) { return c < ' ' || c > '~'; }, '?');
  return reason;
}

ServerError::Kind kind_of_refusal(std::string_view text) {
  const bool passes =
      is_among(text.substr(0, text.find(' ')), "LOADING BUSY MASTERDOWN TRYAGAIN") ||
      text.starts_with("ERR max number of clients");
  return passes ? ServerError::Kind::passing : ServerError::Kind::lasting;
}

}  // namespace

Redis::Redis(const ServerAddress& address, Deadline& deadline) {
  // Looking up a name has no time limit, so it is left to a thread that can be abandoned.
  std::packaged_task<std::shared_ptr<redisContext>()> connect(
      [host = address.host, port = address.port] {
        return std::shared_ptr<redisContext>(port == 0 ? redisConnectUnixNonBlock(host.c_str())
                                                       : redisConnectNonBlock(host.c_str(), port),
                                             redisFree);
      });
  auto pending = connect.get_future();
  std::thread thread;
  try {
    thread = std::thread(std::move(connect));
  } catch (const std::system_error& error) {
    throw ServerError("no thread can be started to connect to it: " + error.code().message(),
                      ServerError::Kind::passing);
  }
  if (pending.wait_until(deadline) != std::future_status::ready) {
    thread.detach();
    throw ServerError("its name takes too long to look up");
  }
  thread.join();
  context_ = pending.get();
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0) throw ServerError(context_->errstr, ServerError::Kind::passing);
  ::fcntl(context_->fd, F_SETFD, FD_CLOEXEC);
  socket_ = KeptDescriptor(Descriptor(std::exchange(context_->fd, -1)));
  if (!socket_) throw ServerError(error_text(errno), ServerError::Kind::passing);
  try {
    if (!address.user.empty()) {
      call({"AUTH", address.user, address.password}, deadline);
    } else if (!address.password.empty()) {
      call({"AUTH", address.password}, deadline);
    }
    // A connection starts in database 0, and a user or a proxy may not have SELECT.
    if (leading_number(address.database) != 0) call({"SELECT", address.database}, deadline);
  } catch (const ServerRefusal& refusal) {
    throw ServerError(refusal.what(), refusal.kind());
  }
}

void Redis::wait(short event, Deadline deadline) const {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
  pollfd socket{socket_.get(), event, 0};
  if (left.count() <= 0 || ::poll(&socket, 1, static_cast<int>(left.count())) == 0)
    throw ServerError(too_slow);
}

// hiredis formats and parses. Its own reads have a limit each and none together, and its writes
// can raise SIGPIPE.
std::optional<std::string> Redis::call(const std::vector<std::string_view>& words,
                                       Deadline& deadline) {
  const auto moved = [&](ssize_t count) {
    if (count == 0) throw ServerHungUp("it closed the connection");
    if (count < 0 && errno != EINTR && errno != EAGAIN) throw ServerHungUp(error_text(errno));
    deadline += std::max<ssize_t>(count, 0) * time_for_byte;
    return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  };
  std::vector<const char*> starts;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* command = nullptr;
  const auto size =
      redisFormatCommandArgv(&command, static_cast<int>(words.size()), starts.data(), sizes.data());
  if (size < 0) throw ServerRefusal("the entry is too large for it");
  const std::unique_ptr<char, void (*)(char*)> owner(command, redisFreeCommand);
  for (std::string_view rest(command, static_cast<std::size_t>(size)); !rest.empty();) {
    wait(POLLOUT, deadline);
    rest.remove_prefix(moved(::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL)));
  }

  constexpr std::size_t largest_value = std::size_t{513} << 20;
  std::string buffer(1 << 16, '\0');
  void* parsed = nullptr;
  char kind = 0;
  for (std::size_t total = 0; !parsed;) {
    wait(POLLIN, deadline);
    const std::size_t count = moved(::recv(socket_.get(), buffer.data(), buffer.size(), 0));
    // For an array, hiredis would allocate whatever length is claimed. Only a value is long.
    if (total == 0 && count != 0) kind = buffer[0];
    total += count;
    if ((total != 0 && !contains("+-:$", {&kind, 1})) ||
        total > (kind == '$' ? largest_value : buffer.size()) ||
        redisReaderFeed(context_->reader, buffer.data(), count) != REDIS_OK ||
        redisReaderGetReply(context_->reader, &parsed) != REDIS_OK)
      throw ServerError(garbage);
  }
  const std::unique_ptr<void, void (*)(void*)> reply_owner(parsed, freeReplyObject);
  if (context_->reader->pos != context_->reader->len) throw ServerError(garbage);
  const auto& reply = *static_cast<const redisReply*>(parsed);
  if (reply.type == REDIS_REPLY_NIL) return std::nullopt;
  if (reply.type == REDIS_REPLY_INTEGER) return std::to_string(reply.integer);
  if (reply.type != REDIS_REPLY_ERROR) return std::string(reply.str, reply.len);
  const std::string_view text(reply.str, reply.len);
  throw ServerRefusal(fmt::format("it answers {} with \"{}\"", words[0], reason_in(text, words)),
                      kind_of_refusal(text));
}

#else

Redis::Redis(const ServerAddress& /*address*/, Deadline& /*deadline*/) {
  throw ServerError("this cukiln was built without hiredis");
}

std::optional<std::string> Redis::call(const std::vector<std::string_view>& /*words*/,
                                       Deadline& /*deadline*/) {
  return std::nullopt;
}

#endif

}  // namespace cukiln::detail
