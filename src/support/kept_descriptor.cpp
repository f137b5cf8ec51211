#include "support/kept_descriptor.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace cukiln::detail {

KeptDescriptor::KeptDescriptor(Descriptor file) noexcept : file_(std::move(file)) {
  if (file_ && get() < lowest) {
    file_ = Descriptor(::fcntl(get(), F_DUPFD_CLOEXEC, lowest));
    if (!file_) errno = EMFILE;  // fcntl says EINVAL if the limit is below `lowest`
  }
  identity_ = identify();
  process_ = ::getpid();
}

KeptDescriptor& KeptDescriptor::operator=(KeptDescriptor other) noexcept {
  std::swap(file_, other.file_);
  std::swap(identity_, other.identity_);
  std::swap(process_, other.process_);
  return *this;
}

KeptDescriptor::~KeptDescriptor() {
  if (!intact()) abandon();
}

std::optional<KeptDescriptor::Identity> KeptDescriptor::identify() const noexcept {
  struct stat status {};
  if (!file_ || ::fstat(get(), &status) != 0) return std::nullopt;
  return Identity(status.st_dev, status.st_ino);
}

bool KeptDescriptor::intact() const noexcept { return identity_ && identify() == identity_; }

bool KeptDescriptor::usable() const noexcept { return process_ == ::getpid() && intact(); }

}  // namespace cukiln::detail
