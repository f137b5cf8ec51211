#include "loader/pipeline.hpp"

#include "base/archive.hpp"
#include "base/log.hpp"
#include "compile/image.hpp"
#include "loader/packed.hpp"

#include <algorithm>
#include <future>

namespace cukiln::detail {
namespace {

constexpr std::chrono::milliseconds most_patience = std::chrono::minutes(2);

bool debug_from_environment() {
  const std::string value = environment("CUKILN_DEBUG");
  if (value == "1" || value == "true" || value == "on") return true;
  if (value.empty() || value == "0" || value == "false" || value == "off") return false;
  throw ArgumentError(fmt::format("CUKILN_DEBUG is \"{}\"; use 1 or 0", value));
}

std::string read_main_file(const std::string& path, std::size_t limit) {
  try {
    if (auto content = read_file(path, limit)) return std::move(content->bytes);
  } catch (const FileError& error) {
    throw CompileError(error.what());
  }
  throw NotFoundError(path + " no longer exists");
}

CacheRequest cache_request(const Job& job) {
  const std::string name = job.path.substr(job.path.rfind('/') + 1);
  // A Source's name may hold folders, and they are part of what it includes and calls itself.
  const std::string_view identity = job.path.starts_with(memory_folder) ? job.path : name;
  return {job.path,
          {{hash_of(identity, job.source), name + " changed"},
           {hash_of(job.memory_files), "the in-memory headers changed"},
           {hash_of(job.settings), "the options changed"},
           {hash_of(job.include_dirs.size()), "the include folders changed"},
           {hash_of(job.arch), "the target changed"},
           {job.toolchain.identity, "NVRTC changed"},
           {hash_bytes(worker_identity()), "cukiln changed"}},
          job.roots()};
}

}  // namespace

std::vector<std::string> Built::paths(bool read_only) const {
  std::vector<std::string> all;
  for (const Part& part : parts) {
    if (!part.path.empty()) all.push_back(part.path);
    std::ranges::move(part.entry.paths(read_only), std::back_inserter(all));
  }
  return all;
}

Hash Built::identity() const {
  std::string all = encode(entry.id);
  for (const Part& part : parts) all += encode(part.source, hash_bytes(part.entry.manifest));
  return hash_bytes(all);
}

bool is_current(const Built& built) {
  return std::ranges::all_of(built.parts, [](const Built::Part& part) {
    try {
      if (!part.path.empty() &&
          hash_bytes(read_main_file(part.path, max_blob_bytes)) != part.source)
        return false;
    } catch (const Error&) {
      return false;
    }
    return part.entry.holds();
  });
}

Pipeline::Pipeline(const LoaderOptions& options)
    : debug_(options.debug ? *options.debug : debug_from_environment()),
      lock_patience_(options.compile_time_limit.count() == 0
                         ? most_patience
                         : std::min(options.compile_time_limit, most_patience)),
      toolchain_(options.cuda_home),
      cache_(CacheSettings(options)),
      pool_(options) {}

Job Pipeline::complete(const Request& request) {
  Job job = request.job;

  job.toolchain = toolchain_.get();
  job.arch_of_device = job.arch.empty();
  if (job.arch_of_device) job.arch = request.device;
  return job;
}

std::shared_ptr<Pipeline::Flight> Pipeline::join_flight(const Hash& key) {
  const std::lock_guard lock(mutex_);
  std::erase_if(flights_, [](const auto& flight) { return flight.second.expired(); });
  auto flight = flights_[key].lock();
  if (!flight) flights_[key] = flight = std::make_shared<Flight>();
  return flight;
}

Built Pipeline::build(const Request& request) {
  if (request.bundled) {
    const bool anew =
        request.rebuild == Rebuild::always && !request.bundled->bundle->sources.empty();
    const auto artifact = anew ? nullptr : find_packed(request);
    if (!artifact) return build(from_packed_sources(request));
    log(LogLevel::debug, "{} for {} is from a bundle", request.file(), artifact->arch);
    return {{artifact, hash_of(*artifact), {}, {}}};
  }
  if (request.is_image()) {
    std::string bytes = read_main_file(request.job.path, max_blob_bytes);
    const Hash source = hash_bytes(bytes);
    const Entry entry{
        std::make_shared<const Artifact>(read_image(request.job.path, std::move(bytes))),
        source,
        {},
        {}};
    return {entry, "", {{request.job.path, source, entry}}};
  }
  return request.link.empty() ? compile(request, complete(request))
                              : link(request, complete(request));
}

std::map<std::string, std::string> Pipeline::texts(const Request& request) {
  Job job = complete(request);
  job.source = read_main_file(job.path, max_source_bytes);
  job.wants_texts = true;
  return pool_.run(job).texts;
}

Built Pipeline::compile(const Request& request, Job job) {
  if (!request.in_memory()) job.source = read_main_file(job.path, max_source_bytes);
  Built built = produce(request, job, cache_request(job));
  Entry entry{built.entry.artifact, built.entry.id, std::exchange(built.entry.manifest, {}),
              built.entry.roots};
  built.parts.push_back(
      {request.in_memory() ? "" : job.path, hash_bytes(job.source), std::move(entry)});
  return built;
}

Built Pipeline::link(const Request& request, Job job) {
  std::vector<Request> requests{request};
  for (const std::string& path : request.link) {
    Job& other = requests.emplace_back(Request{job, request.rebuild}).job;
    other.path = path;
    if (requests.back().in_memory())
      other.source = job.memory_files[path.substr(memory_folder.size() + 1)];
    // A bundle's sources, unlike a Source's headers, are for all its files.
    if (std::ranges::none_of(
            job.include_dirs,
            [](const auto& folder) { return folder.starts_with(memory_folder); }) &&
        !requests.back().in_memory())
      other.memory_files.clear();
    other.settings.instances.clear();
  }
  requests.front().job = job;
  std::vector<std::future<Built>> pending;
  pending.reserve(requests.size());
  for (const Request& one : requests) {
    pending.push_back(std::async(std::launch::async, [&] { return compile(one, one.job); }));
  }

  std::vector<Built::Part> parts;
  std::vector<Hash> ids;
  std::vector<std::string> reasons;
  std::string warnings;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    Built built = pending[i].get();
    const std::string name = std::filesystem::path(requests[i].file()).filename();
    if (!built.reason.empty())
      reasons.push_back(built.reason.starts_with(name) ? built.reason : name + ": " + built.reason);
    warnings += built.entry.artifact->log;
    job.objects.push_back({name, *built.entry.artifact});
    job.objects.back().artifact.log.clear();
    ids.push_back(built.entry.id);
    parts.push_back(std::move(built.parts.front()));
  }

  const CacheRequest wanted{"link:" + job.path,
                            {{hash_of(ids, job.settings, job.toolchain.identity, worker_identity()),
                              "the linked files changed"}},
                            {""}};
  Built linked = produce(request, job, wanted);
  if (!reasons.empty()) linked.reason = join(reasons, "; ");
  linked.parts = std::move(parts);
  if (!warnings.empty()) {
    Artifact with_warnings = *linked.entry.artifact;
    with_warnings.log = std::move(warnings);
    linked.entry.artifact = std::make_shared<const Artifact>(std::move(with_warnings));
  }
  return linked;
}

Built Pipeline::produce(const Request& request, const Job& job, const CacheRequest& wanted) {
  const auto find = [&] {
    Lookup found = request.rebuild == Rebuild::always
                       ? Lookup{std::nullopt, "a rebuild was asked for"}
                       : cache_.find(wanted);
    // PTX that stood in for a device's target does not answer a request for that very target.
    if (found.entry && !job.arch_of_device && found.entry->artifact->arch != job.arch) {
      found = {std::nullopt, "the target changed"};
    }
    if (found.entry) log(LogLevel::debug, "{} for {} is in the cache", request.file(), job.arch);
    return found;
  };

  Lookup found = find();
  if (found.entry) return {std::move(*found.entry)};
  if (request.rebuild == Rebuild::never) {
    throw NotFoundError(
        fmt::format("{} must be compiled for {} ({}), but the rebuild policy is \"never\". "
                    "Compile it first, with the same options",
                    request.file(), job.arch, found.reason));
  }
  const auto flight = join_flight(hash_of(wanted.key(), wanted.roots, job.arch_of_device));
  const std::lock_guard turn(flight->mutex);
  if (flight->result && request.rebuild != Rebuild::always && flight->result->holds()) {
    if (flight->failure) std::rethrow_exception(flight->failure);
    return {*flight->result};
  }
  flight->result.reset();
  flight->failure = nullptr;
  const Cache::Turn ours = cache_.wait_for_turn(wanted.key(), lock_patience_);
  // Another process may have compiled it meanwhile.
  if (Lookup again = find(); again.entry) return {std::move(*again.entry)};

  log(LogLevel::info, "{} {} for {}: {}", job.objects.empty() ? "compiling" : "linking",
      request.file(), job.arch, found.reason);
  Reply reply = pool_.run(job);
  try {
    check_reply(reply);
  } catch (const CompileError& error) {
    flight->result = {
        nullptr, {}, encode(make_manifest(reply.outcome, {}, wanted.roots)), wanted.roots};
    std::vector<std::string> inputs;
    for (Observation& input : reply.outcome.inputs) inputs.push_back(std::move(input.path));
    std::rethrow_exception(
        flight->failure = std::make_exception_ptr(Failed<CompileError>(error, std::move(inputs))));
  }
  return {flight->result.emplace(cache_.add(wanted, std::move(reply.outcome))),
          std::move(found.reason)};
}

}  // namespace cukiln::detail
