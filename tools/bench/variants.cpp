// Times kernels that specialise by themselves beside nvcc's build of the same file. Each list is a
// JSON file like kernels/bench/everyday.json.

#include "bench.hpp"
#include "described_launch.hpp"
#include "driver/context.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

#include <cmath>
#include <future>
#include <iostream>
#include <thread>

namespace bench {
namespace {

using Stage = cukiln::VariantInfo::Stage;

/// Each kernel has a Loader of its own, so that their variants compile side by side.
struct Subject {
  Subject(const Json& spec, const cukiln::KernelInfo& info, const cukiln::Module& helpers)
      : label(spec.value("label", spec.at("name").get<std::string>())),
        launch(spec, info, helpers) {}

  std::string label;
  /// nvcc's, the plain one, and the one with default settings.
  std::vector<cukiln::Kernel> kernels;
  DescribedLaunch launch;
};

struct Built {
  cukiln::CompileOptions options;
  fs::path cubin;
};

Built build_both_ways(const Json& spec, const fs::path& folder) {
  const fs::path file = fs::absolute(spec.at("file").get<std::string>());
  Built built{{.flags = spec.value("flags", std::vector<std::string>()),
               .skip_host_code = spec.value("skip_host_code", false)},
              folder / (cukiln::detail::hash_bytes(file.native()).hex() + ".cubin")};
  std::string command = fmt::format("nvcc -w -cubin -std=c++17 -arch={} {} -o {}",
                                    cukiln::detail::device_arch(cukiln::detail::current_device()),
                                    shell_word(file.native()), shell_word(built.cubin.native()));
  for (const std::string& flag : built.options.flags) command += ' ' + shell_word(flag);
  const cukiln::Loader loader({.cache_dir = folder / "cache"});
  auto own = loader.compile_async(file, built.options);
  run_command(command);
  own.get();
  return built;
}

/// Launches until its first variant has come to `stage`, or for two minutes.
void run_until(Subject& subject, Stage stage) {
  const cukiln::Kernel& kernel = subject.kernels.back();
  for (const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(2);
       std::chrono::steady_clock::now() < end;) {
    const std::vector<cukiln::VariantInfo> variants = kernel.variants();
    for (int i = 0; i < 8; ++i) subject.launch.launch(kernel);
    cukiln::StreamView().synchronize();
    if (variants.empty()) continue;
    if (variants[0].stage >= stage) return;
    if (variants[0].stage == Stage::compiling)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (variants[0].stage == Stage::waiting) const cukiln::Buffer<char> freed_to_let_it_load(1);
  }
}

/// The median microseconds of each kernel. They take turns.
std::vector<double> times_of(Subject& subject) {
  constexpr int repeats = 5;
  const std::size_t count = subject.kernels.size();
  std::vector<std::vector<double>> all(count);
  cukiln::Event start;
  cukiln::Event end;
  for (std::size_t round = 0; round < 21 * count; ++round) {
    const cukiln::Kernel& kernel = subject.kernels[round % count];
    subject.launch.launch(kernel);
    start.record();
    for (int i = 0; i < repeats; ++i) subject.launch.launch(kernel);
    end.record();
    all[round % count].push_back(end.since(start).count() * 1e6 / repeats);
  }
  std::vector<double> medians;
  std::ranges::transform(all, std::back_inserter(medians), median);
  return medians;
}

std::string winner_text(const cukiln::Kernel& kernel) {
  const std::vector<cukiln::VariantInfo> all = kernel.variants();
  if (all.empty() || !all[0].failure.empty()) return all.empty() ? "none" : all[0].failure;
  return fmt::format(
      "{}{}", all[0].folded.empty() ? "unfolded" : "folded",
      all[0].register_limit == 0 ? "" : fmt::format(", {} registers", all[0].register_limit));
}

std::deque<Subject> start_subjects(const Json& files, const fs::path& folder) {
  std::vector<std::future<Built>> builds;
  for (const Json& file : files)
    builds.push_back(std::async(std::launch::async, build_both_ways, file, folder));
  const cukiln::Loader plain({.cache_dir = folder / "cache", .specialise = false});
  const cukiln::Module helpers = plain.load(DescribedLaunch::helper_source());
  std::deque<Subject> subjects;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Built built = builds[i].get();
    const fs::path file = fs::absolute(files[i].at("file").get<std::string>());
    for (const Json& one : files[i].at("kernels")) {
      const std::string name = one.at("name");
      std::cerr << "starting " << name << std::endl;
      const std::vector modules{plain.load(built.cubin), plain.load(file, built.options),
                                cukiln::Loader({.cache_dir = folder / "cache", .specialise = true})
                                    .load(file, built.options)};
      const cukiln::KernelInfo info = modules[1].kernel(name).info();
      Subject& subject = subjects.emplace_back(one, info, helpers);
      for (const cukiln::Module& module : modules) {
        subject.launch.set_variables(module);
        subject.kernels.push_back(module.kernel(name));
      }
      run_until(subject, Stage::compiling);
    }
  }
  return subjects;
}

}  // namespace

Speedups measure_variants(const fs::path& list, const fs::path& folder) {
  const Json spec = Json::parse(read_text(list));
  Speedups speedups{spec.at("title")};
  fs::current_path(list.parent_path());
  std::deque<Subject> subjects = start_subjects(spec.at("files"), folder);
  std::cout << fmt::format(
      "\n| {} | nvcc | Plain | Specialised | Variant | Output |\n| --- | --- | --- | --- | --- | "
      "--- |\n",
      speedups.title);
  double logs = 0;
  for (Subject& subject : subjects) {
    subject.launch.reset();
    run_until(subject, Stage::settled);
    const auto result = [&](std::size_t i) { return subject.launch.result(subject.kernels[i]); };
    const char* const output = result(1) != result(2)   ? "differs from the plain kernel's"
                               : result(0) != result(2) ? "differs from nvcc's"
                                                        : "same";
    const std::vector<double> times = times_of(subject);
    speedups.kernels.emplace_back(subject.label, times[0] / times[2]);
    logs += std::log(times[0] / times[2]);
    std::cout << fmt::format("| {} | {:.0f} µs | {:.2f} | {:.2f} | {} | {} |", subject.label,
                             times[0], times[0] / times[1], times[0] / times[2],
                             winner_text(subject.kernels[2]), output)
              << std::endl;
  }
  speedups.mean = std::exp(logs / static_cast<double>(speedups.kernels.size()));
  std::cout << fmt::format("| geometric mean | | | {:.2f} | | |\n", speedups.mean);
  return speedups;
}

}  // namespace bench
