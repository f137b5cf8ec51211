#include "support/channel.hpp"

#include "support/archive.hpp"
#include "support/files.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace cukiln::detail {
namespace {

/// Calls `step(done)` whenever the socket is ready, until it has moved `size` bytes.
bool transfer(pollfd wanted, std::size_t size, Deadline deadline, auto step) {
  using std::chrono::milliseconds;
  for (std::size_t done = 0; done < size;) {
    const auto left = std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return false;
    ::poll(&wanted, 1, static_cast<int>(std::min(left, milliseconds(60'000)).count()));
    const ssize_t count = step(done);
    if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

bool send_bytes(int socket, std::string_view bytes, Deadline deadline) {
  return transfer({socket, POLLOUT, 0}, bytes.size(), deadline, [&](std::size_t done) {
    return ::send(socket, bytes.data() + done, bytes.size() - done, MSG_NOSIGNAL | MSG_DONTWAIT);
  });
}

bool receive_bytes(int socket, std::string& bytes, Deadline deadline) {
  return transfer({socket, POLLIN, 0}, bytes.size(), deadline, [&](std::size_t done) {
    return ::recv(socket, bytes.data() + done, bytes.size() - done, MSG_DONTWAIT);
  });
}

}  // namespace

bool send_message(int socket, std::string_view message, Deadline deadline) {
  return send_bytes(socket, encode(std::uint64_t{message.size()}), deadline) &&
         send_bytes(socket, message, deadline);
}

std::optional<std::string> receive_message(int socket, Deadline deadline) {
  std::string bytes(sizeof(std::uint64_t), '\0');
  if (!receive_bytes(socket, bytes, deadline)) return std::nullopt;
  const auto size = decode<std::uint64_t>(bytes);
  if (size > max_blob_bytes) return std::nullopt;
  bytes.resize(size);
  if (!receive_bytes(socket, bytes, deadline)) return std::nullopt;
  return bytes;
}

}  // namespace cukiln::detail
