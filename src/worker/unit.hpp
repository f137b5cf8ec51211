#pragma once

#include "compile/job.hpp"
#include "worker/host_code/skipper.hpp"
#include "worker/nvrtc.hpp"
#include "worker/observer.hpp"
#include "worker/prelude.hpp"
#include "worker/scan.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace cukiln::detail {

/// Whether a file is part of a library that the user did not write.
inline bool is_installed(std::string_view path) {
  return path.find("/Eigen/src/") != std::string_view::npos ||
         std::ranges::any_of(system_folders, [&](auto folder) {
           return path.starts_with(std::string(folder) + '/');
         });
}

/// One job's source and its view of the files, which can be compiled several times over.
class Unit {
public:
  struct Request {
    std::vector<std::string> flags{};
    /// The most probes that may be asked.
    std::size_t slots = 0;
    /// Called once the user's files have been read.
    std::function<std::vector<std::string>()> probes{};
    /// Leave out the flags that silence warnings or change their severity.
    bool plain_warnings = false;
  };
  struct Result {
    Compilation compilation;
    /// The lowered name of each probe that compiled.
    std::map<std::string, std::string> answers;
    /// What the compiler said on the line of each probe.
    std::map<std::string, std::string> remarks{};
  };

  /// Throws CompileError for a source that is not text.
  Unit(const Nvrtc& nvrtc, const Job& job);
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  /// Probes that do not compile are dropped, and the log does not mention them.
  /// Throws SetupError if the compiler's reads went unseen, and CompileError for a refused file.
  Result compile(const Request& request);

  enum class Libraries { included, left_out };
  /// The main file, its in-memory headers, and all that was read so far outside the toolkit.
  [[nodiscard]] std::vector<std::string_view> user_texts(
      Libraries libraries = Libraries::included) const;
  [[nodiscard]] bool in_toolkit(std::string_view path) const;
  [[nodiscard]] bool has_read(std::string_view path_end) const;
  [[nodiscard]] bool toolkit_mentions(std::string_view word) const;
  [[nodiscard]] std::vector<Observation> inputs() const;
  /// Those of inputs(), with their text.
  [[nodiscard]] std::vector<Observer::File> files() const;
  /// Before the first compile, which then uses the precompiled header that `flag` names.
  void use_precompiled(std::string flag, const std::vector<Observer::File>& files);
  /// Tries no other prelude than the usual one.
  void keep_prelude() { prelude_settled_ = true; }
  [[nodiscard]] bool has_usual_prelude() const { return !prelude_changed_; }
  /// Null unless the job skips host code.
  [[nodiscard]] const Skipper* skipper() const { return skipper_.get(); }
  /// Whether skipping host code would take away the first error of a compile that did not.
  [[nodiscard]] bool is_host_code(const Diagnostic& error) const;
  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const std::string& target() const { return target_; }

private:
  std::optional<std::string_view> virtual_file(std::string_view path);
  [[nodiscard]] std::vector<std::string> flags() const;
  Result attempt(const Request& request);
  Result attempt_once(const Request& request);
  [[nodiscard]] std::unique_ptr<Skipper> make_skipper() const;
  std::string main_text();
  bool drop_failed_probes(std::string_view log);

  const Nvrtc& nvrtc_;
  const Job& job_;
  const std::string target_;
  std::string source_;
  std::map<std::string, std::string> memory_files_;
  Observer observer_;
  std::unique_ptr<Skipper> skipper_;
  Prelude prelude_;
  /// Once a compile has succeeded, later passes keep its prelude.
  bool prelude_settled_ = false;
  bool prelude_changed_ = false;
  std::string precompiled_;
  std::map<std::string, std::optional<std::string>, std::less<>> headers_;

  const Request* request_ = nullptr;
  std::optional<std::vector<std::string>> probes_;
  std::optional<std::string> sentinel_;
};

}  // namespace cukiln::detail
