#include <cukiln/loader.hpp>

#include "loader/async_builds.hpp"
#include "loader/loader_parts.hpp"
#include "loader/module_table.hpp"
#include "loader/names.hpp"
#include "model/diagnostics.hpp"
#include "support/archive.hpp"
#include "support/log.hpp"

#include <set>

namespace cukiln {

using namespace detail;

namespace {

bool is_on(std::optional<bool> option, const char* variable, bool by_default) {
  return option ? *option : switch_from_environment(variable).value_or(by_default);
}

/// The same however the main file's folder is spelled.
Hash module_key(Recipe recipe) {
  std::error_code error;
  const std::filesystem::path path = recipe.job.main.path();
  const auto folder = std::filesystem::canonical(path.parent_path(), error);
  if (!error) recipe.job.main = SourcePath::on_disk(folder / path.filename());
  // The module from a bundle file takes the place of the one from the file that it replaced.
  const std::string bundle = recipe.bundled ? recipe.bundled->path : "";
  const BundledFile* built_in = recipe.bundled && bundle.empty() ? recipe.bundled->file : nullptr;
  return hash_of(recipe.job, recipe.link, bundle, reinterpret_cast<std::uintptr_t>(built_in));
}

Compiled report(const Recipe& recipe, const Product& product) {
  const Artifact& artifact = *product.result.artifact;
  Compiled compiled{.file = recipe.file(),
                    .cached = product.reason.empty(),
                    .reason = product.reason,
                    .arch = artifact.arch,
                    .image = artifact.image,
                    .kernels = kernel_infos(artifact),
                    .templates = artifact.templates,
                    .log = artifact.log,
                    .diagnostics = parse_diagnostics(artifact.log)};
  std::set<std::string> listed;
  const auto add = [&](const std::string& path) {
    std::error_code error;
    const std::string plain = contains(path, "/../")
                                  ? std::filesystem::canonical(path, error).native()
                                  : absolute_path(path);
    if (listed.insert(error ? path : plain).second)
      compiled.dependencies.emplace_back(error ? path : plain);
  };

  for (const std::string& path : product.paths(true)) add(path);
  return compiled;
}

}  // namespace

struct Loader::State : std::enable_shared_from_this<State> {
  explicit State(const LoaderOptions& options)
      : policy{is_on(options.debug, "CUKILN_DEBUG", false),
               is_on(options.specialise, "CUKILN_SPECIALISE", true) ? std::make_shared<WorkQueue>(1)
                                                                    : nullptr},
        pipeline(std::make_shared<Pipeline>(options)),
        jobs(options.jobs != 0 ? options.jobs : usable_cores()),
        builds(*pipeline, jobs) {}

  Compiled compile(const Recipe& recipe) { return report(recipe, pipeline->build(recipe)); }
  Module load(const Recipe& recipe) { return take(recipe, pipeline->build(recipe), true); }

  std::future<Compiled> compile(Recipe recipe, const AsyncOptions& async) {
    return builds.start<Compiled>(std::move(recipe), async, report);
  }
  std::future<Module> load(Recipe recipe, const AsyncOptions& async) {
    return builds.start<Module>(std::move(recipe), async,
                                [this, hold = async.hold](const Recipe& built, Product product) {
                                  return take(built, std::move(product), hold);
                                });
  }

  Module take(const Recipe& recipe, Product product, bool hold) {
    show_warnings(product);
    return Module(modules.find(module_key(recipe), hold, [&](const ModuleTable::Pointer& known) {
      if (known && known->latest().adopt(recipe, product)) return known;
      const auto made = std::make_shared<ModuleState>(pipeline, recipe, std::move(product), policy);
      // An edit and a quicker load of it may have overtaken this one.
      return !known || made->latest().is_current() || !known->latest().is_current() ? made : known;
    }));
  }

  const LaunchPolicy policy;
  const std::shared_ptr<Pipeline> pipeline;
  const unsigned jobs;
  ModuleTable modules;
  /// Last, since its calls use the rest until it has waited for them.
  AsyncBuilds builds;
};

Loader::Loader(const LoaderOptions& options) : state_(std::make_shared<State>(options)) {}
// A Tuner may keep the state for longer.
Loader::~Loader() {
  if (state_) state_->builds.wait();
}
Loader::Loader(Loader&&) noexcept = default;
Loader& Loader::operator=(Loader&& other) noexcept {
  Loader(std::move(other)).state_.swap(state_);
  return *this;
}

Loader::State& Loader::state() const {
  if (!state_) throw ArgumentError("this Loader was moved from");
  return *state_;
}

LoaderParts detail::TunerAccess::parts(const Loader& loader) {
  const auto state = loader.state().shared_from_this();
  return {state->pipeline, state->policy, state->jobs,
          [state](const Recipe& recipe, Product product) {
            return state->take(recipe, std::move(product), true);
          }};
}

Module Loader::load(const std::filesystem::path& name, const CompileOptions& options) const {
  return state().load(state().pipeline->resolve(name, options));
}

Module Loader::load(const Source& source, const CompileOptions& options) const {
  return state().load(state().pipeline->resolve(source, options));
}

Compiled Loader::compile(const std::filesystem::path& name, const CompileOptions& options) const {
  return state().compile(state().pipeline->resolve(name, options));
}

Compiled Loader::compile(const Source& source, const CompileOptions& options) const {
  return state().compile(state().pipeline->resolve(source, options));
}

std::future<Module> Loader::load_async(const std::filesystem::path& name,
                                       const CompileOptions& options,
                                       const AsyncOptions& async) const {
  return state().load(state().pipeline->resolve(name, options), async);
}

std::future<Module> Loader::load_async(const Source& source, const CompileOptions& options,
                                       const AsyncOptions& async) const {
  return state().load(state().pipeline->resolve(source, options), async);
}

std::future<Compiled> Loader::compile_async(const std::filesystem::path& name,
                                            const CompileOptions& options,
                                            const AsyncOptions& async) const {
  return state().compile(state().pipeline->resolve(name, options), async);
}

std::future<Compiled> Loader::compile_async(const Source& source, const CompileOptions& options,
                                            const AsyncOptions& async) const {
  return state().compile(state().pipeline->resolve(source, options), async);
}

void Loader::release(const Module& module) const { state().modules.release(module.state()); }

}  // namespace cukiln
