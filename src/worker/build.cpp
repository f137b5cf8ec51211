#include "worker/build.hpp"

#include "base/text.hpp"
#include "base/type_name.hpp"
#include "compile/image.hpp"
#include "worker/explain.hpp"
#include "worker/signatures.hpp"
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
  if (!compilation.lto_ir.empty() || contains(compilation.ptx, "\t.file\t")) return true;
  std::vector<std::string_view> texts = unit.user_texts();
  texts.insert(texts.end(), {compilation.ptx, compilation.cubin});
  texts.insert(texts.end(), unit.job().settings.flags.begin(), unit.job().settings.flags.end());
  return std::ranges::any_of(unit.job().roots(), [&](const std::string& root) {
    const std::string path = root + '/';
    const std::vector<unsigned char> codes(path.begin(), path.end());  // as PTX writes a string
    return any_holds(texts, path) || contains(compilation.ptx, join(codes, ", "));
  });
}

/// Tables such as cuRAND's are in no namespace, so they are told by where their name is written.
void drop_toolkit_variables(const Unit& unit, Artifact& artifact) {
  const std::vector<std::string_view> texts = unit.user_texts();
  std::erase_if(artifact.variables, [&](const VariableRecord& variable) {
    const std::string_view word = split(variable.name, ':').back();
    if (any_holds(texts, word) || !unit.toolkit_mentions(word)) return false;
    for (KernelRecord& kernel : artifact.kernels) std::erase(kernel.variables, variable.symbol);
    return true;
  });
}

void build(Unit& unit, Outcome& outcome) {
  Signatures signatures(unit);
  Unit::Result first = unit.compile(signatures.first_request());
  Compilation& compilation = first.compilation;
  if (!compilation.ok) throw explain_failure(unit, compilation.log);

  const Ptx ptx(compilation.ptx);
  refuse_undefined(unit, ptx);
  Artifact artifact = outline_ptx(ptx);
  drop_toolkit_variables(unit, artifact);
  signatures.describe(first, artifact);

  outcome.pinned = is_pinned(unit, compilation);
  artifact.arch = unit.target();
  artifact.log = without_idle_kernels(compilation.log, artifact);
  artifact.image = std::move(compilation.cubin.empty() ? compilation.ptx : compilation.cubin);
  outcome.artifact = std::move(artifact);
}

}  // namespace

Reply Builder::run(const Job& job) {
  Reply reply;
  std::optional<Unit> unit;
  try {
    if (!nvrtc_) nvrtc_.emplace(job.toolchain);
    build(unit.emplace(*nvrtc_, job), reply.outcome);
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
  if (unit) reply.outcome.inputs = unit->inputs();
  return reply;
}

}  // namespace cukiln::detail
