#include "worker/unit/explain.hpp"

#include "model/diagnostics.hpp"
#include "model/target.hpp"
#include "model/type_name.hpp"
#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/dialect/stand_ins.hpp"
#include "worker/unit/pass.hpp"

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

constexpr std::string_view plain_nvrtc_option = "set nvcc_defaults to false (--no-nvcc-defaults)";

std::string readable_symbol(std::string_view symbol) {
  std::string name(symbol);
  if (!name.starts_with("_Z")) return name;
  return replace_all(readable_type(demangle(name).value_or(name)), "__ck_c::", "");
}

std::string undefined(std::string_view symbol, const Skipper* skipper = nullptr) {
  const std::string name = readable_symbol(symbol);
  const std::string qualified = name.substr(0, name.find_first_of("<("));
  const std::string_view bare =
      std::string_view(qualified).substr(qualified.find_last_of(": ~") + 1);
  if (const std::string why = skipper ? skipper->why_bodiless(bare) : ""; !why.empty())
    return fmt::format("{} is used by a kernel, but {}", name, SourcePath::with_names(why));
  const bool host_only = contains(symbol, "__ck_c") || symbol.starts_with("_ZSt") ||
                         symbol.starts_with("_ZNSt") || symbol.starts_with("_ZNKSt");
  return name + (host_only ? " is used by a kernel, but exists on the host only"
                           : " is used but not defined. If another file defines it, list that in "
                             "CompileOptions::link");
}

[[noreturn]] void does_not_link(const Job& job, const std::vector<std::string>& symbols,
                                const Skipper* skipper = nullptr) {
  std::string log;
  for (const std::string& symbol : symbols) log += "error: " + undefined(symbol, skipper) + '\n';
  throw CompileError(job.main.name() + " does not link:", log);
}

std::string remedy(const Unit& unit, std::string_view log) {
  const std::vector<LogEntry> errors = errors_in(log);
  for (const LogEntry& error : errors) {
    if (is_about(error.diagnostic.text, Topic::unresolved_symbol))
      return undefined(subject_of(error.diagnostic.text), unit.skipper());
  }
  if (const Target target(unit.target());
      is_about(log, Topic::needs_other_target) && !target.suffix && target.number >= 90) {
    return fmt::format(
        "an instruction needs another target, perhaps {}a: the suffix \"a\" opens "
        "the features of that one architecture",
        unit.target());
  }
  // After an error in the source, the names fail too.
  if (contains(errors.empty() ? log : errors.front().lines, "__nv_name_map")) {
    return fmt::format(
        "each of these must name one kernel, with its parameters if it is overloaded: {}",
        join(unit.job().instances(), "; "));
  }
  if (errors.empty()) return {};
  const Diagnostic* first = &errors.front().diagnostic;
  if (is_about(first->text, Topic::needs_cxx20))
    return "NVRTC has this only in C++20, where other lines of the file could mean something else. "
           "Give both the kernel and the host -std=c++20";
  if (unit.skips_host_code()) {
    return is_about(first->text, Topic::missing_file) ? "add that header's folder to include_paths "
                                                        "(-I). If only host code needs it, put the "
                                                        "#include under #ifndef __CUDACC_RTC__"
                                                      : "";
  }
  const std::string_view option = "set skip_host_code (--skip-host-code) to leave that out";
  const bool in_library = unit.origin_of(first->file) != Origin::user;
  if (in_library && unit.has_read("/cub/cub.cuh")) {
    return fmt::format(
        "this release of <cub/cub.cuh> needs a host compiler: include the <cub/block/...> or "
        "<cub/warp/...> header that you use. If it is for host code, {}",
        option);
  }
  if (in_library &&
      (contains(first->file, "/thrust/") || unit.has_read("/thrust/execution_policy.h"))) {
    return fmt::format(
        "this part of Thrust needs a host compiler: use <algorithm> or CUB in a kernel. If it is "
        "for host code, {}",
        option);
  }
  if (is_about(first->text, Topic::dynamic_initialiser) && !in_library)
    return fmt::format(
        "if this is a host variable or a table of constants, make it constexpr, or {}", option);
  if (unit.is_host_code(*first)) return fmt::format("this looks like host code: {}", option);
  const bool is_in_header = unit.is_library(first->file) && places_of(errors.front()).size() == 1;
  return is_in_header ? fmt::format("if this header is for host code, {}", option) : "";
}

/// A pragma or attribute that nvcc passes on to g++ without a word, and that means nothing here.
bool is_for_host_compiler(const LogEntry& entry) {
  constexpr std::string_view pragmas_that_count =
      "error pop_macro poison push_macro redefine_extname scalar_storage_order";
  constexpr std::string_view idle_attributes =
      "abi_tag access alloc_align artificial assume_aligned cold error externally_visible flatten "
      "hot leaf no_instrument_function no_sanitize no_sanitize_address noclone noipa optimize "
      "returns_nonnull target visibility warning";
  const std::string& text = entry.diagnostic.text;
  if (is_about(text, Topic::unknown_attribute))
    return is_among(replace_all(subject_of(text), "__", ""), idle_attributes);
  return is_about(text, Topic::unknown_pragma) &&
         std::ranges::none_of(tokenise(shown_line(entry), false), [&](const Token& word) {
           return is_among(word.text, pragmas_that_count);
         });
}

}  // namespace

bool is_for_plain_nvrtc(const Unit& unit, std::string_view log) {
  const std::vector<LogEntry> errors = errors_in(log);
  if (!unit.job().settings.has(&CompileOptions::nvcc_defaults) || unit.skips_host_code() ||
      unit.job().shares() || errors.empty() || errors.front().diagnostic.file.empty() ||
      errors.front().lines.starts_with("ptxas"))
    return false;
  Job job = unit.job();
  job.settings.switches.emplace_back(SwitchName(&CompileOptions::nvcc_defaults).word);
  try {
    Unit plain(unit.nvrtc(), job);
    return run_pass(plain, {.flags = {"--fdevice-syntax-only"}}).output.ok;
  } catch (const CompileError&) {
    return false;
  }
}

CompileError explain_failure(const Unit& unit, const std::string& log, bool for_plain_nvrtc) {
  std::string hint = remedy(unit, log);
  if (for_plain_nvrtc) {
    hint = fmt::format(
        "it compiles as plain NVRTC reads it. If it was written for that, {}. That takes other "
        "branches of its #if lines, so if it was written for nvcc, mend the error{}{}",
        plain_nvrtc_option, hint.empty() ? "" : "; ", hint);
  }
  return CompileError(fmt::format("{} does not compile for {}:{}{}", unit.job().main.name(),
                                  unit.target(), hint.empty() ? "" : " ", hint),
                      without_noise(unit, log, {}));
}

CompileError explain_link_failure(const Job& job, std::string_view log) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(log, '\'')) parts.push_back(readable_symbol(part));
  return CompileError(job.main.name() + " does not link:", join(parts, "'"));
}

std::string without_noise(const Unit& unit, std::string_view log, const Artifact& artifact) {
  const std::vector<LogEntry> entries = parse_log(log);
  if (entries.empty()) return std::string(log);
  std::string kept;
  for (const LogEntry& entry : entries) {
    const std::string text = replace_all(entry.diagnostic.text, "<unnamed>::", "");
    // No code here ever launches a kernel, which NVRTC notices of those with internal linkage.
    const std::string_view subject = subject_of(text);
    const bool idle_kernel =
        is_about(text, Topic::unused_function) &&
        std::ranges::any_of(artifact.kernels, [&](const KernelRecord& kernel) {
          return subject == kernel.name || subject.starts_with(kernel.name + '(');
        });
    // libcu++ and files written for NVRTC define the standard macros in their own words.
    const bool stand_in = entry.diagnostic.file.starts_with(header_folder) ||
                          (is_about(text, Topic::macro_redefined) && contains(text, header_folder));
    const bool in_library = unit.is_library(entry.diagnostic.file);
    const bool is_idle = idle_kernel || stand_in || in_library || is_for_host_compiler(entry);
    if (entry.diagnostic.severity == Severity::error || !is_idle)
      kept.append(entry.lines).append("\n");
  }
  return kept;
}

void list_symbols(const Ptx& ptx, Artifact& artifact) {
  static constexpr auto supplied = std::to_array<std::string_view>(
      {"vprintf", "malloc", "free", "__assertfail", "__cuda_syscall", "cudaCGS", "cudaGraph",
       "_ZN4__ck6__show"});
  std::vector<std::size_t> entries;
  for (std::size_t i = 0; i < ptx.items().size(); ++i) {
    const PtxItem& item = ptx.items()[i];
    if (item.visible) artifact.defined.emplace(item.name, !item.weak);
    if (item.visible || item.kind == PtxItem::Kind::entry) entries.push_back(i);
  }
  for (const std::size_t i : ptx.reachable(entries)) {
    const PtxItem& item = ptx.items()[i];
    if (item.external &&
        std::ranges::none_of(supplied, [&](auto name) { return item.name.starts_with(name); })) {
      artifact.undefined.emplace_back(item.name);
    }
  }
}

void refuse_undefined(const Unit& unit, const Artifact& artifact) {
  if (!artifact.undefined.empty()) does_not_link(unit.job(), artifact.undefined, unit.skipper());
}

void refuse_duplicates(const Job& job, const LinkTask& task) {
  std::map<std::string, std::string> owners;
  for (const auto& object : task.objects) {
    for (const auto& [symbol, exclusive] : object.artifact.defined) {
      if (!exclusive || owners.emplace(symbol, object.file).second) continue;
      throw CompileError(job.main.name() + " does not link:",
                         fmt::format("error: {} is defined in both {} and {}",
                                     readable_symbol(symbol), owners[symbol], object.file));
    }
  }
}

void refuse_undefined(const Job& job, const LinkTask& task) {
  std::set<std::string> missing;
  for (const auto& object : task.objects)
    missing.insert(object.artifact.undefined.begin(), object.artifact.undefined.end());
  for (const auto& object : task.objects) {
    for (const auto& defined : object.artifact.defined) missing.erase(defined.first);
  }
  for (const std::string& symbol : missing) {
    for (const auto& object : task.objects) {
      for (const auto& defined : object.artifact.defined) {
        if (canonical_symbol(defined.first) != canonical_symbol(symbol)) continue;
        throw CompileError(
            job.main.name() + " does not link:",
            fmt::format(
                "error: {} is not defined. In {}, a symbol differs from it in long and long long. "
                "Declare both alike or, if the files were written for plain NVRTC, {}",
                readable_symbol(symbol), object.file, plain_nvrtc_option));
      }
    }
  }
  if (!missing.empty()) does_not_link(job, {missing.begin(), missing.end()});
}

void refuse_host_variables(const Job& job, const Artifact& artifact,
                           const std::set<std::string>& host_variables) {
  std::string log;
  for (const VariableRecord& variable : artifact.variables) {
    if (!host_variables.contains(variable.symbol) || !variable.used) continue;
    log += fmt::format(
        "error: device code uses {}, which is a host variable. Mark it __device__ or "
        "__constant__, make it const, or pass it as an argument\n",
        variable.name);
  }
  if (!log.empty()) throw CompileError(job.main.name() + " does not compile:", log);
}

}  // namespace cukiln::detail
