// The headers of libraries that cannot even be preprocessed without a host compiler. Each is read
// as empty, from the user's #include on.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cukiln::detail {

class LeftOutHeaders {
public:
  using Texts = std::vector<std::string_view>;

  /// What the compiler gets for a library's file, if not its own `text`. `reads_cccl` is for a job
  /// that has kernels of CUB or Thrust.
  std::optional<std::string_view> stand_in(const std::string& path, std::string_view text,
                                           bool reads_cccl);
  /// `texts` are those of that header and of all that it had included. It becomes an error if they
  /// define a macro that an #if of `users_texts` tests. False if it was left out already.
  bool leave_out(const std::string& path, std::string reason, const Texts& texts,
                 const Texts& users_texts);
  /// Lines for the log of a failed compile.
  [[nodiscard]] std::string notes() const;

private:
  struct Header {
    std::string reason;
    std::string stand_in;
  };
  std::map<std::string, Header> headers_;
};

}  // namespace cukiln::detail
