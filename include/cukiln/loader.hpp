#pragma once

#include <cukiln/compiled.hpp>
#include <cukiln/module.hpp>
#include <cukiln/options.hpp>

#include <filesystem>
#include <future>
#include <memory>

namespace cukiln {

/// Finds, compiles and caches kernel files. Thread-safe. Its modules and kernels may outlive it.
///
/// `name` is looked for in each search path, then in the working directory if it has a '/' or there
/// are no search paths, and last in the bundles. One that is absolute or starts with "./" or "../"
/// skips the search paths. ".cu" may be left out. A ".ptx" or ".cubin" file is taken as it is.
///
/// Both load and compile throw NotFoundError, CompileError, ArgumentError (a bad option),
/// SetupError and DriverError.
class CUKILN_API Loader {
public:
  /// Reads the environment, and touches neither the driver nor NVRTC.
  /// Throws ArgumentError for a bad option or variable.
  explicit Loader(const LoaderOptions& options = {});
  ~Loader();
  Loader(Loader&&) noexcept;
  Loader& operator=(Loader&&) noexcept;

  /// While its inputs are unchanged, a file with the same options gives the same module, and so
  /// the same device variables. Warnings go to the log.
  [[nodiscard]] Module load(const std::filesystem::path& name,
                            const CompileOptions& options = {}) const;
  [[nodiscard]] Module load(const Source& source, const CompileOptions& options = {}) const;

  /// Needs no GPU if `options.arch` is set. Warnings are in the result.
  Compiled compile(const std::filesystem::path& name, const CompileOptions& options = {}) const;
  Compiled compile(const Source& source, const CompileOptions& options = {}) const;

  /// The same on a thread of their own, for the device that is current now, so that many compile at
  /// once. A bad option or a missing file throws here, and all else from the future. As with
  /// std::async, destroying the future waits.
  [[nodiscard]] std::future<Module> load_async(const std::filesystem::path& name,
                                               const CompileOptions& options = {}) const;
  [[nodiscard]] std::future<Module> load_async(const Source& source,
                                               const CompileOptions& options = {}) const;
  [[nodiscard]] std::future<Compiled> compile_async(const std::filesystem::path& name,
                                                    const CompileOptions& options = {}) const;
  [[nodiscard]] std::future<Compiled> compile_async(const Source& source,
                                                    const CompileOptions& options = {}) const;

private:
  struct State;
  [[nodiscard]] State& state() const;

  std::shared_ptr<State> state_;
};

}  // namespace cukiln
