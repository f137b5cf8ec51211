// What the process's limits on descriptors, threads and file size do to a call.
#pragma once

#include <cukiln/error.hpp>

#include <csignal>
#include <future>
#include <string>
#include <string_view>
#include <system_error>

namespace cukiln::detail {

/// Which limit to raise, if that is what the error stands for.
std::string_view advice_for(int error_number, std::string_view otherwise);

/// "cannot <action> (<error>): <advice>".
[[noreturn]] void throw_setup_error(std::string_view action, int error_number,
                                    std::string_view otherwise = "");

/// Throws SetupError if no descriptor is free. For calls that report that as a missing file.
void require_descriptor(std::string_view action);

/// Runs `work` on a thread of its own. Throws SetupError if none can be started.
template <class Work>
auto in_background(Work work) try {
  return std::async(std::launch::async, std::move(work));
} catch (const std::system_error& error) {
  throw_setup_error("start a thread", error.code().value());
}

/// While it lives, a write of this thread past `ulimit -f` fails with EFBIG and raises no SIGXFSZ,
/// which would end the process. It leaves errno alone.
class QuietSizeLimit {
public:
  QuietSizeLimit() noexcept;
  ~QuietSizeLimit();
  QuietSizeLimit(const QuietSizeLimit&) = delete;
  QuietSizeLimit& operator=(const QuietSizeLimit&) = delete;

private:
  sigset_t held_{};
  sigset_t old_mask_{};
};

}  // namespace cukiln::detail
