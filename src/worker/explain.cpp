#include "worker/explain.hpp"

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "base/type_name.hpp"

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

std::string file_name(const Unit& unit) {
  return replace_all(unit.job().path, std::string(memory_folder) + '/', "");
}

std::string undefined(std::string_view symbol) {
  const std::string name(symbol);
  return fmt::format("{} is used but not defined",
                     name.starts_with("_Z") ? readable_type(demangle(name).value_or(name)) : name);
}

std::string remedy(const Unit& unit, std::string_view log) {
  constexpr std::string_view unresolved = "Unresolved extern function '";
  if (const auto at = log.find(unresolved); at != std::string_view::npos) {
    const std::string_view rest = log.substr(at + unresolved.size());
    return undefined(rest.substr(0, rest.find('\'')));
  }
  if (contains(log, "not supported on .target") && is_digit(unit.target().back()) &&
      leading_number(split(unit.target(), '_').back()) >= 90) {
    return fmt::format(
        "an instruction needs another target, perhaps {}a: the suffix \"a\" opens "
        "the features of that one architecture",
        unit.target());
  }
  if (contains(log, "__nv_name_map")) {
    return fmt::format("each of these must name one kernel: {}",
                       join(unit.job().settings.instances, "; "));
  }
  return {};
}

}  // namespace

CompileError explain_failure(const Unit& unit, const std::string& log) {
  const std::string hint = remedy(unit, log);
  return CompileError(fmt::format("{} does not compile for {}:{}{}", file_name(unit), unit.target(),
                                  hint.empty() ? "" : " ", hint),
                      log);
}

std::string without_idle_kernels(std::string_view log, const Artifact& artifact) {
  std::string kept;
  for (const LogEntry& entry : parse_log(log)) {
    const std::string text = replace_all(entry.diagnostic.text, "<unnamed>::", "");
    const bool idle = text.ends_with("was declared but never referenced") &&
                      std::ranges::any_of(artifact.kernels, [&](const KernelRecord& kernel) {
                        return text.starts_with("function \"" + kernel.name + '"') ||
                               text.starts_with("function \"" + kernel.name + '(');
                      });
    if (!idle) kept.append(entry.lines).append("\n");
  }
  return kept;
}

void refuse_undefined(const Unit& unit, const Ptx& ptx) {
  static constexpr auto supplied = std::to_array<std::string_view>(
      {"vprintf", "malloc", "free", "__assertfail", "__cuda_syscall", "cudaCGS", "cudaGraph"});
  for (const PtxItem& item : ptx.items()) {
    if (!item.external || item.name.starts_with("_ZN4__ck")) continue;
    if (std::ranges::none_of(supplied, [&](auto name) { return item.name.starts_with(name); })) {
      throw CompileError(fmt::format("{} does not link:", file_name(unit)),
                         "error: " + undefined(item.name));
    }
  }
}

}  // namespace cukiln::detail
