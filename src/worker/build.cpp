#include "worker/build.hpp"

#include "image/image.hpp"
#include "image/own_addresses.hpp"
#include "image/statements.hpp"
#include "model/diagnostics.hpp"
#include "model/type_name.hpp"
#include "support/elf.hpp"
#include "support/text.hpp"
#include "worker/link/link.hpp"
#include "worker/link/linker.hpp"
#include "worker/link/register_limit.hpp"
#include "worker/link/sharing.hpp"
#include "worker/link/strip.hpp"
#include "worker/reflect/callee.hpp"
#include "worker/reflect/signatures.hpp"
#include "worker/reflect/toolkit_variables.hpp"
#include "worker/unit/explain.hpp"
#include "worker/unit/path_dependence.hpp"
#include "worker/unit/probes.hpp"
#include "worker/unit/unit.hpp"
#include "worker/unit/werror.hpp"
#include "worker/variant/variant.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// For an object that is assembled again when it is linked.
std::string without_ptxas(std::string_view log) {
  std::string kept;
  for (const LogEntry& entry : parse_log(log)) {
    if (!entry.lines.starts_with("ptxas")) kept.append(entry.lines).append("\n");
  }
  return kept;
}

void evaluate(Unit& unit, ObservedArtifact& observed) {
  std::string probe;
  const auto choose = [&](std::size_t) {
    return std::vector{probe = probe_constant(unit.spelled(std::string(unit.job().expression())))};
  };
  PassResult result =
      run_pass(unit, {.flags = {"--fdevice-syntax-only"}, .slots = 1, .probes = choose});
  if (!result.output.ok) throw explain_failure(unit, result.output.log);
  observed.artifact = {.arch = unit.target(), .constant = read_constant(result.answers[probe])};
  observed.path_dependent = is_path_dependent(unit, result.output);
}

/// Makes `artifact`, the plain build of `ptx`, use its module's variables. Gives the PTX that it
/// then has, or nothing if it can stay as it is.
std::optional<std::string> make_late_instance(const Unit& unit, const Ptx& ptx,
                                              Artifact& artifact) {
  const Job& job = unit.job();
  std::string text =
      share_with_module(ptx, std::get<CompileTask>(job.task).large_variables, artifact);
  const auto is_large = [](const VariableRecord& one) { return one.size >= large_variable; };
  if (artifact.shared.empty() &&
      (ptx.has_debug_info() || std::ranges::none_of(artifact.variables, is_large)))
    return std::nullopt;
  const Assembler assembler(unit.nvrtc(), unit.target(), job.settings.flags);
  const LinkTask alone{{{job.main.name() + ".ptx", {.arch = artifact.arch, .image = text}, true}}};
  artifact.image = !assembler.makes_machine_code() ? text
                   : ptx.has_debug_info()          ? run_linker(job, alone, artifact.arch).image
                                                   : assembler.assemble(text);
  return text;
}

bool is_worth_unloading(const Artifact& artifact) {
  constexpr std::uint64_t least = 1 << 20;
  std::uint64_t bytes = 0;
  for (const VariableRecord& variable : artifact.variables) bytes += variable.size;
  return bytes >= least;
}

void build(Unit& unit, ObservedArtifact& observed) {
  const Job& job = unit.job();
  Signatures signatures(unit);
  PassResult first = run_pass(unit, signatures.first_pass());
  NvrtcOutput& output = first.output;
  // A result with no kernel, so that it is cached: a launch's arguments may tell the rest.
  if (!output.ok && job.shares() && is_partly_named(output.log)) {
    observed = {.artifact = {.arch = unit.target()}};
    return;
  }
  if (!output.ok) throw explain_failure(unit, output.log, is_for_plain_nvrtc(unit, output.log));

  const Ptx ptx(output.ptx);
  Artifact artifact = outline_ptx(ptx);
  list_symbols(ptx, artifact);
  if (!job.settings.relocatable) {
    refuse_undefined(unit, artifact);
    artifact.defined.clear();
  }
  drop_toolkit_variables(unit, artifact);
  signatures.describe(first, artifact);
  refuse_host_variables(job, artifact, signatures.host_variables());

  artifact.arch = unit.target();
  artifact.log = without_noise(unit, output.log, artifact);
  refuse_warnings(job, artifact.log);
  // Only link-time optimisation can give linked PTX. Its objects say nothing of themselves, hence
  // the ordinary compile first.
  if (job.settings.has(&CompileOptions::lto) ||
      (job.settings.relocatable && output.cubin.empty())) {
    NvrtcOutput object = run_pass(unit, {.flags = {"--dlink-time-opt"}}).output;
    if (!object.ok) throw explain_failure(unit, object.log);
    output.lto_ir = std::move(object.lto_ir);
    artifact.log = without_ptxas(artifact.log);
  }
  artifact.log.insert(0, output.flag_warnings + first.differences);
  observed.path_dependent = is_path_dependent(unit, output);
  artifact.image = !output.lto_ir.empty()  ? output.lto_ir
                   : !output.cubin.empty() ? output.cubin
                                           : output.ptx;
  std::optional<std::string> edited;
  if (!job.settings.relocatable) {
    if (job.shares()) edited = make_late_instance(unit, ptx, artifact);
    if (!edited) strip_unused_variables(ptx, artifact);
    if (output.cubin.empty())
      artifact.image = with_register_limit(std::move(artifact.image), job.settings);
    artifact.can_be_unloaded = is_worth_unloading(artifact) && !reveals_own_addresses(ptx);
  }
  if (is_elf(artifact.image) && !ptx.has_debug_info())
    artifact.assembly = {{bare_ptx(edited ? *edited : output.ptx)}};
  observed.artifact = std::move(artifact);
}

}  // namespace

void Builder::compile(const Job& job, std::optional<Unit>& unit, WorkerReply& reply) {
  if (!nvrtc_) nvrtc_.emplace(job.toolchain);
  if (const auto* task = std::get_if<VariantTask>(&job.task)) {
    reply.observed.artifact = take_step(*nvrtc_, job.settings, *task);
    return;
  }
  unit.emplace(*nvrtc_, job, &memo_);
  if (std::holds_alternative<EvaluateTask>(job.task) && !unit->caller())
    return evaluate(*unit, reply.observed);
  reply.precompiled = precompiler_.prepare(*nvrtc_, *unit);
  if (unit->caller()) return find_callee(*unit, reply.observed);
  build(*unit, reply.observed);
  precompiler_.note_success(*unit);
}

void Builder::warm_up() {
  if (nvrtc_) precompiler_.warm_up(*nvrtc_);
}

WorkerReply Builder::run(const Job& job, bool has_followers) {
  precompiler_.begin(has_followers);
  WorkerReply reply;
  std::optional<Unit> unit;
  try {
    if (const auto* task = std::get_if<LinkTask>(&job.task)) {
      reply.observed.artifact = link(job, *task);
    } else {
      compile(job, unit, reply);
    }
  } catch (const CompileError& error) {
    const std::string_view whole = error.what();
    reply = {Status::compile_error,
             std::string(trim(whole.substr(0, whole.size() - trim(error.log()).size())))};
    reply.observed.artifact.log = error.log();
  } catch (const ArgumentError& error) {
    reply = {Status::argument_error, error.what()};
  } catch (const Error& error) {
    reply = {Status::setup_error, error.what()};
  }
  reply.warm = reply.precompiled || precompiler_.wants_warming();
  reply.steps = memo_.take_news();
  if (unit) reply.observed.inputs = unit->inputs();
  const auto* task = std::get_if<CompileTask>(&job.task);
  if (unit && unit->edited() && task && task->wants_texts)
    reply.texts = unit->edited()->users_texts();
  return reply;
}

}  // namespace cukiln::detail
