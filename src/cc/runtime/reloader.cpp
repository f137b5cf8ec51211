#include "cc/runtime/reloader.hpp"

#include "cc/host/host_half.hpp"
#include "cc/host/process.hpp"
#include "image/statements.hpp"
#include "support/limits.hpp"
#include "support/log.hpp"

namespace cukiln::detail {
namespace {

/// Throws ArgumentError if the host's half is not what the program was built from.
void check_host(const HostCheck& check) {
  const auto is_unchanged = [](const auto& one) {
    const auto file = read_file(one.first);
    return file && hash_bytes(file->bytes) == one.second;
  };
  if (std::ranges::all_of(check.files, is_unchanged)) return;
  const Finished finished = run_program(check.command, check.folder);
  if (!finished.ok) throw ArgumentError("g++ cannot preprocess it");
  const std::vector<HostHalf::Line> lines =
      HostHalf(finished.output, check.toolkit_dirs, false).lines_that_count();
  const auto now = std::mismatch(lines.begin(), lines.end(), check.lines.begin(), check.lines.end(),
                                 [](const auto& line, auto hash) { return line.hash == hash; })
                       .first;
  if (now == lines.end() && lines.size() == check.lines.size()) return;
  throw ArgumentError(
      fmt::format("the host's code would have to follow the edit at {}: build the program again",
                  now == lines.end() ? "the end" : now->place));
}

}  // namespace

Reloader::Reloader(Pipeline& pipeline, const ImageRecord& record, const Artifact& built,
                   std::vector<HostCheck> hosts)
    : pipeline_(pipeline), record_(record), built_(built), hosts_(std::move(hosts)) {
  for (const UnitRecord& unit : record.units) paths_.push_back(unit.job.main.path());
  thread_ = in_background([this] {
    try {
      watcher_.run([this] { return step(); });
    } catch (const Error& error) {
      log(LogLevel::warning, "CUKILN_WATCH has stopped: {}", error.what());
    }
  });
}

Reloader::~Reloader() {
  watcher_.stop();
  thread_.wait();
}

std::shared_ptr<const Artifact> Reloader::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

Artifact Reloader::build(bool shares) {
  std::vector<Product> products;
  std::vector<ImageRecord> objects;
  for (const UnitRecord& unit : record_.units) {
    Recipe recipe = unit_recipe(unit, built_.arch);
    auto& task = std::get<CompileTask>(recipe.job.task);
    task.shares = shares && !unit.job.settings.relocatable;
    for (const VariableRecord& variable : built_.variables) {
      if (task.shares && variable.size >= large_variable && !variable.symbol.starts_with("_ZZ"))
        task.large_variables.push_back(variable.symbol);
    }
    const Product& product = products.emplace_back(pipeline_.build(recipe));
    objects.push_back({{unit}, {*product.result.artifact}});
    std::ranges::move(product.paths(false), std::back_inserter(paths_));
  }
  products_ = std::move(products);
  if (!record_.units.front().job.settings.relocatable) return objects.front().builds.front();
  return link_objects(pipeline_, objects, built_.arch);
}

/// For what the host's half cannot show.
void Reloader::check(const Artifact& next) const {
  for (const auto& [expression, symbol] : built_.instances) {
    const auto old = std::ranges::find(built_.kernels, symbol, &KernelRecord::symbol);
    if (old == built_.kernels.end()) continue;
    const auto now =
        std::ranges::find(next.kernels, next.instances.at(expression), &KernelRecord::symbol);
    if (now == next.kernels.end() || now->params != old->params)
      throw ArgumentError(fmt::format("the parameters of {} have changed", old->name));
    if (now->has(Habit::calls_pointers)) {
      throw ArgumentError(fmt::format(
          "{} calls functions through pointers, which may lead to the old code", old->name));
    }
  }
  if (const auto changes = changed_definitions(built_.definitions, next.definitions);
      !changes.empty())
    throw ArgumentError(fmt::format("{}: build the program again", join(changes, "; ")));
  for (const VariableRecord& variable : next.variables) {
    if (record_.units.front().job.settings.relocatable && variable.used &&
        !variable.type.is_const) {
      throw ArgumentError(fmt::format(
          "code that is built with -rdc would not share the variable {}", variable.name));
    }
  }
}

std::vector<std::string> Reloader::step() {
  const std::string& file = record_.units.front().job.main.name();
  if (!last_failure_.empty() || products_.empty() ||
      !std::ranges::all_of(products_, &Product::is_current)) {
    try {
      if (!std::exchange(has_looked_, true)) {
        const Artifact now = build(false);
        // The program's PTX may be that of a cubin, which has no comments.
        if (is_elf(now.image) ? now.image == built_.image
                              : bare_ptx(now.image) == bare_ptx(built_.image))
          return paths_;
      }
      auto host = in_background([&] { std::ranges::for_each(hosts_, check_host); });
      const auto next = std::make_shared<const Artifact>(build(true));
      host.get();
      check(*next);
      // Else the two checks may have seen different files. The watcher calls again.
      if (!std::ranges::all_of(products_, &Product::is_current)) return paths_;
      last_failure_.clear();
      log(LogLevel::info, "{} has new kernels", file);
      const std::lock_guard lock(mutex_);
      latest_ = next;
    } catch (const std::exception& error) {
      if (const auto* known = dynamic_cast<const HasInputs*>(&error)) paths_ += *known->inputs;
      if (std::exchange(last_failure_, error.what()) != error.what())
        log(LogLevel::warning, "{} keeps its old kernels: {}", file, error.what());
    }
  }
  std::ranges::sort(paths_);
  paths_.erase(std::unique(paths_.begin(), paths_.end()), paths_.end());
  return paths_;
}

}  // namespace cukiln::detail
