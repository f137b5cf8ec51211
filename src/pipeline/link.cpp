// A recipe of several files: each source is compiled and cached alone, and so is the link of their
// objects with the ready-made files.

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

}  // namespace

Product Pipeline::link(const Recipe& recipe, Job job) {
  // Optimisation would hide that a fatbin defines a symbol too, and only a link can tell.
  const auto is_fatbin = [](const SourcePath& file) { return file.name().ends_with(".fatbin"); };
  if (job.settings.has(&CompileOptions::lto) && std::ranges::any_of(recipe.link, is_fatbin)) {
    Job plain = job;
    std::erase(plain.settings.switches, SwitchName(&CompileOptions::lto).word);
    link(recipe, std::move(plain));
  }
  const std::vector<Job> jobs = object_jobs(recipe, job);
  std::vector<std::future<Product>> pending;
  pending.reserve(jobs.size());
  const auto is_given = [&](const Job& one) {
    return &one != jobs.data() && is_ready_made(one.main.name());
  };
  for (const Job& one : jobs) {
    pending.push_back(in_background(
        [&] { return is_given(one) ? ready_made_object(one) : compile(one, recipe.rebuild); }));
  }

  auto& objects = job.task.emplace<LinkTask>().objects;
  std::vector<Product::Part> parts;
  std::vector<Hash> ids;
  std::vector<std::string> reasons;
  std::string warnings;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Product object = pending[i].get();
    const std::string name = std::filesystem::path(jobs[i].main.name()).filename();
    if (const std::string& reason = object.reason; !reason.empty())
      reasons.push_back(reason.starts_with(name) ? reason : fmt::format("{}: {}", name, reason));
    objects.push_back({name, *object.result.artifact, is_given(jobs[i])});
    warnings += std::exchange(objects.back().artifact.log, "");
    ids.push_back(object.result.id);
    parts.push_back(std::move(object.parts.front()));
  }

  const CacheKey key{"link:" + job.main.path(),
                     {{hash_of(ids, job.settings, job.toolchain.identity, worker_identity()),
                       "the linked files changed"}},
                     {""}};
  Product linked = producer_.produce(job, key, recipe.rebuild);
  if (!reasons.empty()) linked.reason = join(reasons, "; ");
  linked.parts = std::move(parts);
  linked.add_to_log(warnings);
  return linked;
}

}  // namespace cukiln::detail
