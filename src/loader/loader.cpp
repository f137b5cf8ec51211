#include <cukiln/loader.hpp>

#include "base/archive.hpp"
#include "base/diagnostics.hpp"
#include "base/log.hpp"
#include "loader/bundles.hpp"
#include "loader/module_state.hpp"
#include "loader/names.hpp"
#include "loader/search.hpp"

#include <set>

namespace cukiln {

using namespace detail;

namespace {

std::optional<Rebuild> rebuild_from_environment() {
  const std::string value = environment("CUKILN_REBUILD");
  if (value.empty()) return std::nullopt;
  if (value == "if_changed") return Rebuild::if_changed;
  if (value == "always") return Rebuild::always;
  if (value == "never") return Rebuild::never;
  throw ArgumentError(
      fmt::format("CUKILN_REBUILD is \"{}\"; use if_changed, always or never", value));
}

std::string memory_name(const std::string& name, std::string_view text) {
  const std::filesystem::path path = std::filesystem::path(name).lexically_normal();
  if (!path.has_filename() || path.is_absolute() || *path.begin() == ".." || path == "." ||
      name.find_first_of(std::string_view("\0\n", 2)) != std::string::npos) {
    throw ArgumentError(fmt::format(
        "\"{}\" cannot name in-memory source: it must be a relative path such as \"inc/sizes.h\"",
        name));
  }
  if (text.size() > max_source_bytes) {
    throw ArgumentError(
        fmt::format("{} has {} bytes, and the limit is {}", name, text.size(), max_source_bytes));
  }
  return path.native();
}

/// The same however the main file's folder is spelled.
Hash module_key(Request request) {
  std::error_code error;
  const std::filesystem::path path = request.job.path;
  const auto folder = std::filesystem::canonical(path.parent_path(), error);
  if (!error) request.job.path = folder / path.filename();
  return hash_of(
      request.job, request.link,
      reinterpret_cast<std::uintptr_t>(request.bundled ? request.bundled->file : nullptr));
}

Compiled report(const Request& request, const Built& built) {
  const Artifact& artifact = *built.entry.artifact;
  Compiled compiled{.file = request.file(),
                    .cached = built.reason.empty(),
                    .reason = built.reason,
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

  for (const std::string& path : built.paths(true)) add(path);
  return compiled;
}

}  // namespace

struct Loader::State {
  explicit State(const LoaderOptions& options)
      : search(options.search_paths),
        bundles(options),
        pipeline(std::make_shared<Pipeline>(options)) {}

  [[nodiscard]] Request with_policy(Request request) const {
    request.rebuild = forced_rebuild.value_or(request.rebuild);
    return request;
  }

  [[nodiscard]] Request request(const std::filesystem::path& name, const CompileOptions& options) {
    if (const auto path = search.find_source(name))
      return with_policy(file_request(name, options, search, path));
    if (auto packed = bundles.request(name, options, search))
      return with_policy(std::move(*packed));
    try {
      return with_policy(file_request(name, options, search));
    } catch (const NotFoundError& error) {
      const std::vector<std::string> names = bundles.names();
      if (names.empty()) throw;
      throw NotFoundError(fmt::format("{}. The bundles have {}", error.what(), join(names, ", ")));
    }
  }

  [[nodiscard]] Request request(const Source& source, const CompileOptions& options) const {
    Request made = with_policy(make_request(options));
    find_links(made, options, search);
    made.job.path = fmt::format("{}/{}", memory_folder, memory_name(source.name, source.text));
    made.job.source = source.text;
    choose_device(made);
    for (const auto& [name, text] : source.headers)
      made.job.memory_files[memory_name(name, text)] = text;
    return made;
  }

  Compiled compile(const Request& request) { return report(request, pipeline->build(request)); }

  std::shared_ptr<ModuleState> load(const Request& request) {
    Built built = pipeline->build(request);
    show_warnings(built);
    const Hash key = module_key(request);
    std::shared_ptr<ModuleState> replaced;  // unloaded after the lock is released
    const std::lock_guard lock(mutex);
    std::shared_ptr<ModuleState>& module = modules[key];
    if (!module || !module->version().adopt(request, built)) {
      replaced =
          std::exchange(module, std::make_shared<ModuleState>(pipeline, request, std::move(built)));
    }
    return module;
  }

  const std::optional<Rebuild> forced_rebuild = rebuild_from_environment();
  const SearchPath search;
  Bundles bundles;
  const std::shared_ptr<Pipeline> pipeline;
  std::mutex mutex;
  /// The latest for each request.
  std::map<Hash, std::shared_ptr<ModuleState>> modules;
};

Loader::Loader(const LoaderOptions& options) : state_(std::make_shared<State>(options)) {}
Loader::~Loader() = default;
Loader::Loader(Loader&&) noexcept = default;
Loader& Loader::operator=(Loader&&) noexcept = default;

Loader::State& Loader::state() const {
  if (!state_) throw ArgumentError("this Loader was moved from");
  return *state_;
}

Module Loader::load(const std::filesystem::path& name, const CompileOptions& options) const {
  return Module(state().load(state().request(name, options)));
}

Module Loader::load(const Source& source, const CompileOptions& options) const {
  return Module(state().load(state().request(source, options)));
}

Compiled Loader::compile(const std::filesystem::path& name, const CompileOptions& options) const {
  return state().compile(state().request(name, options));
}

Compiled Loader::compile(const Source& source, const CompileOptions& options) const {
  return state().compile(state().request(source, options));
}

std::future<Module> Loader::load_async(const std::filesystem::path& name,
                                       const CompileOptions& options) const {
  return std::async(std::launch::async, [state = state_, request = state().request(name, options)] {
    return Module(state->load(request));
  });
}

std::future<Module> Loader::load_async(const Source& source, const CompileOptions& options) const {
  return std::async(std::launch::async,
                    [state = state_, request = state().request(source, options)] {
                      return Module(state->load(request));
                    });
}

std::future<Compiled> Loader::compile_async(const std::filesystem::path& name,
                                            const CompileOptions& options) const {
  return std::async(std::launch::async, [state = state_, request = state().request(name, options)] {
    return state->compile(request);
  });
}

std::future<Compiled> Loader::compile_async(const Source& source,
                                            const CompileOptions& options) const {
  return std::async(std::launch::async,
                    [state = state_, request = state().request(source, options)] {
                      return state->compile(request);
                    });
}

}  // namespace cukiln
