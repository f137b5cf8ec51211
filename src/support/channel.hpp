// Messages over a socket: a 64-bit length, then that many bytes.
#pragma once

#include "support/files.hpp"

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace cukiln::detail {

using Deadline = std::chrono::steady_clock::time_point;

/// Both fail when the peer is gone or the deadline passes. Neither raises SIGPIPE.
bool send_message(int socket, std::string_view message, Deadline deadline);
std::optional<std::string> receive_message(int socket, Deadline deadline);

/// A copy of an open file, as one byte between messages. These wait without a limit.
bool send_descriptor(int socket, const Descriptor& file);
Descriptor receive_descriptor(int socket);

}  // namespace cukiln::detail
