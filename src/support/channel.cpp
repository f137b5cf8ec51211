#include "support/channel.hpp"

#include "support/archive.hpp"
#include "support/files.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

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

namespace {

/// One byte, with room for one descriptor.
struct Envelope {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{nullptr, 0, &data, 1, control.data(), control.size(), 0};
};

}  // namespace

bool send_descriptor(int socket, const Descriptor& file) {
  Envelope envelope;
  cmsghdr* const rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  const int number = file.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  return TEMP_FAILURE_RETRY(::sendmsg(socket, &envelope.header, MSG_NOSIGNAL)) == 1;
}

Descriptor receive_descriptor(int socket) {
  Envelope envelope;
  int number = -1;
  if (TEMP_FAILURE_RETRY(::recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC)) == 1) {
    if (cmsghdr* const rights = CMSG_FIRSTHDR(&envelope.header))
      std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  }
  return Descriptor(number);
}

}  // namespace cukiln::detail
