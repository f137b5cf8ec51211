#include "loader/pipeline.hpp"

#include "base/archive.hpp"
#include "base/log.hpp"
#include "compile/image.hpp"
#include "driver/context.hpp"

namespace cukiln::detail {
namespace {

bool debug_from_environment() {
  const std::string value = environment("CUKILN_DEBUG");
  return !value.empty() && value != "0" && value != "false" && value != "off";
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

Pipeline::Pipeline(const LoaderOptions& options)
    : debug_(options.debug.value_or(debug_from_environment())),
      lock_patience_(
          std::min<std::chrono::milliseconds>(options.compile_time_limit, std::chrono::minutes(2))),
      toolchain_(options.cuda_home),
      cache_(cache_folder(options.cache_dir)),
      pool_(options) {}

Job Pipeline::complete(const Request& request) {
  Job job = request.job;
  if (!request.in_memory()) job.source = read_main_file(job.path, max_source_bytes);
  job.toolchain = toolchain_.get();
  job.arch_of_device = job.arch.empty();
  try {
    if (job.arch_of_device) job.arch = device_arch(current_device());
  } catch (const SetupError& error) {
    throw SetupError(
        fmt::format("{}. To compile without a GPU, name a target, such as sm_90", error.what()));
  }
  return job;
}

Built Pipeline::build(const Request& request) {
  if (request.is_image()) {
    const auto artifact = std::make_shared<const Artifact>(
        read_image(request.job.path, read_main_file(request.job.path, max_blob_bytes)));
    return {{artifact, hash_bytes(artifact->image), {}, {}}};
  }
  const Job job = complete(request);
  const CacheRequest wanted = cache_request(job);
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
  const EntryLock lock = cache_.store().lock(wanted.key(), lock_patience_);
  // Another thread or process may have compiled it meanwhile.
  if (Lookup again = find(); again.entry) return {std::move(*again.entry)};

  log(LogLevel::info, "compiling {} for {}: {}", request.file(), job.arch, found.reason);
  Reply reply = pool_.run(job);
  check_reply(reply);
  return {cache_.add(wanted, std::move(reply.outcome)), std::move(found.reason)};
}

}  // namespace cukiln::detail
