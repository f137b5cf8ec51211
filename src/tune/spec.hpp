#pragma once

#include "loader/loader_parts.hpp"
#include "tune/results/result_store.hpp"
#include "tune/sandbox.hpp"
#include "tune/space/order.hpp"

#include <variant>

namespace cukiln::detail::tuning {

/// What a Tuner was given: the kernel, its candidates, and where they come from.
struct TuningSpec {
  using File = std::variant<std::filesystem::path, Source>;

  /// Throws ArgumentError.
  TuningSpec(LoaderParts parts, File from, std::string_view name, TuneOptions with);

  /// For the calling thread's device. Throws as Loader::load does.
  [[nodiscard]] Recipe resolve(const CompileOptions& compile) const;
  /// With the instance `name` built in, if it can be; `recipe` then lists it. Throws the same.
  Product build(Recipe& recipe, const std::string& name) const;
  [[nodiscard]] Code code(const Point& point) const;
  /// Whether all candidates run in the module that the Loader has for the file, whose variables the
  /// program knows. Otherwise each has one of its own.
  [[nodiscard]] bool has_one_module() const { return !space.changes_code() && !options.prepare; }
  /// Not yet prepared. A module of its own launches by `policy`.
  [[nodiscard]] Module module(const Recipe& recipe, Product product,
                              const LaunchPolicy& policy) const;
  /// Throws ArgumentError if the kernel has variables that nothing would set.
  void prepare(const Module& module, const Candidate& candidate, const KernelState& chosen) const;

  const LoaderParts loader;
  const File file;
  const std::string kernel;
  const TuneOptions options;
  const Space space;
  /// With the environment's say.
  const Rebuild retune;
  mutable ResultStore results;
  /// For the one search that a Tuner runs at a time.
  mutable Sandbox sandbox;
};

/// One launch that needs a winner.
struct Request {
  /// Throws as Loader::load does.
  Request(const TuningSpec& of, const Problem& sizes, const ConfigOf& config,
          const TunedArguments& all);

  [[nodiscard]] IsValid validity() const;
  /// "gemm for {2048}".
  [[nodiscard]] std::string label() const;

  const TuningSpec& spec;
  const Problem& problem;
  const ConfigOf& config_of;
  const TunedArguments& arguments;
  /// With the options that all candidates have.
  const Recipe recipe;
  /// The build of the code that gave the launch its `config`, `prepare` and `reference`.
  const std::string program;
  const std::vector<std::uint8_t> alignments;
  /// False under a profiler, a sanitizer or the like, where times say nothing of other runs.
  const bool is_stored;
  /// Before any trial.
  Record blank;
};

/// As ResultKey::arguments. The kind of container makes no difference.
std::vector<std::string> argument_kinds(const TypeList& types);

}  // namespace cukiln::detail::tuning
