#include "pool/capacity.hpp"

#include "support/text.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>

namespace cukiln::detail {
namespace {

/// A compile of CUTLASS takes about this much.
constexpr std::int64_t bytes_per_job = std::int64_t{1} << 30;

/// In a file of either version, no limit is "max" or -1. Gives 0 for those.
std::int64_t number_in(const std::string& path, int position = 0) {
  std::ifstream file(path);
  std::int64_t number = 0;
  while (position-- >= 0) file >> number;
  return std::max<std::int64_t>(number, 0);
}

std::int64_t within_group(std::int64_t jobs, const std::string& folder) {
  const auto limit = [&](std::int64_t amount, std::int64_t per_job) {
    if (amount != 0 && per_job != 0) jobs = std::min(jobs, (amount - 1) / per_job + 1);
  };
  limit(number_in(folder + "/cpu.max"), number_in(folder + "/cpu.max", 1));
  limit(number_in(folder + "/cpu.cfs_quota_us"), number_in(folder + "/cpu.cfs_period_us"));
  for (const char* name : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
    if (const std::int64_t bytes = number_in(folder + name); bytes != 0)
      jobs = std::clamp<std::int64_t>(bytes / bytes_per_job, 1, jobs);
  }
  return jobs;
}

}  // namespace

unsigned usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0
             ? static_cast<unsigned>(CPU_COUNT(&cores))
             : 1;
}

unsigned affordable_jobs(const std::string& root) {
  std::int64_t jobs = usable_cores();
  std::ifstream groups(root + "/proc/self/cgroup");
  // Each line is "NUMBER:CONTROLLERS:PATH". Version 2 names no controllers.
  for (std::string line; std::getline(groups, line);) {
    const auto parts = split(line, ':');
    if (parts.size() < 3 ||
        !(parts[1].empty() || contains(parts[1], "cpu") || parts[1] == "memory"))
      continue;
    // A container may see only the end of the path, at the top.
    for (std::string path = parts[2].data();; path.erase(path.rfind('/'))) {
      jobs = within_group(jobs, fmt::format("{}/sys/fs/cgroup/{}{}", root, parts[1], path));
      if (!contains(path, "/")) break;
    }
  }
  return static_cast<unsigned>(jobs);
}

}  // namespace cukiln::detail
