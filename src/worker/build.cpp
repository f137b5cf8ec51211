#include "worker/build.hpp"

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "base/type_name.hpp"
#include "compile/image.hpp"
#include "worker/explain.hpp"
#include "worker/link.hpp"
#include "worker/probes.hpp"
#include "worker/signatures.hpp"
#include "worker/strip.hpp"
#include "worker/unit.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

bool any_holds(const std::vector<std::string_view>& texts, std::string_view part) {
  return std::ranges::any_of(texts, [&](std::string_view text) { return contains(text, part); });
}

/// Whether the result would differ if its folders were elsewhere: the image holds one of their
/// paths (line information, `__FILE__`), or a source reaches into one by its absolute path.
bool is_pinned(const Unit& unit, const Compilation& compilation) {
  if (contains(compilation.ptx, "\t.file\t")) return true;
  std::vector<std::string_view> texts = unit.user_texts();
  const auto& flags = unit.job().settings.flags;
  texts.insert(texts.end(), flags.begin(), flags.end());
  // A constant expression can fold the path into a number. Installed libraries only print it.
  std::vector<std::string_view> own = unit.user_texts(Unit::Libraries::left_out);
  own.insert(own.end(), flags.begin(), flags.end());
  if (any_holds(own, "__FILE__") || any_holds(own, "__builtin_FILE")) return true;
  texts.insert(texts.end(), {compilation.ptx, compilation.cubin});

  return std::ranges::any_of(unit.job().roots(), [&](const std::string& root) {
    const std::string path = root.empty() ? "/" : root;
    const std::vector<unsigned char> codes(path.begin(), path.end());  // as PTX writes a string
    return any_holds(texts, path) || contains(compilation.ptx, join(codes, ", "));
  });
}

/// Tables such as cuRAND's are in no namespace, so they are told by where their name is written.
void drop_toolkit_variables(const Unit& unit, Artifact& artifact) {
  const std::vector<std::string_view> texts = unit.user_texts();
  std::erase_if(artifact.variables, [&](const VariableRecord& variable) {
    const std::string_view word =
        split(std::string_view(variable.name).substr(0, variable.name.find('<')), ':').back();
    if (any_holds(texts, word) || !unit.toolkit_mentions(word)) return false;
    for (KernelRecord& kernel : artifact.kernels) std::erase(kernel.variables, variable.symbol);
    return true;
  });
}

/// What a precompiled header holds is not parsed again, so its warnings would be lost.
bool can_precompile(const Job& job, std::string_view log) {
  const std::string_view prefix = Precompiled::prefix_of(job.source);
  const auto lines = 1 + std::ranges::count(prefix, '\n');
  return !prefix.empty() && !job.settings.skip_host_code &&
         std::ranges::all_of(parse_diagnostics(log), [&](const Diagnostic& said) {
           return said.file.empty() || (job.path.ends_with(said.file) && said.line > lines);
         });
}

void evaluate(Unit& unit, Outcome& outcome) {
  const std::string probe = probe_constant(unit.job().settings.constant);
  Unit::Result result =
      unit.compile({.flags = {"--fdevice-syntax-only"}, .slots = 1, .probes = [&] {
                      return std::vector{probe};
                    }});
  if (!result.compilation.ok) throw explain_failure(unit, result.compilation.log);
  outcome.artifact = {.arch = unit.target(), .constant = read_constant(result.answers[probe])};
  outcome.pinned = is_pinned(unit, result.compilation) || contains(probe, "FILE");
}

void build(Unit& unit, Outcome& outcome) {
  const Job& job = unit.job();
  Signatures signatures(unit);
  Unit::Result first = unit.compile(signatures.first_request());
  Compilation& compilation = first.compilation;
  if (!compilation.ok) throw explain_failure(unit, compilation.log);

  const Ptx ptx(compilation.ptx);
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
  artifact.log = without_noise(unit, compilation.log, artifact);
  if (job.settings.warnings_are_errors &&
      std::ranges::count(parse_diagnostics(artifact.log), Severity::warning,
                         &Diagnostic::severity) != 0) {
    throw CompileError(job.path + " has warnings, which -Werror refuses:", artifact.log);
  }
  // Only link-time optimisation can give linked PTX. Its objects say nothing of themselves, hence
  // the ordinary compile first.
  if (job.settings.lto || (job.settings.relocatable && compilation.cubin.empty())) {
    Compilation object = unit.compile({.flags = {"--dlink-time-opt"}}).compilation;
    if (!object.ok) throw explain_failure(unit, object.log);
    compilation.lto_ir = std::move(object.lto_ir);
  }
  outcome.pinned = is_pinned(unit, compilation);
  artifact.image = !compilation.lto_ir.empty()  ? compilation.lto_ir
                   : !compilation.cubin.empty() ? compilation.cubin
                                                : compilation.ptx;
  if (!job.settings.relocatable) strip_unused_variables(ptx, artifact);
  outcome.artifact = std::move(artifact);
}

}  // namespace

void Builder::compile(const Job& job, std::optional<Unit>& unit, Reply& reply) {
  if (!nvrtc_) nvrtc_.emplace(job.toolchain);
  unit.emplace(*nvrtc_, job);
  if (!job.settings.constant.empty()) return evaluate(*unit, reply.outcome);
  reply.precompiled = precompiled_ && precompiled_->serves(job);
  if (reply.precompiled) unit->use_precompiled(precompiled_->flag(), precompiled_->files());
  const auto start = std::chrono::steady_clock::now();
  build(*unit, reply.outcome);

  const bool slow = std::chrono::steady_clock::now() - start > std::chrono::milliseconds(300);
  if (slow && !reply.precompiled && nvrtc_->has_precompiled_headers() &&
      unit->has_usual_prelude() && can_precompile(job, reply.outcome.artifact.log)) {
    to_warm_ = job;
  }
}

void Builder::warm_up() {
  precompiled_.reset();
  if (to_warm_ && nvrtc_)
    precompiled_ = Precompiled::make(*nvrtc_, *std::exchange(to_warm_, std::nullopt));
}

Reply Builder::run(const Job& job) {
  to_warm_.reset();
  Reply reply;
  std::optional<Unit> unit;
  try {
    if (job.objects.empty()) {
      compile(job, unit, reply);
    } else {
      reply.outcome.artifact = link(job);
    }
  } catch (const CompileError& error) {
    const std::string_view whole = error.what();
    reply = {Status::compile_error,
             std::string(trim(whole.substr(0, whole.size() - trim(error.log()).size())))};
    reply.outcome.artifact.log = error.log();
  } catch (const ArgumentError& error) {
    reply = {Status::argument_error, error.what()};
  } catch (const Error& error) {
    reply = {Status::setup_error, error.what()};
  }
  reply.warm = to_warm_ || (precompiled_ && precompiled_->path() == job.path);
  if (unit) reply.outcome.inputs = unit->inputs();
  if (unit && unit->skipper() && job.wants_texts) reply.texts = unit->skipper()->texts();
  return reply;
}

}  // namespace cukiln::detail
