#include "worker/link/link.hpp"

#include "image/image.hpp"
#include "support/elf.hpp"
#include "worker/link/linker.hpp"
#include "worker/link/ready_made.hpp"
#include "worker/link/register_limit.hpp"
#include "worker/unit/explain.hpp"
#include "worker/unit/werror.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// With all that can be told of its ready-made objects. Throws CompileError.
LinkTask described(LinkTask task, const std::string& arch) {
  for (LinkTask::Object& object : task.objects) {
    if (!object.ready_made) continue;
    describe_ready_made(object);
    if (arch.starts_with("compute_") && !is_intermediate(object)) {
      throw CompileError(fmt::format("{} cannot be linked into PTX for {}: name an sm_ target",
                                     object.file, arch));
    }
  }
  // A fatbin may define anything, so what is missing shows only after the link.
  if (std::ranges::count(task.objects, LinkInput::fatbin, input_kind) != 0) {
    for (LinkTask::Object& object : task.objects) object.artifact.undefined.clear();
  }
  return task;
}

/// Gives each record that survived the link as its object knows it, which is more than the image
/// tells.
void describe_survivors(const LinkTask& task, auto member, Artifact& linked) {
  for (auto& survivor : linked.*member) {
    for (const LinkTask::Object& object : task.objects) {
      const auto& records = object.artifact.*member;
      const auto found = std::ranges::find_if(
          records, [&](const auto& record) { return record.symbol == survivor.symbol; });
      if (found == records.end()) continue;
      survivor = *found;
      break;
    }
  }
}

/// The toolkit's variables were left out of the compiled objects, and stay out.
void drop_unlisted_variables(const LinkTask& task, Artifact& linked) {
  const bool all_listed = std::ranges::all_of(task.objects, [](const LinkTask::Object& object) {
    return !object.ready_made || input_kind(object) == LinkInput::ptx;
  });
  std::erase_if(linked.variables, [&](const VariableRecord& variable) {
    bool compiled = false;
    for (const LinkTask::Object& object : task.objects) {
      const Artifact& artifact = object.artifact;
      if (std::ranges::count(artifact.variables, variable.symbol, &VariableRecord::symbol) != 0)
        return false;
      compiled = compiled || (!object.ready_made && artifact.defined.contains(variable.symbol));
    }
    return all_listed || compiled;
  });
}

/// Optimising across files renames or drops all but one of the private variables that share a
/// symbol. They stay listed, since nobody can tell which one is left.
void list_namesakes(const LinkTask& task, Artifact& linked) {
  std::map<std::string_view, std::ptrdiff_t> counts;
  for (const LinkTask::Object& object : task.objects) {
    for (const VariableRecord& variable : object.artifact.variables) {
      if (object.artifact.defined.contains(variable.symbol)) continue;
      const auto listed =
          std::ranges::count(linked.variables, variable.symbol, &VariableRecord::symbol);
      if (++counts[variable.symbol] > listed && listed != 0) linked.variables.push_back(variable);
    }
  }
}

/// Only the linker knows which functions nothing can call, and those may use what is not defined.
LinkerOutput run_linker_or_explain(const Job& job, const LinkTask& task, const std::string& arch) {
  try {
    return run_linker(job, task, arch);
  } catch (const CompileError&) {
    refuse_undefined(job, task);
    throw;
  }
}

}  // namespace

Artifact link(const Job& job, const LinkTask& given) {
  const Artifact& main = given.objects.front().artifact;
  const LinkTask task = described(given, main.arch);
  refuse_duplicates(job, task);
  LinkerOutput output = run_linker_or_explain(job, task, main.arch);
  refuse_warnings(job, output.log);

  Artifact linked = main;
  Artifact outline;
  if (is_elf(output.image)) {
    outline = outline_cubin(output.image);
    linked.image = std::move(output.image);
  } else {
    const Ptx ptx(output.image);
    outline = outline_ptx(ptx);
    list_symbols(ptx, outline);
    // For PTX the linker leaves that to the driver.
    if (!outline.undefined.empty()) refuse_undefined(job, task);
    refuse_undefined(job, LinkTask{{{"", outline}}});
    linked.image = with_register_limit(output.image, job.settings);
  }
  linked.log = std::move(output.log);
  linked.kernels = std::move(outline.kernels);
  linked.variables = std::move(outline.variables);
  linked.defined.clear();
  linked.undefined.clear();

  std::ranges::for_each(linked.kernels, add_mangled_types);
  describe_survivors(task, &Artifact::kernels, linked);
  describe_survivors(task, &Artifact::variables, linked);
  drop_unlisted_variables(task, linked);
  list_namesakes(task, linked);
  linked.shapes = {};
  linked.assembly.clear();
  std::set<Habit> habits;
  for (const LinkTask::Object& object : task.objects) {
    linked.shapes.merge(object.artifact.shapes);
    linked.definitions.insert(object.artifact.definitions.begin(),
                              object.artifact.definitions.end());
    linked.instances.insert(object.artifact.instances.begin(), object.artifact.instances.end());
    for (const std::string& name : object.artifact.templates) {
      if (std::ranges::count(linked.templates, name) == 0) linked.templates.push_back(name);
    }
    for (const Assembly& part : object.artifact.assembly)
      linked.assembly.push_back({part.ptx, object.artifact.image});
    for (const KernelRecord& kernel : object.artifact.kernels)
      habits.insert(kernel.habits.begin(), kernel.habits.end());
  }
  // Calls are not followed from file to file, so any kernel may do what another does.
  habits.erase(Habit::stores_only_through_parameters);
  for (KernelRecord& kernel : linked.kernels) {
    if (!kernel.has(Habit::stores_only_through_parameters))
      kernel.habits.assign(habits.begin(), habits.end());
    kernel.variables.clear();
    for (const VariableRecord& variable : linked.variables)
      kernel.variables.push_back(variable.symbol);
  }
  return linked;
}

}  // namespace cukiln::detail
