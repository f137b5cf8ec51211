#pragma once

#include <cukiln/cukiln.hpp>

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace test {

namespace fs = std::filesystem;

/// A folder of its own for one test, with a space and an accent in its name.
class Scratch {
public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  fs::path operator/(const fs::path& name) const { return root_ / name; }
  [[nodiscard]] const fs::path& root() const { return root_; }
  /// Creates the folders above it too.
  fs::path write(const fs::path& name, const std::string& text) const;
  /// Searches this folder, and caches in "cache" within it.
  [[nodiscard]] cukiln::LoaderOptions options() const;

private:
  fs::path root_;
};

/// A scratch folder with a loader on it.
struct Project : Scratch {
  cukiln::Loader loader{options()};

  [[nodiscard]] cukiln::Module load(const std::string& text,
                                    const cukiln::CompileOptions& with = {}) const {
    return loader.load(cukiln::Source{.text = text}, with);
  }
  /// To PTX, unless `with` names a target.
  cukiln::Compiled compile(const fs::path& name, cukiln::CompileOptions with = {}) const;
  cukiln::Compiled compile_text(const std::string& text,
                                const cukiln::CompileOptions& with = {}) const {
    return compile(write("text.cu", text), with);
  }
};

/// Sets a variable, or with null unsets it, until destroyed.
class Environment {
public:
  Environment(const char* name, const char* value);
  ~Environment();
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

private:
  const char* name_;
  std::optional<std::string> old_;
};

/// Takes the library's messages from `level` up, until destroyed.
class LogCapture {
public:
  explicit LogCapture(cukiln::LogLevel level = cukiln::LogLevel::warning);
  ~LogCapture();
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;

  [[nodiscard]] int count(std::string_view part) const;

private:
  mutable std::mutex mutex_;
  std::vector<std::string> messages_;
};

struct Run {
  int status;
  std::string out;
  std::string err;
};
/// Runs a shell command in the scratch folder, with `cukiln` on the path and the scratch cache.
Run run(const Scratch& scratch, const std::string& command);

/// Whether a kernel can include that header of a third party. If not, it says so in the words that
/// make CTest report the file as skipped, so such a test has a file of its own.
bool needs_header(const std::string& name);

std::string read(const fs::path& path);
bool has(std::string_view text, std::string_view part);
void check_has(const std::string& text, std::initializer_list<std::string_view> parts);
/// "f(int, float*)".
std::string signature(const cukiln::KernelInfo& kernel);
std::vector<std::string> signatures(const cukiln::Compiled& compiled);
/// Whether it comes to hold within a minute.
bool eventually(const std::function<bool()>& condition);
/// Takes the preprocessor years.
std::string endless_source();
/// The process IDs of the living workers that `host` started.
std::vector<int> workers_of(int host);

/// Checks that `action` throws an E whose message has all the parts.
template <class E>
void check_throws(const std::function<void()>& action,
                  std::initializer_list<std::string_view> parts) {
  try {
    action();
    FAIL_CHECK("nothing was thrown; expected: " << (parts.size() != 0 ? *parts.begin() : ""));
  } catch (const E& error) {
    check_has(error.what(), parts);
  }
}

}  // namespace test

#define CHECK_ERROR(Type, expression, ...) \
  test::check_throws<cukiln::Type>([&] { (void)(expression); }, {__VA_ARGS__})
