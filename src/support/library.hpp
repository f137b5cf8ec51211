#pragma once

#include "support/limits.hpp"

#include <dlfcn.h>

#include <string>

namespace cukiln::detail {

/// A shared library that stays loaded for good.
class Library {
public:
  /// Throws SetupError with `remedy` and the loader's own words.
  Library(const std::string& path, std::string remedy)
      : handle_(::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)), remedy_(std::move(remedy)) {
    if (handle_) return;
    require_descriptor("load " + path);
    fail();
  }

  template <class Function>
  Function* get(const char* name) const {
    void* address = ::dlsym(handle_, name);
    if (!address) fail();
    return reinterpret_cast<Function*>(address);
  }

  template <class Function>
  Function* get_or_null(const char* name) const {
    return reinterpret_cast<Function*>(::dlsym(handle_, name));
  }

private:
  [[noreturn]] void fail() const { throw SetupError(remedy_ + " (" + ::dlerror() + ')'); }

  void* handle_;
  std::string remedy_;
};

}  // namespace cukiln::detail
