#include <cukiln/loader.hpp>

#include "calls.hpp"
#include "commands.hpp"
#include "driver/context.hpp"
#include "options/gencode.hpp"
#include "options/options.hpp"
#include "pipeline/pipeline.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <thread>

namespace cukiln::cli {
namespace {

using Json = nlohmann::ordered_json;

void print_json(const Json& object) {
  std::cout << object.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

Json to_json(const Compiled& compiled) {
  Json kernels = Json::array();
  for (const KernelInfo& kernel : compiled.kernels) {
    Json params = Json::array();
    for (const Parameter& param : kernel.params) {
      params.push_back({{"type", param.type}, {"size", param.size}, {"name", param.name}});
    }
    kernels.push_back({{"name", kernel.name}, {"symbol", kernel.symbol}, {"params", params}});
  }
  return {{"file", compiled.file},     {"status", compiled.cached ? "cached" : "compiled"},
          {"reason", compiled.reason}, {"dependencies", compiled.dependencies},
          {"kernels", kernels},        {"templates", compiled.templates}};
}

void print_text(const std::string& file, const Compiled& compiled) {
  std::cout << fmt::format("{}: {} for {}{}{}\n", file, compiled.cached ? "cached" : "compiled",
                           compiled.arch, compiled.cached ? "" : ": ", compiled.reason);
  for (const KernelInfo& kernel : compiled.kernels) {
    std::vector<std::string> params;
    params.reserve(kernel.params.size());
    for (const Parameter& param : kernel.params) {
      params.push_back(param.type.empty()
                           ? fmt::format("{} bytes", param.size)
                           : param.type + (param.name.empty() ? "" : " ") + param.name);
    }
    std::cout << fmt::format("  {}({})\n", kernel.name, detail::join(params, ", "));
  }
  for (const std::string& name : compiled.templates) {
    std::cout << fmt::format("  {0} is a template: ask for an instance with --kernel '{0}<...>'\n",
                             name);
  }
}

/// The output's extension decides between a cubin and PTX.
CompileOptions options_for(const CompileCommand& command) {
  CompileOptions options = command.options;
  if (command.output.empty()) return options;
  if (command.files.size() > 1) throw ArgumentError("-o takes the image of one file only");
  const bool ptx = command.output.ends_with(".ptx");
  if (!ptx && !command.output.ends_with(".cubin"))
    throw ArgumentError("the name after -o must end in .cubin or .ptx");
  detail::Job job;
  detail::apply_options(options, job);
  if (job.arch.empty())
    job.arch = detail::fitting_target(detail::device_arch(detail::current_device()), job.generated);
  options.flags.push_back(
      fmt::format("-arch={}{}", ptx ? "compute" : "sm", job.arch.substr(job.arch.find('_'))));
  return options;
}

/// On a terminal, until the file at `awaited` is done.
void show_progress(const std::vector<std::future<Compiled>>& pending, std::size_t awaited,
                   const std::vector<std::string>& files) {
  using namespace std::chrono_literals;
  if (files.size() < 2 || ::isatty(STDERR_FILENO) == 0) return;
  while (pending[awaited].wait_for(50ms) != std::future_status::ready) {
    const auto done = std::ranges::count_if(pending, [](const auto& one) {
      return !one.valid() || one.wait_for(0s) == std::future_status::ready;
    });
    std::cerr << fmt::format("\r[{}/{}] {}\x1b[K", done, files.size(), files[awaited]);
  }
  std::cerr << "\r\x1b[K";
}

void write_image(const std::string& path, const Compiled& compiled) {
  if (path.ends_with(".ptx") != compiled.arch.starts_with("compute_")) {
    throw ArgumentError(
        fmt::format("{} is ready-made, and cannot become {}", compiled.file.native(), path));
  }
  write_file(path, compiled.image);
}

/// Also if the compile fails, which is when they are most wanted. They keep their places relative
/// to each other.
void write_texts(const std::filesystem::path& folder, const std::string& file,
                 const CompileOptions& options) {
  namespace fs = std::filesystem;
  using namespace detail;
  const Recipe recipe =
      file_recipe(as_named(file), with_callees(as_named(file), options), SearchPath({}));
  Job job = job_of(recipe, ToolchainFinder({}).get(recipe.target()));
  job.source = read_main_file(job.main.path(), max_source_bytes);
  std::get<CompileTask>(job.task).wants_texts = true;
  std::map<fs::path, std::string> texts;
  fs::path base = fs::canonical(job.main.path()).parent_path();
  for (auto& [path, text] : WorkerPool({}).run(job).texts) {
    const fs::path real = texts.emplace(fs::canonical(path), std::move(text)).first->first;
    while (*real.lexically_relative(base).begin() == "..") base = base.parent_path();
  }
  // Its files could be sources, this compile's or another's.
  if (fs::exists(folder) && !fs::is_empty(folder))
    throw ArgumentError(
        fmt::format("--as-compiled needs a new or empty folder, and {} is not", folder.native()));
  for (const auto& [path, text] : texts) {
    const fs::path target = folder / path.lexically_relative(base);
    fs::create_directories(target.parent_path());
    write_file(target, text);
  }
}

}  // namespace

std::filesystem::path as_named(const std::string& file) {
  return detail::stamp_file(file.c_str()) ? detail::absolute_path(file) : file;
}

void write_file(const std::string& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush))
    throw Error(fmt::format("cannot write {}: {}", path, detail::error_text(errno)));
}

int compile(const CompileCommand& command) {
  const CompileOptions options = options_for(command);
  const Loader loader;
  const std::vector<std::string>& files = command.files;
  if (!command.as_compiled.empty()) {
    if (files.size() > 1) throw ArgumentError("--as-compiled takes one file only");
    write_texts(command.as_compiled, files[0], options);
  }
  // Each is a thread, so only enough are started to keep every core busy behind a slow file.
  const std::size_t window = std::size_t{8} * std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<std::future<Compiled>> pending;
  int status = success;
  for (std::size_t i = 0; i < files.size(); ++i) {
    while (pending.size() < std::min(files.size(), i + window)) {
      pending.push_back(detail::in_background([&, next = pending.size()] {
        const auto path = as_named(files[next]);
        return loader.compile(path, with_callees(path, options));
      }));
    }
    show_progress(pending, i, files);
    const std::string& file = files[i];
    try {
      const Compiled compiled = pending[i].get();
      std::cerr << compiled.log;
      if (!command.output.empty()) write_image(command.output, compiled);
      command.json ? print_json(to_json(compiled)) : print_text(file, compiled);
    } catch (const Error& error) {
      std::cerr << "cukiln: " << error.what() << '\n';
      if (command.json)
        print_json({{"file", file}, {"status", "failed"}, {"reason", error.what()}});
      status = std::max<int>(status, dynamic_cast<const CompileError*>(&error) ? failure : trouble);
    }
  }
  return status;
}

}  // namespace cukiln::cli
