// Times kernels that specialise by themselves beside nvcc's build of the same file. Each list is a
// JSON file like kernels/bench/everyday.json; docs/benchmarks.md has the format.

#include "bench.hpp"
#include "c/tags.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"

#include <nlohmann/json.hpp>

#include <cmath>
#include <deque>
#include <iostream>
#include <random>
#include <thread>

namespace bench {
namespace {

using Json = nlohmann::json;

cukiln::Dim3 dimensions(std::vector<unsigned> sizes) {
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

/// One launch, with memory of its own.
class Trial {
public:
  Trial(const Json& spec, const cukiln::KernelInfo& info)
      : config_{dimensions(spec.at("grid")), dimensions(spec.at("block")),
                spec.value("shared", std::size_t{0})} {
    for (const Json& arg : spec.at("args"))
      args_.push_back(make(arg, info.params.at(args_.size()).type));
  }

  void launch(const cukiln::Kernel& kernel) const {
    std::vector<cukiln::detail::Slot> slots(args_.size() + 1);
    std::vector<void*> params(args_.size() + 1);
    cukiln::detail::Access::launch(kernel, config_, types_.lower(kernel, args_, slots.data()),
                                   slots.data(), params.data());
  }

  /// Of all memory, after one launch on the first values.
  cukiln::detail::Hash result(const cukiln::Kernel& kernel) {
    reset();
    launch(kernel);
    std::string hashes;
    for (const auto& [first, buffer] : memory_) {
      const std::vector<int> now = buffer.download();
      hashes += cukiln::detail::hash_bytes(
                    {reinterpret_cast<const char*>(now.data()), now.size() * sizeof(int)})
                    .hex();
    }
    return cukiln::detail::hash_bytes(hashes);
  }

  /// The median microseconds of each. They take turns.
  [[nodiscard]] std::vector<double> times(const std::vector<cukiln::Kernel>& kernels) const {
    constexpr int repeats = 5;
    std::vector<std::vector<double>> all(kernels.size());
    cukiln::Event start;
    cukiln::Event end;
    for (std::size_t round = 0; round < 21 * kernels.size(); ++round) {
      const cukiln::Kernel& kernel = kernels[round % kernels.size()];
      launch(kernel);
      start.record();
      for (int i = 0; i < repeats; ++i) launch(kernel);
      end.record();
      all[round % kernels.size()].push_back(end.since(start).count() * 1e6 / repeats);
    }
    std::vector<double> medians;
    std::ranges::transform(all, std::back_inserter(medians), median);
    return medians;
  }

private:
  void reset() {
    for (auto& [first, buffer] : memory_) buffer.upload(first);
  }

  cukiln_arg make(const Json& arg, const std::string& type) {
    if (arg.is_number_float()) return cukiln_double(arg);
    if (arg.is_number()) return cukiln_int(arg);
    const char* name = names_.emplace_back(type.substr(0, type.find('*'))).c_str();
    if (arg.is_array()) {
      const auto& words = structs_.emplace_back(arg.get<std::vector<int>>());
      return cukiln_value(words.data(), words.size() * sizeof(int), name);
    }
    std::vector<int> words(arg.at("count").get<std::size_t>());
    const unsigned below = arg.value("below", 0U);
    for (int& word : words)
      word = below != 0 ? static_cast<int>(random_() % below)
                        : std::bit_cast<int>(static_cast<float>(random_() % 65536 + 1) / 65536);
    cukiln::Buffer<int> buffer(words);
    return cukiln_pointer(memory_.emplace_back(std::move(words), std::move(buffer)).second.data(),
                          name);
  }

  cukiln::LaunchConfig config_;
  std::minstd_rand random_;
  std::deque<std::string> names_;
  std::deque<std::vector<int>> structs_;
  std::deque<std::pair<std::vector<int>, cukiln::Buffer<int>>> memory_;
  std::vector<cukiln_arg> args_;
  mutable cukiln::detail::SeenTypes types_;
};

/// Launches until a variant has been timed and kept, or none can be had. Gives the problem.
std::string await_variant(const Trial& trial, const cukiln::Kernel& kernel) {
  for (int waited = 0; waited < 12'000; ++waited) {
    trial.launch(kernel);
    for (const cukiln::VariantInfo& variant : kernel.variants()) {
      if (variant.launches > 40 || !variant.failure.empty()) return variant.failure;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return "no variant came";
}

struct Files {
  cukiln::Module reference;
  cukiln::Module plain;
  cukiln::Module automatic;
};

Files load_three_ways(const fs::path& file, const Json& spec, const fs::path& folder) {
  const cukiln::CompileOptions options{.flags = spec.value("flags", std::vector<std::string>()),
                                       .skip_host_code = spec.value("skip_host_code", false)};
  const cukiln::Loader plain({.cache_dir = folder / "cache", .specialise = false});
  const fs::path cubin = folder / (cukiln::detail::hash_bytes(file.native()).hex() + ".cubin");
  std::string command = fmt::format("nvcc -w -cubin -std=c++17 -arch=native {} -o {}",
                                    shell_word(file.native()), shell_word(cubin.native()));
  for (const std::string& flag : options.flags) command += ' ' + shell_word(flag);
  auto module = plain.load_async(file, options);
  if (std::system(command.c_str()) != 0) throw cukiln::Error("this failed: " + command);
  return {plain.load(cubin), module.get(),
          cukiln::Loader({.cache_dir = folder / "cache", .specialise = true}).load(file, options)};
}

}  // namespace

Speedups measure_variants(const fs::path& list, const fs::path& folder) {
  const Json spec = Json::parse(read_text(list));
  Speedups speedups{spec.at("title")};
  fs::current_path(list.parent_path());
  std::cout << fmt::format(
      "\n| {} | nvcc | Plain | Specialised | Output |\n| --- | --- | --- | --- | --- |\n",
      speedups.title);
  double logs = 0;
  for (const Json& file : spec.at("files")) {
    const Files files =
        load_three_ways(fs::absolute(file.at("file").get<std::string>()), file, folder);
    for (const Json& one : file.at("kernels")) {
      const std::string name = one.at("name");
      const std::vector kernels{files.reference.kernel(name), files.plain.kernel(name),
                                files.automatic.kernel(name)};
      Trial trial(one, kernels[1].info());
      const std::string problem = await_variant(trial, kernels[2]);
      const bool is_same = trial.result(kernels[0]) == trial.result(kernels[2]);
      const std::vector<double> times = trial.times(kernels);
      speedups.kernels.emplace_back(name, times[0] / times[2]);
      logs += std::log(times[0] / times[2]);
      std::cout << fmt::format("| `{}` | {:.0f} µs | {:.2f} | {:.2f}{} | {} |", name, times[0],
                               times[0] / times[1], times[0] / times[2],
                               problem.empty() ? "" : " (" + problem + ')',
                               is_same ? "same" : "differs")
                << std::endl;
    }
  }
  speedups.mean = std::exp(logs / static_cast<double>(speedups.kernels.size()));
  std::cout << fmt::format("| geometric mean | | | {:.2f} | |\n", speedups.mean);
  return speedups;
}

}  // namespace bench
