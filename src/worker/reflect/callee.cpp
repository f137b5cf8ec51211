#include "worker/reflect/callee.hpp"

#include "image/ptx.hpp"
#include "model/call.hpp"
#include "model/diagnostics.hpp"
#include "model/type_name.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/unit/explain.hpp"
#include "worker/unit/path_dependence.hpp"

namespace cukiln::detail {
namespace {

/// Without the lines that show the generated call.
std::string complaint_in(std::string_view log) {
  std::vector<std::string> kept;
  bool counts = false;
  for (const LogEntry& entry : parse_log(log)) {
    const Diagnostic& said = entry.diagnostic;
    if (said.severity != Severity::note) counts = said.severity == Severity::error && kept.empty();
    if (!counts) continue;
    kept.push_back(said.file.empty() || said.file.ends_with(call_file)
                       ? said.text
                       : fmt::format("{}({}): {}", said.file, said.line, said.text));
    for (const std::string_view line : split(entry.lines, '\n')) {
      if (trim(line).starts_with("function ") && !contains(kept.back(), trim(line)))
        kept.emplace_back(trim(line));
    }
  }
  return join(kept, "\n  ");
}

/// Without the lines that show generated code, and the carets under them.
std::string without_edits(std::string_view log) {
  std::string kept;
  bool was_ours = false;
  for (const std::string_view line : split(log, '\n')) {
    was_ours = contains(line, called_mark) || contains(line, "__ck_callee") ||
               (was_ours && trim(line) == "^");
    if (!was_ours) kept.append(line).append("\n");
  }
  return kept;
}

std::string_view body_of(const Ptx& ptx, std::string_view name) {
  const auto found = std::ranges::find_if(
      ptx.items(), [&](const PtxItem& item) { return item.name == name && !item.body.empty(); });
  return found == ptx.items().end() ? "" : found->body;
}

/// 0 unless the code has the mark.
std::size_t marked_parameters(std::string_view code) {
  const auto at = code.find(called_mark);
  return at == std::string_view::npos ? 0 : leading_number(code.substr(at + called_mark.size()));
}

/// Nothing unless each is a constant. Padding is in a register that nothing sets.
std::optional<std::vector<std::string>> defaults_in(std::string_view code, std::size_t given) {
  if (marked_parameters(code) <= given) return std::nullopt;
  std::vector<std::string> values(marked_parameters(code) - given);
  std::map<std::string_view, std::optional<std::uint64_t>> registers;
  const auto value_of = [&](std::string_view name) {
    return registers.try_emplace(name, 0).first->second;
  };
  for (std::string_view line : split(code, '\n')) {
    line = trim(line);
    if (line.starts_with(default_mark)) {
      const auto words = split(line.substr(default_mark.size()), ' ');
      const auto byte = value_of(words.at(2));
      const auto offset = value_of(words.at(1));
      if (!byte || !offset) return std::nullopt;
      std::string& value = values.at(leading_number(words[0]) - given);
      value.resize(std::max<std::size_t>(value.size(), *offset + 1));
      value[*offset] = static_cast<char>(*byte);
    } else if (const auto to = line.find(" \t%"); to != std::string_view::npos && line[0] != '.') {
      const auto operands = split_list(line.substr(to, line.find(';') - to));
      const bool is_known = line.starts_with("mov.") && is_digit(operands.back()[0]);
      registers[operands[0]] =
          is_known ? std::optional(leading_number(operands.back())) : std::nullopt;
    } else if (line.starts_with("ld.") || line.starts_with("call") || contains(line, "bra")) {
      return std::nullopt;
    }
  }
  return values;
}

std::string instance_name(const SymbolName& parsed, bool is_overloaded) {
  if (!parsed.name.ends_with('>')) return "";
  if (!is_overloaded || !parsed.params) return parsed.name;
  return fmt::format("{}({})", parsed.name,
                     replace_all(join(*parsed.params, ", "), " restrict", " __restrict__"));
}

}  // namespace

void find_callee(Unit& unit, ObservedArtifact& observed) {
  Caller& caller = *unit.caller();
  Callee& callee = observed.artifact.callee;
  observed.artifact.arch = unit.target();
  const Pass pass{.is_optimised = true};
  const NvrtcOutput output = run_pass(unit, pass).output;
  observed.path_dependent = is_path_dependent(unit, output);
  if (!output.ok) {
    const std::vector<LogEntry> errors = errors_in(output.log);
    if (errors.empty() || !errors.front().diagnostic.file.ends_with(call_file))
      throw explain_failure(unit, without_edits(output.log));
    callee.problem = complaint_in(output.log);
    return;
  }
  const Ptx ptx(output.ptx);
  const std::string_view entry = body_of(ptx, call_entry);
  const auto bare = [](const std::string& whole) {
    return std::string(trim(split(template_name(whole), ':').back()));
  };
  const std::string name = bare(unit.spelled(caller.callee()));
  const auto chosen = std::ranges::find_if(ptx.items(), [&](const PtxItem& item) {
    return item.kind == PtxItem::Kind::function &&
           contains(entry, fmt::format("\t{},", item.name)) &&
           bare(parse_symbol(std::string(item.name)).name) == name;
  });
  if (chosen == ptx.items().end()) {
    callee.problem = "that is no kernel";
    return;
  }
  const SymbolName parsed = parse_symbol(std::string(chosen->name));
  const std::size_t count =
      parsed.params ? parsed.params->size() : marked_parameters(body_of(ptx, chosen->name));
  const Outline& outline = unit.outline();
  callee.instance =
      instance_name(parsed, 1 != std::ranges::count_if(outline.all(), [&](const Declaration& one) {
                              return one.kind == Kind::function && one.body != none &&
                                     outline.text()[one.name()] == name;
                            }));
  if (count > caller.arguments()) {
    // nvcc works out a launch's arguments in its pass for the host.
    caller.show_defaults();
    Dialect for_host = unit.translator().dialect();
    for_host.is_host_pass = true;
    unit.use(for_host);
    unit.settle(false);
    const NvrtcOutput inlined = run_pass(unit, pass).output;
    auto defaults = inlined.ok
                        ? defaults_in(body_of(Ptx(inlined.ptx), call_entry), caller.arguments())
                        : std::nullopt;
    if (!defaults || defaults->size() + caller.arguments() != count) {
      callee.problem = "a default argument is no constant. Pass it";
      return;
    }
    callee.defaults = std::move(*defaults);
  }
  callee.symbol = chosen->name;
}

bool is_partly_named(std::string_view log) {
  const std::vector<LogEntry> errors = errors_in(log);
  return !errors.empty() && errors.front().diagnostic.file == "__nv_name_map" &&
         contains(errors.front().diagnostic.text, "cannot determine which instance");
}

}  // namespace cukiln::detail
