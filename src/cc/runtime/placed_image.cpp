#include "cc/runtime/placed_image.hpp"

#include "driver/context.hpp"
#include "support/log.hpp"

#include <alloca.h>

namespace cukiln::detail {
namespace {

LaunchConfig launch_config(const __cukiln::__config& config) {
  const unsigned* const sizes = config.__sizes;
  return {.grid = {sizes[0], sizes[1], sizes[2]},
          .block = {sizes[3], sizes[4], sizes[5]},
          .shared_bytes = config.__shared,
          .stream = StreamView(static_cast<CUstream_st*>(config.__stream))};
}

/// With all of the launch's attributes, which the runtime and the driver lay out alike.
void launch_reloaded(Function& function, const Function& old, const __cukiln::__config& config,
                     void** arguments, bool is_cooperative) {
  function.copy_preferences(old);
  function.make_room(launch_config(config));
  const LaunchAttribute cooperative{cu::launch_cooperative, {1}};
  LaunchWith with{
      {},
      static_cast<CUstream_st*>(config.__stream),
      is_cooperative ? &cooperative : static_cast<const LaunchAttribute*>(config.__attributes),
      is_cooperative ? 1 : config.__attribute_count};
  *std::ranges::copy(config.__sizes, with.sizes.begin()).out =
      static_cast<unsigned>(config.__shared);
  check(driver().launch_with(reinterpret_cast<const CUlaunchConfig_st*>(&with), function.native(),
                             arguments, nullptr),
        "launching a reloaded kernel");
}

}  // namespace

PlacedImage::PlacedImage(std::shared_ptr<Pipeline> pipeline, const ImageRecord& record,
                         const Artifact& built, CUmod_st* module, const Reloader* reloader,
                         std::shared_ptr<WorkQueue> background, bool is_inspected)
    : pipeline_(std::move(pipeline)),
      recipe_(unit_recipe(record.units.front(), built.arch)),
      reloader_(reloader),
      specialises_(background != nullptr),
      is_inspected_(is_inspected),
      module_(pipeline_, recipe_, {std::shared_ptr<void>(), &built}, true, {},
              std::move(background), module) {
  for (const auto& [expression, symbol] : built.instances) {
    const auto found = std::ranges::find(built.kernels, symbol, &KernelRecord::symbol);
    if (found == built.kernels.end()) continue;
    kernels_.try_emplace(symbol, expression, *found);
  }
}

PlacedImage::Kernel* PlacedImage::kernel(const std::string& symbol) {
  const auto found = kernels_.find(symbol);
  return found == kernels_.end() ? nullptr : &found->second;
}

LoadedModule::Kernel& PlacedImage::loaded(Kernel& kernel) {
  if (LoadedModule::Kernel* const known = kernel.loaded) return *known;
  LoadedModule::Kernel& found = module_.kernel(kernel.record);
  // A file of plain C++ may set attributes, unseen.
  found.function.expose(is_inspected_);
  if (specialises_) module_.variants(found);
  return *(kernel.loaded = &found);
}

void PlacedImage::load_newer(const std::shared_ptr<const Artifact>& code) try {
  // A function's static may be a table that the edit has changed, so the new code has its own.
  Artifact lender{.variables = module_.artifact->variables};
  std::erase_if(lender.variables, [](const auto& one) { return one.symbol.starts_with("_ZZ"); });
  const LoadedModule owner(pipeline_, recipe_, {std::shared_ptr<void>(), &lender}, true, {},
                           nullptr, module_.module.get<CUmod_st>());
  reloads_.push_back(std::make_unique<LoadedModule>(pipeline_, recipe_, code, false,
                                                    std::vector{&owner}, nullptr));
} catch (const Error& error) {
  log(LogLevel::warning, "{} keeps its old kernels: {}", recipe_.file(), error.what());
}

/// Null if there has been no reload.
LoadedModule* PlacedImage::newest_code() {
  const std::shared_ptr<const Artifact> code = reloader_ ? reloader_->latest() : nullptr;
  if (!code) return nullptr;
  const std::lock_guard lock(mutex_);
  if (std::exchange(tried_, code) != code) load_newer(code);
  return reloads_.empty() ? nullptr : reloads_.back().get();
}

PlacedImage::Outcome PlacedImage::launch(Kernel& kernel, const __cukiln::__config& config,
                                         void** arguments, bool is_cooperative) {
  try {
    if (LoadedModule* const newest = newest_code()) {
      const Artifact& code = *newest->artifact;
      const auto twin = std::ranges::find(code.kernels, code.instances.at(kernel.expression),
                                          &KernelRecord::symbol);
      launch_reloaded(newest->kernel(*twin).function, loaded(kernel).function, config, arguments,
                      is_cooperative);
      return Outcome::__launched;
    }
  } catch (const Error& error) {
    log(LogLevel::warning, "{}: {}", kernel.record.name, error.what());
    return Outcome::__failed;
  }
  if (!specialises_ || is_cooperative || config.__attribute_count != 0)
    return Outcome::__left_to_runtime;
  LoadedModule::Kernel& plain = loaded(kernel);
  Variants& variants = *plain.variants;
  if (variants.lets_pass()) return Outcome::__left_to_runtime;
  const LaunchConfig wanted = launch_config(config);
  if (wanted.shared_bytes != 0) plain.function.read_shared_limit();
  CUstream_st* const stream = wanted.stream.native();
  if (!plain.function.is_plain(wanted) || is_capturing(stream) || other_context_of(stream))
    return Outcome::__left_to_runtime;
  const std::size_t count = kernel.plan.steps.size();
  auto* const params = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
  std::copy_n(arguments, count, params);
  variants.launch(kernel.plan, {wanted.grid, wanted.block}, wanted, params);
  return Outcome::__launched;
}

}  // namespace cukiln::detail
