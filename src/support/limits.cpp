#include "support/limits.hpp"

#include "support/files.hpp"
#include "support/text.hpp"

#include <cerrno>

namespace cukiln::detail {

std::string_view advice_for(int error_number, std::string_view otherwise) {
  switch (error_number) {
    case EMFILE: return "close some files, or raise `ulimit -n`";
    case ENFILE: return "close some files, or raise fs.file-max";
    case EAGAIN: return "raise `ulimit -u`, or the container's limit on processes";
    case ENOMEM: return "free some memory, or raise `ulimit -v`";
    case EFBIG: return "raise `ulimit -f`";
    default: return otherwise;
  }
}

void throw_setup_error(std::string_view action, int error_number, std::string_view otherwise) {
  const std::string_view advice = advice_for(error_number, otherwise);
  throw SetupError(fmt::format("cannot {} ({}){}{}", action, error_text(error_number),
                               advice.empty() ? "" : ": ", advice));
}

void require_descriptor(std::string_view action) {
  const Descriptor probe(::open("/", O_PATH | O_CLOEXEC));
  if (!probe && (errno == EMFILE || errno == ENFILE)) throw_setup_error(action, errno);
}

QuietSizeLimit::QuietSizeLimit() noexcept {
  ::sigemptyset(&held_);
  ::sigaddset(&held_, SIGXFSZ);
  ::pthread_sigmask(SIG_BLOCK, &held_, &old_mask_);
  // One that is pending already is the application's to take.
  sigset_t pending;
  if (::sigismember(&old_mask_, SIGXFSZ) == 1 && ::sigpending(&pending) == 0 &&
      ::sigismember(&pending, SIGXFSZ) == 1)
    ::sigemptyset(&held_);
}

QuietSizeLimit::~QuietSizeLimit() {
  const int error = errno;
  const timespec at_once{};
  ::sigtimedwait(&held_, nullptr, &at_once);
  ::pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
  errno = error;
}

}  // namespace cukiln::detail
