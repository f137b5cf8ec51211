#include "loader/generation.hpp"

#include "bundle/match.hpp"
#include "driver/context.hpp"
#include "driver/module.hpp"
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

Generation::Generation(std::shared_ptr<Pipeline> pipeline, Recipe recipe, Product product)
    : pipeline_(std::move(pipeline)),
      recipe_(std::move(recipe)),
      home_{recipe_.device},
      product_(std::make_shared<const Product>(std::move(product))),
      rebuild_(recipe_.rebuild),
      builds_{{home_, product_}} {
  if (recipe_.bundled) bundle_paths_ = recipe_.bundled->looked_at;
}

Generation::BuildKey Generation::here() const {
  return {home_.device.empty() ? "" : device_arch(current_device())};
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
  if (!key.instance.empty())
    recipe.job.task = CompileTask{.instances = {key.instance}, .shares = true};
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

const Generation::Loaded& Generation::loaded(const std::string& instance) {
  const std::pair place(current_context(), instance);
  if (const std::lock_guard lock(mutex_); contexts_.contains(place)) return contexts_.at(place);
  const BuildKey key{here().device, instance};
  const auto code = artifact(key);
  try {
    return load(instance, code);
  } catch (const DriverError& error) {
    const Loaded* other = load_next_fit(key, *code);
    if (!other) throw;
    log(LogLevel::warning, "{}. Its build for {} is used instead of that for {}", error.what(),
        other->artifact->arch, code->arch);
    return *other;
  }
}

/// Tries the bundle's other builds that suit the device, best first, and then its sources.
const Generation::Loaded* Generation::load_next_fit(const BuildKey& key, const Artifact& refused) {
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
        const Loaded& done = load(key.instance, code);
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

const Generation::Loaded& Generation::load(const std::string& instance,
                                           const std::shared_ptr<const Artifact>& code) {
  const std::pair key(current_context(), instance);
  if (!code->shared.empty()) loaded("");
  const std::lock_guard one_at_a_time(load_mutex_);
  if (const std::lock_guard lock(mutex_); contexts_.contains(key)) return contexts_.at(key);
  Resource module = load_beside(*code);
  const std::lock_guard lock(mutex_);
  return *in_order_.emplace_back(
      &contexts_.emplace(key, Loaded{code, std::move(module), instance.empty()}).first->second);
}

Resource Generation::load_beside(const Artifact& artifact) {
  Resource module = load_module(artifact, recipe_.file());
  std::unique_lock lock(mutex_);
  std::vector<const Loaded*> owners = in_order_;
  lock.unlock();
  std::erase_if(owners,
                [&](const Loaded* one) { return one->module.context_id() != module.context_id(); });
  connect_variables(artifact, module, owners);
  return module;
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
  auto next = std::make_shared<Generation>(pipeline_, *recipe, std::move(product));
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

std::map<std::uint64_t, const Resource*> Generation::modules() {
  std::map<std::uint64_t, const Resource*> all;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, one] : contexts_) all.emplace(key.first, &one.module);
  return all;
}

}  // namespace cukiln::detail
