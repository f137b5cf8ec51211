#pragma once

#include <cukiln/compiled.hpp>
#include <cukiln/error.hpp>
#include <cukiln/module.hpp>
#include <cukiln/options.hpp>

#include <filesystem>
#include <future>
#include <memory>
#include <stop_token>

namespace cukiln {

/// For load_async and compile_async. Later releases only append members.
struct AsyncOptions {
  /// Of the calls that wait, the highest starts first, and among equals the oldest.
  int priority = 0;
  /// Requesting it takes the call out of the queue, or ends its compile. The future then throws
  /// CancelledError, unless it has its result already.
  std::stop_token stop{};
  /// For load_async. If false, the Loader does not hold the module: see Loader::release.
  bool hold = true;
};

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

  /// The same in the background, for the device that is current now. LoaderOptions::jobs calls
  /// compile at once and the rest queue, but what is in the cache waits for no compile.
  /// A bad option, a missing file or a lack of threads throws here, and all else from the future.
  /// A call goes on if its future is destroyed, and the Loader's destructor waits for it, so cancel
  /// what is no longer wanted.
  [[nodiscard]] std::future<Module> load_async(const std::filesystem::path& name,
                                               const CompileOptions& options = {},
                                               const AsyncOptions& async = {}) const;
  [[nodiscard]] std::future<Module> load_async(const Source& source,
                                               const CompileOptions& options = {},
                                               const AsyncOptions& async = {}) const;
  [[nodiscard]] std::future<Compiled> compile_async(const std::filesystem::path& name,
                                                    const CompileOptions& options = {},
                                                    const AsyncOptions& async = {}) const;
  [[nodiscard]] std::future<Compiled> compile_async(const Source& source,
                                                    const CompileOptions& options = {},
                                                    const AsyncOptions& async = {}) const;

  /// A Loader holds what it loads, so that variables last from one load to the next. This lets go:
  /// the module is unloaded with its last handle (a Module, Kernel, Variable, Graph or Watch),
  /// which waits for work in flight. Until then a load gives the same module, and holds it again.
  /// Does nothing if this Loader does not hold it. Throws ArgumentError for an empty handle.
  void release(const Module& module) const;

private:
  friend struct detail::TunerAccess;
  struct State;
  [[nodiscard]] State& state() const;

  std::shared_ptr<State> state_;
};

}  // namespace cukiln
