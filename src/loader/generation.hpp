#pragma once

#include <cukiln/detail/resource.hpp>

#include "launch/type_memory.hpp"
#include "loader/loaded_module.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace cukiln::detail {

/// All that is compiled from one state of a module's files: the module itself for each device, each
/// instance and constant asked for later, and what contexts have loaded of them. Thread-safe.
class Generation {
public:
  /// Which of those compiles. The module's own is all empty but for the device.
  struct BuildKey {
    /// The device's architecture; empty for a module that names its target.
    std::string device{};
    std::string instance{};
    std::string constant{};

    auto operator<=>(const BuildKey&) const = default;
  };
  /// Counts what is using its loaded code, where that could be unloaded.
  using Users = std::atomic<std::int64_t>;

  /// `background` is as for LoadedModule. `on_load` is called before each load into a context.
  Generation(std::shared_ptr<Pipeline> pipeline, Recipe recipe, Product product,
             std::shared_ptr<WorkQueue> background, std::function<void()> on_load);

  /// Compiles it if need be. Throws ArgumentError if the files have changed since this generation.
  std::shared_ptr<const Artifact> artifact(const BuildKey& key);
  /// In the current context, where it is loaded on first use. It lives for as long as a Hold does.
  LoadedModule& loaded(const std::string& instance);
  /// Null if it is never unloaded.
  [[nodiscard]] const std::shared_ptr<Users>& users() const { return users_; }
  /// For a handle or an address that the program gets, and may use at any time.
  void keep_loaded() {
    if (users_ && !is_kept_.exchange(true)) ++*users_;
  }
  /// From the current context, unless it is in use. No more Holds on it may be taken.
  void unload();

  Recipe recipe_for(const BuildKey& key);
  /// It must not outlive this.
  [[nodiscard]] TypeMemory type_memory() const;
  [[nodiscard]] Pipeline& pipeline() const { return *pipeline_; }

  /// Whether a later load, which gave `product`, finds all of this still current.
  bool adopt(const Recipe& recipe, const Product& product);
  bool is_current();
  /// The module from the files as they are now; null if they are unchanged.
  std::shared_ptr<Generation> successor();
  /// A call that has a kernel here and none in `next`, and why; empty if there is no such call.
  std::string call_lost_in(Generation& next);
  std::vector<std::string> paths();
  /// Each context that it has been loaded into, by its ID.
  std::map<std::uint64_t, const Resource*> contexts();

  /// The build that the load made.
  [[nodiscard]] const BuildKey& home() const { return home_; }
  [[nodiscard]] const Artifact& artifact() const { return *product_->result.artifact; }
  /// `home()` as it would be on the current device.
  [[nodiscard]] BuildKey here() const;

private:
  using Builds = std::map<BuildKey, std::shared_ptr<const Product>>;
  Builds builds();
  std::optional<Recipe> changed_recipe();
  /// From the same files as the module. Throws ArgumentError if they have changed since.
  std::shared_ptr<const Product> build(const Recipe& recipe);
  LoadedModule* find_loaded(const std::string& instance);
  LoadedModule& load(const BuildKey& key, const std::shared_ptr<const Artifact>& code);
  LoadedModule* load_next_fit(const BuildKey& key, const Artifact& refused);
  bool gives_same_constants(const Recipe& recipe);

  const std::shared_ptr<Pipeline> pipeline_;
  const Recipe recipe_;
  const BuildKey home_;
  const std::shared_ptr<const Product> product_;
  const std::shared_ptr<WorkQueue> background_;
  const std::function<void()> on_load_;
  const std::shared_ptr<Users> users_;
  std::atomic<bool> is_kept_ = false;
  /// That of the latest load.
  std::atomic<Rebuild> rebuild_;

  /// So that two instances never both take themselves for the first to have a variable.
  std::mutex load_mutex_;
  /// Never held during a compile.
  std::mutex mutex_;
  Builds builds_;
  /// Recipe::Bundled's, as of the latest look.
  std::vector<std::string> bundle_paths_;
  /// Recipe::Bundled's, by device.
  std::map<std::string, std::set<std::string>> refused_;
  struct InContext {
    /// It owns nothing.
    Resource anchor{nullptr, nullptr};
    /// By instance, in the order of loading.
    std::vector<std::pair<std::string, std::unique_ptr<LoadedModule>>> modules;
  };
  std::map<std::uint64_t, InContext> contexts_;
};

void show_warnings(const Product& product);

}  // namespace cukiln::detail
