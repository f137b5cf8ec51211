#pragma once

#include "model/job.hpp"
#include "support/library.hpp"

#include <string>
#include <vector>

namespace cukiln::detail {

struct NvrtcOutput {
  bool ok = false;
  std::string log{};
  std::string ptx{};
  std::string cubin{};
  std::string lto_ir{};
  /// One for each name expression.
  std::vector<std::string> lowered{};
  /// Lines about flags that this NVRTC could not take. -Werror does not count them.
  std::string flag_warnings{};

  static auto fields(auto& s) {
    return std::tie(s.ok, s.log, s.ptx, s.cubin, s.lto_ir, s.lowered, s.flag_warnings);
  }
};

class Nvrtc {
public:
  /// Throws SetupError.
  explicit Nvrtc(const Toolchain& toolchain);

  [[nodiscard]] bool has_precompiled_headers() const { return version_ >= 1208; }

  /// `arch` itself, or for a device newer than this NVRTC, its newest PTX target below.
  /// Throws ArgumentError, which lists the targets.
  [[nodiscard]] std::string choose_target(const std::string& arch, bool of_device) const;

  /// Throws ArgumentError for a flag that NVRTC refuses.
  [[nodiscard]] NvrtcOutput compile(const std::string& path, const std::string& source,
                                    std::vector<std::string> flags,
                                    const std::vector<std::string>& name_expressions) const;

private:
  [[nodiscard]] NvrtcOutput run(const std::string& path, const std::string& source,
                                const std::vector<std::string>& flags,
                                const std::vector<std::string>& name_expressions) const;
  template <class... Args>
  int call(const char* name, Args... args) const {
    return library_.get<int(Args...)>(name)(args...);
  }
  [[nodiscard]] std::string output(void* program, const std::string& getter) const;

  Library builtins_;
  Library library_;
  /// 1206 for 12.6.
  int version_ = 0;
};

}  // namespace cukiln::detail
