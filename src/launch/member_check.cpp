#include "launch/member_check.hpp"

#include "launch/host_shapes.hpp"
#include "model/layout_difference.hpp"
#include "model/type_name.hpp"
#include "support/text.hpp"

namespace cukiln::detail {

bool MemberCheck::applies(const HostType& host) {
  // The C interface gives only a name.
  return host.shape || (host.name && classify_type(host.name).kind == TypeKind::value);
}

void MemberCheck::add(std::string label, const HostType& host, const TypeLevel& device) {
  if (applies(host))
    uses_.push_back({std::move(label), device.name, add_host_shape(host_, host.shape)});
}

std::vector<std::string> MemberCheck::complaints(const Artifact* old, const Artifact& code) const {
  constexpr std::size_t most = 8;
  std::vector<std::string> lines;
  for (const Use& use : uses_) {
    const ShapeIndex* first = old ? old->shapes.find(use.type) : &use.host;
    const ShapeIndex* second = code.shapes.find(use.type);
    if (!first || !second) continue;
    const auto found =
        shape_differences({old ? old->shapes : host_, *first}, {code.shapes, *second});
    if (found.empty()) continue;
    lines.push_back(fmt::format("{}: {} has other members {}", use.label, readable_type(use.type),
                                old ? "than before" : "on the device"));
    for (std::size_t i = 0; i < std::min(found.size(), most); ++i) {
      const auto& [member, one, other] = found[i];
      lines.push_back(fmt::format("  {} is {} {}, but {} {}", member.empty() ? "it" : member, one,
                                  old ? "in the old code" : "on the host", other,
                                  old ? "in the new" : "on the device"));
    }
    if (found.size() > most) lines.push_back(fmt::format("  and {} more", found.size() - most));
  }
  if (!lines.empty())
    lines.emplace_back("If a shared header has changed, the host program may need rebuilding");
  return lines;
}

std::vector<std::string> MemberCheck::check(const Artifact& code) {
  std::vector<std::string> lines = complaints(nullptr, code);
  if (lines.empty()) passed_.add([&] { return &code; });
  return lines;
}

void MemberCheck::check_successor(const Artifact& next, std::string_view file,
                                  std::string_view user) const {
  if (!passed_.find([](const Artifact*) { return true; })) return;
  std::vector<std::string> lines = complaints(nullptr, next);
  const auto* old = passed_.find([&](const Artifact* one) { return one->arch == next.arch; });
  if (lines.empty() && old) lines = complaints(*old, next);
  if (!lines.empty()) {
    throw ArgumentError(fmt::format("{} has changed a struct that the host uses with {}:\n  {}",
                                    file, user, join(lines, "\n  ")));
  }
}

void VariableChecks::check(const VariableRecord& variable, const HostType& host,
                           const Artifact& code) {
  if (!MemberCheck::applies(host)) return;
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = checks_.try_emplace(
      {variable.name, variable.type.name, reinterpret_cast<std::uintptr_t>(host.shape)});
  MemberCheck& check = place->second;
  if (is_new) check.add(variable.name, host, variable.type);
  if (check.has_passed(code)) return;
  if (const auto lines = check.check(code); !lines.empty()) {
    throw ArgumentError(
        fmt::format("cannot use the variable {}:\n  {}", variable.name, join(lines, "\n  ")));
  }
}

void VariableChecks::check_successor(const Artifact& next, std::string_view file) {
  const std::lock_guard lock(mutex_);
  for (const auto& [key, check] : checks_)
    check.check_successor(next, file, "the variable " + std::get<0>(key));
}

}  // namespace cukiln::detail
