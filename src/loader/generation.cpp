#include "loader/generation.hpp"

#include "bundle/match.hpp"
#include "driver/context.hpp"
#include "loader/names.hpp"
#include "loader/sharing.hpp"
#include "support/archive.hpp"
#include "support/log.hpp"

#include <algorithm>

namespace cukiln::detail {

void show_warnings(const Product& product) {
  const std::string& text = product.result.artifact->log;
  if (!text.empty()) log(LogLevel::warning, "{}", trim(text));
}

Generation::Generation(std::shared_ptr<Pipeline> pipeline, Recipe recipe, Product product,
                       std::shared_ptr<WorkQueue> background, std::function<void()> on_load)
    : pipeline_(std::move(pipeline)),
      recipe_(std::move(recipe)),
      home_{recipe_.device},
      product_(std::make_shared<const Product>(std::move(product))),
      background_(std::move(background)),
      on_load_(std::move(on_load)),
      users_(artifact().can_be_unloaded ? std::make_shared<Users>(0) : nullptr),
      rebuild_(recipe_.rebuild),
      builds_{{home_, product_}} {
  if (recipe_.bundled) bundle_paths_ = recipe_.bundled->looked_at;
}

Generation::BuildKey Generation::here() const {
  return {home_.device.empty() ? "" : device_arch(current_device())};
}

TypeMemory Generation::type_memory() const {
  // Other options, or other text in memory, may define the same name otherwise on purpose.
  const auto own = [this](const Hash& key) {
    return hash_of(key, history_key(recipe_), recipe_.job.memory_files, recipe_.job.include_dirs);
  };
  return {[this, own](const Hash& key) { return pipeline_->cache().met_types(own(key)); },
          [this, own](const Hash& key, const Definitions& met) {
            pipeline_->cache().add_met_types(own(key), met);
          }};
}

Generation::Builds Generation::builds() {
  const std::lock_guard lock(mutex_);
  return builds_;
}

Recipe Generation::recipe_for(const BuildKey& key) {
  Recipe recipe = recipe_;
  recipe.rebuild = rebuild_;
  recipe.device = key.device;
  if (const std::lock_guard lock(mutex_); recipe.bundled)
    recipe.bundled->refused = refused_[key.device];
  if (!key.instance.empty()) {
    CompileTask task{.instances = {key.instance}, .shares = true};
    for (const VariableRecord& variable : artifact({key.device})->variables) {
      if (variable.size >= large_variable && variable.used)
        task.large_variables.push_back(variable.symbol);
    }
    recipe.job.task = std::move(task);
  }
  return key.constant.empty() ? recipe : constant_recipe(recipe, key.constant);
}

std::shared_ptr<const Product> Generation::build(const Recipe& recipe) {
  // Kernels from two generations of a source could disagree on the layout of what they share.
  std::shared_ptr<const Product> product;
  if (product_->is_current()) product = std::make_shared<const Product>(pipeline_->build(recipe));
  if (!product || !product_->is_current()) {
    throw ArgumentError(fmt::format(
        "{} has changed since it was loaded, so no more can be compiled for this module. "
        "Refresh it, or load it again",
        recipe_.file()));
  }
  return product;
}

std::shared_ptr<const Artifact> Generation::artifact(const BuildKey& key) {
  if (const std::lock_guard lock(mutex_); builds_.contains(key))
    return builds_.at(key)->result.artifact;
  const std::shared_ptr<const Product> product = build(recipe_for(key));
  if (!key.instance.empty())
    require_sharing(*product->result.artifact, key.instance, *artifact({key.device}));
  if (product->result.artifact->log != artifact().log) show_warnings(*product);
  const std::lock_guard lock(mutex_);
  return builds_.emplace(key, product).first->second->result.artifact;
}

LoadedModule* Generation::find_loaded(const std::string& instance) {
  const std::uint64_t context = current_context();
  const std::lock_guard lock(mutex_);
  const auto here = contexts_.find(context);
  if (here == contexts_.end()) return nullptr;
  const auto found =
      std::ranges::find(here->second.modules, instance, [](const auto& one) { return one.first; });
  return found == here->second.modules.end() ? nullptr : found->second.get();
}

LoadedModule& Generation::loaded(const std::string& instance) {
  if (LoadedModule* const known = find_loaded(instance)) return *known;
  const BuildKey key{here().device, instance};
  const auto code = artifact(key);
  try {
    return load(key, code);
  } catch (const DriverError& error) {
    LoadedModule* const other = load_next_fit(key, *code);
    if (!other) throw;
    log(LogLevel::warning, "{}. Its build for {} is used instead of that for {}", error.what(),
        other->artifact->arch, code->arch);
    return *other;
  }
}

/// Tries the bundle's other builds that suit the device, best first, and then its sources.
LoadedModule* Generation::load_next_fit(const BuildKey& key, const Artifact& refused) {
  if (!recipe_.bundled || key.device.empty()) return nullptr;
  Recipe recipe = recipe_for(key);
  Recipe::Bundled& from = recipe.bundled.value();
  from.refused.insert(refused.arch);
  for (bool is_packed = true; is_packed;) {
    const auto packed = find_bundled(recipe);
    is_packed = packed != nullptr;
    try {
      const auto code = is_packed ? packed : pipeline_->build(recipe).result.artifact;
      if (gives_same_constants(recipe)) {
        LoadedModule& done = load(key, code);
        const std::lock_guard lock(mutex_);
        refused_[key.device].merge(from.refused);
        return &done;
      }
    } catch (const Error& error) {
      log(LogLevel::info, "{}", error.what());
    }
    if (is_packed) from.refused.insert(packed->arch);
  }
  return nullptr;
}

/// The host may have sized things by them, and they may depend on the target.
bool Generation::gives_same_constants(const Recipe& recipe) {
  return std::ranges::all_of(builds(), [&](const auto& one) {
    if (one.first.constant.empty() || one.first.device != recipe.device) return true;
    const Product other = pipeline_->build(constant_recipe(recipe, one.first.constant));
    return encode(other.result.artifact->constant) == encode(one.second->result.artifact->constant);
  });
}

LoadedModule& Generation::load(const BuildKey& key, const std::shared_ptr<const Artifact>& code) {
  const std::uint64_t context = current_context();
  if (!code->shared.empty()) loaded("");
  const std::lock_guard one_at_a_time(load_mutex_);
  if (LoadedModule* const known = find_loaded(key.instance)) return *known;
  on_load_();
  if (!code->can_be_unloaded) keep_loaded();
  std::vector<const LoadedModule*> owners;
  if (const std::lock_guard lock(mutex_); contexts_.contains(context)) {
    for (const auto& one : contexts_.at(context).modules) owners.push_back(one.second.get());
  }
  auto made = std::make_unique<LoadedModule>(pipeline_, recipe_for({key.device}), code,
                                             key.instance.empty(), owners, background_);
  use_lull();
  const std::lock_guard lock(mutex_);
  return *contexts_[context].modules.emplace_back(key.instance, std::move(made)).second;
}

void Generation::unload() {
  if (!users_ || *users_ != 0) return;
  std::unique_lock lock(mutex_);
  const auto here = contexts_.find(current_context());
  if (here == contexts_.end()) return;
  const auto modules = std::exchange(here->second.modules, {});
  lock.unlock();
}

bool Generation::adopt(const Recipe& recipe, const Product& product) {
  if (!is_same_choice(recipe, recipe_)) return false;
  const BuildKey key{recipe.device};
  const Builds all = builds();
  const bool current = std::ranges::all_of(all, [&](const auto& one) {
    return one.first == key ? one.second->identity() == product.identity()
                            : one.second->is_current();
  });
  if (!current) return false;
  rebuild_ = recipe.rebuild;
  const std::lock_guard lock(mutex_);
  if (!all.contains(key)) builds_.emplace(key, std::make_shared<const Product>(product));
  return true;
}

/// What to build if an input has changed, or the bundles would now answer otherwise.
std::optional<Recipe> Generation::changed_recipe() {
  Recipe recipe = pipeline_->renew(recipe_for(home_));
  if (const std::lock_guard lock(mutex_); recipe.bundled) bundle_paths_ = recipe.bundled->looked_at;
  const auto holds = [](const auto& one) { return one.second->is_current(); };
  if (is_same_choice(recipe, recipe_) && std::ranges::all_of(builds(), holds)) return std::nullopt;
  return recipe;
}

bool Generation::is_current() {
  try {
    return !changed_recipe();
  } catch (const Error&) {
    return false;
  }
}

std::shared_ptr<Generation> Generation::successor() {
  const std::optional<Recipe> recipe = changed_recipe();
  if (!recipe) return nullptr;
  Product product = pipeline_->build(*recipe);
  show_warnings(product);
  auto next =
      std::make_shared<Generation>(pipeline_, *recipe, std::move(product), background_, on_load_);
  // Now, since after one more edit they could no longer be had for this code.
  for (const auto& one : builds()) {
    if (!one.first.constant.empty()) next->artifact(one.first);
  }
  return next;
}

std::string Generation::call_lost_in(Generation& next) {
  for (const auto& [key, product] : builds()) {
    if (product->result.artifact->callee.symbol.empty()) continue;
    if (const Callee& now = next.artifact(key)->callee; now.symbol.empty())
      return fmt::format("{}:\n  {}", key.constant, now.problem);
  }
  return "";
}

std::vector<std::string> Generation::paths() {
  std::vector<std::string> all;
  for (const auto& one : builds())
    std::ranges::move(one.second->paths(false), std::back_inserter(all));
  const std::lock_guard lock(mutex_);
  all.insert(all.end(), bundle_paths_.begin(), bundle_paths_.end());
  return all;
}

std::map<std::uint64_t, const Resource*> Generation::contexts() {
  std::map<std::uint64_t, const Resource*> all;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, one] : contexts_) all.emplace(id, &one.anchor);
  return all;
}

}  // namespace cukiln::detail
