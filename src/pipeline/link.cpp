// A recipe of several files: each source is compiled and cached alone, and so is the link of their
// objects with the ready-made files.

#include "model/call.hpp"
#include "pipeline/pipeline.hpp"
#include "support/archive.hpp"
#include "support/limits.hpp"

#include <future>

namespace cukiln::detail {
namespace {

/// The main file's first.
std::vector<Job> object_jobs(const Recipe& recipe, const Job& main) {
  std::vector<Job> jobs{main};
  for (const SourcePath& file : recipe.link) {
    Job& job = jobs.emplace_back(main);
    job.task = CompileTask{};
    job.main = file;
    if (file.is_in_memory()) job.source = job.memory_files[file.name()];
    if (!recipe.shares_memory_files) job.memory_files.clear();
  }
  return jobs;
}

/// With the file's bytes for an image. The worker reads them, on a miss only.
Product ready_made_object(const Job& job) {
  const std::string path = job.main.is_in_memory() ? "" : job.main.path();
  Artifact artifact{.image = path.empty() ? job.source : read_main_file(path, max_blob_bytes)};
  const Hash source = hash_bytes(artifact.image);
  const TrackedArtifact result{std::make_shared<const Artifact>(std::move(artifact)), source};
  return {result, "", {{path, source, result}}};
}

bool has_template(const Product& object, const std::string& instance) {
  const std::string name = canonical_name(template_name(instance));
  return std::ranges::any_of(object.result.artifact->templates, [&](const std::string& known) {
    return known == name || known.ends_with("::" + name);
  });
}

CacheKey link_key(const Job& job, const Hash& objects) {
  return {"link:" + job.main.path(),
          {{hash_of(objects, job.settings, job.toolchain.identity, worker_identity()),
            "the linked files changed"}},
          {""}};
}

}  // namespace

std::vector<Product> Pipeline::compile_objects(std::vector<Job> jobs, Rebuild rebuild) {
  const auto make = [&](const Job& one) {
    const bool is_given = &one != jobs.data() && is_ready_made(one.main.name());
    return is_given ? ready_made_object(one) : compile(one, rebuild);
  };
  std::vector<std::future<Product>> pending;
  pending.reserve(jobs.size());
  for (const Job& one : jobs) pending.push_back(in_background([&] { return make(one); }));
  std::vector<Product> objects(1);
  for (std::size_t i = 1; i < jobs.size(); ++i) objects.push_back(pending[i].get());
  auto& main = std::get<CompileTask>(jobs[0].task);
  const auto is_in_linked = [&](const std::string& instance) {
    return std::any_of(objects.begin() + 1, objects.end(),
                       [&](const Product& one) { return has_template(one, instance); });
  };
  try {
    objects[0] = pending[0].get();
    return objects;
  } catch (const CompileError&) {
    if (std::ranges::none_of(main.instances, is_in_linked)) throw;
  }
  // Each instance is made by the first file that has its template.
  const CompileTask asked = std::exchange(main, {});
  objects[0] = make(jobs[0]);
  for (const std::string& instance : asked.instances) {
    const auto home = std::ranges::find_if(
        objects, [&](const Product& one) { return has_template(one, instance); });
    auto& task = std::get<CompileTask>(
        jobs[home == objects.end() ? 0 : static_cast<std::size_t>(home - objects.begin())].task);
    task.instances.push_back(instance);
    task.shares = asked.shares;
  }
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (!jobs[i].instances().empty()) objects[i] = make(jobs[i]);
  }
  return objects;
}

Product Pipeline::link(const Recipe& recipe, LinkTask task) {
  Job job = job_of(recipe, toolchain(recipe));
  job.task = std::move(task);
  return producer_.produce(job, link_key(job, hash_of(job.task)), recipe.rebuild);
}

Product Pipeline::link(const Recipe& recipe, Job job) {
  // Optimisation would hide that a fatbin defines a symbol too, and only a link can tell.
  const auto is_fatbin = [](const SourcePath& file) { return file.name().ends_with(".fatbin"); };
  if (job.settings.has(&CompileOptions::lto) && std::ranges::any_of(recipe.link, is_fatbin)) {
    Job plain = job;
    std::erase(plain.settings.switches, SwitchName(&CompileOptions::lto).word);
    link(recipe, std::move(plain));
  }
  const std::vector<Job> jobs = object_jobs(recipe, job);
  std::vector<Product> made = compile_objects(jobs, recipe.rebuild);
  auto& objects = job.task.emplace<LinkTask>().objects;
  std::vector<Product::Part> parts;
  std::vector<Hash> ids;
  std::vector<std::string> reasons;
  std::string warnings;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Product& object = made[i];
    const std::string name = std::filesystem::path(jobs[i].main.name()).filename();
    if (const std::string& reason = object.reason; !reason.empty())
      reasons.push_back(reason.starts_with(name) ? reason : fmt::format("{}: {}", name, reason));
    objects.push_back({name, *object.result.artifact, i != 0 && is_ready_made(name)});
    warnings += std::exchange(objects.back().artifact.log, "");
    ids.push_back(object.result.id);
    parts.push_back(std::move(object.parts.front()));
  }

  Product linked = producer_.produce(job, link_key(job, hash_of(ids)), recipe.rebuild);
  if (!reasons.empty()) linked.reason = join(reasons, "; ");
  linked.parts = std::move(parts);
  linked.add_to_log(warnings);
  return linked;
}

}  // namespace cukiln::detail
