#include "launch/member_check.hpp"

#include "launch/host_shapes.hpp"
#include "model/layout_difference.hpp"
#include "model/type_name.hpp"
#include "support/archive.hpp"
#include "support/elf.hpp"
#include "support/text.hpp"

namespace cukiln::detail {
namespace {

void add_edits(const std::string& label, const Definitions& before, const Definitions& now,
               std::string_view since, std::vector<std::string>& lines) {
  constexpr std::size_t most = 4;
  const std::vector<std::string> changes = changed_definitions(before, now);
  if (!changes.empty())
    lines.push_back(fmt::format("{}: its type has changed since {}", label, since));
  for (std::size_t i = 0; i < std::min(changes.size(), most); ++i)
    lines.push_back("  " + changes[i]);
}

}  // namespace

bool MemberCheck::applies(const HostType& host, const TypeLevel& device) {
  // The C interface gives only a name.
  return host.shape ||
         (!host.name && host.size != 0 && device.kind == TypeKind::value && device.size != 0) ||
         (host.name && classify_type(host.name).kind == TypeKind::value);
}

void MemberCheck::add(std::string label, const HostType& host, const TypeLevel& device) {
  if (!applies(host, device)) return;
  uses_.push_back({std::move(label), device.name, add_host_shape(host_, host.shape),
                   host.name || host.size == 0 ? nullptr : host.pointer});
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
  for (auto use = uses_.begin(); old && lines.empty() && use != uses_.end(); ++use) {
    add_edits(use->label, definitions_of(old->definitions, use->type),
              definitions_of(code.definitions, use->type), "the old code", lines);
  }
  if (!lines.empty())
    lines.emplace_back("If a shared header has changed, the host program may need rebuilding");
  return lines;
}

std::vector<std::string> MemberCheck::edits(const Artifact& code, const TypeMemory& memory) const {
  std::vector<std::string> lines;
  std::map<Hash, Definitions> unmet;
  for (const Use& use : uses_) {
    Definitions now = use.own ? definitions_of(code.definitions, use.type) : Definitions();
    if (now.empty()) continue;
    const LoadedBuild build = build_at(use.own);
    const Hash key =
        hash_of(build.identity, build.mtime_ns, std::string(use.own->name()), use.type, code.arch);
    if (const std::optional<Definitions> first = memory.recall(key)) {
      add_edits(use.label, *first, now, "this build of the program first used it", lines);
    } else {
      unmet.emplace(key, std::move(now));
    }
  }
  if (!lines.empty()) lines.emplace_back("Rebuild the host program, or undo the edit");
  for (auto one = unmet.begin(); lines.empty() && one != unmet.end(); ++one)
    memory.keep(one->first, one->second);
  return lines;
}

std::vector<std::string> MemberCheck::check(const Artifact& code, const TypeMemory& memory) {
  std::vector<std::string> lines = complaints(nullptr, code);
  if (lines.empty()) lines = edits(code, memory);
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
                           const Artifact& code, const TypeMemory& memory) {
  if (!MemberCheck::applies(host, variable.type)) return;
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = checks_.try_emplace(
      {variable.name, variable.type.name, reinterpret_cast<std::uintptr_t>(host.shape)});
  MemberCheck& check = place->second;
  if (is_new) check.add(variable.name, host, variable.type);
  if (check.has_passed(code)) return;
  if (const auto lines = check.check(code, memory); !lines.empty()) {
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
