#include "loader/module_state.hpp"

#include "base/log.hpp"
#include "base/type_name.hpp"
#include "compile/options.hpp"
#include "driver/context.hpp"
#include "driver/module.hpp"
#include "loader/names.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// A module of its own would have its own copy of each variable, and nothing would say so.
void refuse_shared_state(const Artifact& artifact, std::string_view name) {
  for (const KernelRecord* kernel : kernels_named(artifact, name)) {
    for (const VariableRecord& variable : artifact.variables) {
      if (variable.type.is_const || std::ranges::count(kernel->variables, variable.symbol) == 0)
        continue;
      throw ArgumentError(fmt::format(
          "{0} uses the variable {1}, which an instance compiled after its module would not share. "
          "Load the file with {{.kernels = {{\"{0}\"}}}}",
          name, variable.name));
    }
  }
}

}  // namespace

void show_warnings(const Built& built) {
  const std::string& text = built.entry.artifact->log;
  if (!text.empty()) log(LogLevel::warning, "{}", trim(text));
}

ModuleState::ModuleState(std::shared_ptr<Pipeline> pipeline, Request request, Built built)
    : pipeline_(std::move(pipeline)),
      request_(std::move(request)),
      built_(std::move(built)),
      rebuild_(request_.rebuild) {
  if (request_.job.arch.empty() && !request_.is_image())
    by_device_.emplace(device_arch(current_device()), built_);
}

bool ModuleState::adopt(const Request& request, const Built& built) {
  const std::lock_guard lock(mutex_);
  rebuild_ = request.rebuild;
  const Built& ours = by_device_.empty()
                          ? built_
                          : by_device_.emplace(device_arch(current_device()), built).first->second;
  return ours.identity() == built.identity() && is_current_besides(&ours);
}

bool ModuleState::is_current_besides(const Built* checked) {
  const auto current = [&](const Built& one) { return &one == checked || is_current(one); };
  return (by_device_.empty()
              ? current(built_)
              : std::ranges::all_of(by_device_,
                                    [&](const auto& one) { return current(one.second); })) &&
         std::ranges::all_of(instances_, [](const auto& instance) {
           const std::lock_guard lock(instance.second->mutex_);
           return instance.second->is_current_besides(nullptr);
         });
}

/// Kernels from two versions of a source could disagree on the layout of what they share.
Built ModuleState::build_more(Request request) const {
  request.rebuild = rebuild_;
  std::optional<Built> built;
  if (is_current(built_)) built = pipeline_->build(request);
  if (!built || !is_current(built_)) {
    throw ArgumentError(
        fmt::format("{} has changed since it was loaded, so no more can be compiled for this "
                    "module. Load it again",
                    file()));
  }
  return std::move(*built);
}

ModuleState& ModuleState::late_instance(std::string_view name) {
  if (const std::lock_guard lock(mutex_); instances_.contains(name))
    return *instances_.find(name)->second;
  check_expression("a kernel's name", name);
  Request request = request_;
  request.job.settings.instances = {std::string(trim(name))};
  Built built = build_more(request);
  refuse_shared_state(*built.entry.artifact, name);
  if (built.entry.artifact->log != artifact().log) show_warnings(built);
  auto module = std::make_unique<ModuleState>(pipeline_, std::move(request), std::move(built));
  const std::lock_guard lock(mutex_);
  return *instances_.emplace(name, std::move(module)).first->second;
}

Constant ModuleState::constant(std::string_view expression) {
  if (request_.is_image())
    throw NotFoundError(file() + " is ready-made, and has no macros or constant expressions");
  check_expression("a constant", expression);
  Request request = request_;
  request.link.clear();
  request.job.settings.instances.clear();
  request.job.settings.constant = expression;
  if (request.job.arch.empty()) request.job.arch = device_arch(current_device());
  const std::string key = request.job.arch + ' ' + request.job.settings.constant;
  if (const std::lock_guard lock(mutex_); constants_.contains(key)) return constants_.at(key);
  request.job.arch = request_.job.arch;
  const Constant value = build_more(std::move(request)).entry.artifact->constant;
  const std::lock_guard lock(mutex_);
  return constants_[key] = value;
}

KernelState& ModuleState::kernel(std::string_view name, const std::vector<DeclaredType>* declared) {
  ModuleState* owner = this;
  auto candidates = kernels_named(artifact(), name);
  if (candidates.empty() && trim(name).ends_with('>') && !request_.is_image()) {
    try {
      owner = &late_instance(name);
      candidates = kernels_named(owner->artifact(), name);
    } catch (const CompileError&) {
      // A name that is no template is better answered with those that there are.
      if (std::ranges::count(artifact().templates,
                             canonical_name(name.substr(0, name.find('<')))) != 0)
        throw;
    }
  }
  const KernelRecord& record = choose_kernel(owner->artifact(), file(), name, candidates, declared);
  const std::lock_guard lock(owner->mutex_);
  return owner->kernels_.try_emplace(record.symbol, *owner, record, pipeline_->debug())
      .first->second;
}

std::shared_ptr<const Artifact> ModuleState::artifact_for_device() {
  if (by_device_.empty()) return built_.entry.artifact;
  const std::string arch = device_arch(current_device());
  if (!by_device_.contains(arch)) by_device_.emplace(arch, build_more(request_));
  return by_device_.at(arch).entry.artifact;
}

const ModuleState::Loaded& ModuleState::loaded() {
  const std::uint64_t context = current_context();
  const std::lock_guard lock(mutex_);
  if (const auto found = contexts_.find(context); found != contexts_.end()) return found->second;
  auto artifact = artifact_for_device();
  Resource module = load_module(*artifact, file());
  return contexts_.emplace(context, Loaded{std::move(artifact), std::move(module)}).first->second;
}

std::string ModuleState::symbol_in(const Artifact& other, const KernelRecord& kernel) const {
  if (&other == &artifact()) return kernel.symbol;
  for (const KernelRecord& twin : other.kernels) {
    if (twin.name == kernel.name && twin.params == kernel.params) return twin.symbol;
  }
  throw ArgumentError(fmt::format("{} has no {} when built for {}. Load it again on this device",
                                  file(), signature_text(kernel), other.arch));
}

}  // namespace cukiln::detail
