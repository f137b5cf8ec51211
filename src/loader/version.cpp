#include "loader/version.hpp"

#include "base/log.hpp"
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

Version::Version(std::shared_ptr<Pipeline> pipeline, Request request, Built built)
    : pipeline_(std::move(pipeline)),
      request_(std::move(request)),
      home_{request_.device},
      built_(std::make_shared<const Built>(std::move(built))),
      rebuild_(request_.rebuild),
      builds_{{home_, built_}} {}

Version::Variant Version::here() const {
  return {home_.device.empty() ? "" : device_arch(current_device())};
}

Version::Builds Version::builds() {
  const std::lock_guard lock(mutex_);
  return builds_;
}

Request Version::request_for(const Variant& variant) const {
  Request request = request_;
  request.rebuild = rebuild_;
  request.device = variant.device;
  if (!variant.instance.empty()) request.job.settings.instances = {variant.instance};
  return variant.constant.empty() ? request : constant_request(request, variant.constant);
}

std::shared_ptr<const Artifact> Version::artifact(const Variant& variant) {
  if (const std::lock_guard lock(mutex_); builds_.contains(variant))
    return builds_.at(variant)->entry.artifact;
  // Kernels from two versions of a source could disagree on the layout of what they share.
  std::shared_ptr<const Built> built;
  if (is_current(*built_))
    built = std::make_shared<const Built>(pipeline_->build(request_for(variant)));
  if (!built || !is_current(*built_)) {
    throw ArgumentError(fmt::format(
        "{} has changed since it was loaded, so no more can be compiled for this module. "
        "Refresh it, or load it again",
        request_.file()));
  }
  if (!variant.instance.empty()) refuse_shared_state(*built->entry.artifact, variant.instance);
  if (built->entry.artifact->log != artifact().log) show_warnings(*built);
  const std::lock_guard lock(mutex_);
  return builds_.emplace(variant, built).first->second->entry.artifact;
}

const Version::Loaded& Version::loaded(const std::string& instance) {
  const std::pair key(current_context(), instance);
  if (const std::lock_guard lock(mutex_); contexts_.contains(key)) return contexts_.at(key);
  auto code = artifact({here().device, instance});
  const std::lock_guard lock(mutex_);
  if (!contexts_.contains(key))
    contexts_.emplace(key, Loaded{code, load_module(*code, request_.file())});
  return contexts_.at(key);
}

bool Version::adopt(const Request& request, const Built& built) {
  const Variant variant{request.device};
  const Builds all = builds();
  const bool current = std::ranges::all_of(all, [&](const auto& one) {
    return one.first == variant ? one.second->identity() == built.identity()
                                : is_current(*one.second);
  });
  if (!current) return false;
  rebuild_ = request.rebuild;
  const std::lock_guard lock(mutex_);
  if (!all.contains(variant)) builds_.emplace(variant, std::make_shared<const Built>(built));
  return true;
}

std::shared_ptr<Version> Version::successor() {
  const Builds all = builds();
  if (std::ranges::all_of(all, [](const auto& one) { return is_current(*one.second); }))
    return nullptr;
  const Request request = request_for(home_);
  Built built = pipeline_->build(request);
  show_warnings(built);
  auto next = std::make_shared<Version>(pipeline_, request, std::move(built));
  // Now, since after one more edit they could no longer be had for this code.
  for (const auto& one : all) {
    if (!one.first.constant.empty()) next->artifact(one.first);
  }
  return next;
}

std::vector<std::string> Version::paths() {
  std::vector<std::string> all;
  for (const auto& one : builds())
    std::ranges::move(one.second->paths(false), std::back_inserter(all));
  return all;
}

}  // namespace cukiln::detail
