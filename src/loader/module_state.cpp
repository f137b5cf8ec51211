#include "loader/module_state.hpp"

#include "support/text.hpp"

#include "loader/names.hpp"
#include "options/options.hpp"

#include <algorithm>

namespace cukiln::detail {

ModuleState::ModuleState(std::shared_ptr<Pipeline> pipeline, const Recipe& recipe, Product product,
                         LaunchPolicy policy)
    : file_(recipe.file()),
      is_image_(recipe.is_image()),
      policy_(std::move(policy)),
      generations_{std::make_shared<Generation>(std::move(pipeline), recipe, std::move(product),
                                                policy_.background, [this] { unload_old_code(); })},
      active_(*generations_.back()) {
  if (latest().users()) active_.expect_unloading();
}

KernelState& ModuleState::kernel(std::string_view name, const std::vector<DeclaredType>* declared) {
  Generation& from = generation();
  Overloads all = overloads_of(from, name, is_image_);
  if (!declared && (all.has_more || all.kernels.size() > 1)) {
    if (all.kernels.size() == 1) state_of(choose_kernel(from, file_, name, all.kernels, nullptr));
    const std::lock_guard lock(mutex_);
    const auto known = std::ranges::find(open_, all.name, &KernelState::open_name);
    return known != open_.end() ? *known : open_.emplace_back(*this, all.name);
  }
  if (!declared || is_image_)
    return state_of(choose_kernel(from, file_, name, all.kernels, declared));
  return state_of(typed_kernel(from, file_, all, *declared));
}

KernelState& ModuleState::state_of(const Found& found) {
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find_if(kernels_, [&](const KernelState& kernel) {
    return kernel.instance() == found.instance && kernel.record().symbol == found.record->symbol &&
           kernel.record().params == found.record->params;
  });
  return known != kernels_.end()
             ? *known
             : kernels_.emplace_back(*this, *found.record, found.instance, policy_);
}

Constant ModuleState::constant(std::string_view expression) const {
  if (is_image_)
    throw NotFoundError(file_ + " is ready-made, and has no macros or constant expressions");
  check_expression("a constant", expression);
  Generation& from = generation();
  return from.artifact({from.here().device, "", std::string(expression)})->constant;
}

/// Null if nothing has changed.
Generation* ModuleState::next_generation() {
  const std::shared_ptr<Generation> next = latest().successor();
  if (!next) return nullptr;
  if (const std::string lost = latest().call_lost_in(*next); !lost.empty())
    throw Failed<ArgumentError>(
        ArgumentError(fmt::format("{} can no longer be called as {}", file_, lost)), next->paths());
  try {
    variables_.check_successor(next->artifact(), file_);
  } catch (const ArgumentError& error) {
    throw Failed<ArgumentError>(error, next->paths());
  }
  // Handles may be asked for meanwhile, and the lock cannot be held while an instance compiles.
  std::unique_lock lock(mutex_);
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    const KernelState& kernel = kernels_[i];
    lock.unlock();
    try {
      for (const std::string& device : kernel.devices(next->home().device))
        kernel.check_successor(*next->artifact({device, kernel.instance()}));
    } catch (const ArgumentError& error) {
      throw Failed<ArgumentError>(error, next->paths());
    }
    lock.lock();
  }
  if (next->users()) active_.expect_unloading();
  return generations_.emplace_back(next).get();
}

/// Unloading waits for all kernels in the context, and so does the load that this comes before.
void ModuleState::unload_old_code() {
  std::unique_lock lock(mutex_);
  // The last may be about to be put in use.
  const std::vector old(generations_.begin(), generations_.end() - 1);
  lock.unlock();
  for (const auto& one : old) {
    if (!active_.may_be_given(*one)) one->unload();
  }
}

bool ModuleState::refresh(const std::function<void()>& prepare) {
  std::unique_lock one_at_a_time(refresh_mutex_);
  Generation* next = next_generation();
  if (!next) return false;
  if (!prepare) {
    active_.publish(*next);
    ++refresh_count;
    return true;
  }
  active_.stage(*next);
  ++refresh_count;
  one_at_a_time.unlock();  // it may refresh, or wait for a thread that does
  try {
    prepare();
  } catch (...) {
    active_.finish(*next, false);
    throw;
  }
  active_.finish(*next, true);
  return true;
}

std::vector<std::string> ModuleState::paths() {
  Generation& in_use = latest();
  std::vector<std::string> all = in_use.paths();
  const std::lock_guard lock(mutex_);
  if (generations_.back().get() != &in_use)
    std::ranges::move(generations_.back()->paths(), std::back_inserter(all));
  return all;
}

std::vector<const Resource*> ModuleState::contexts() {
  std::map<std::uint64_t, const Resource*> by_id;
  const std::lock_guard lock(mutex_);
  for (const auto& one : generations_) by_id.merge(one->contexts());
  std::vector<const Resource*> all;
  all.reserve(by_id.size());
  for (const auto& one : by_id) all.push_back(one.second);
  return all;
}

}  // namespace cukiln::detail
