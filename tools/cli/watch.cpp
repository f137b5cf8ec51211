#include "commands.hpp"
#include "model/diagnostics.hpp"
#include "options/options.hpp"
#include "pipeline/pipeline.hpp"
#include "recipe/search.hpp"
#include "support/file_watcher.hpp"
#include "support/text.hpp"

#include <iostream>

namespace cukiln::cli {
namespace {

using namespace detail;

/// The number that stands before the first `words` in `text`.
unsigned long long number_before(std::string_view text, std::string_view words) {
  const auto at = text.find(words);
  return at == std::string_view::npos ? 0
                                      : leading_number(text.substr(text.rfind(' ', at - 1) + 1));
}

/// The warnings, and what `ptxas -v` says of each kernel.
std::string summary(const Artifact& artifact) {
  std::string text;
  for (const LogEntry& entry : parse_log(artifact.log)) {
    if (!entry.lines.starts_with("ptxas info")) text.append(entry.lines).append("\n");
  }
  for (const KernelRecord& kernel : artifact.kernels) {
    const auto at = artifact.log.find(fmt::format("Function properties for {}\n", kernel.symbol));
    text += "  " + kernel.name;
    if (at != std::string::npos) {
      const std::string_view said = std::string_view(artifact.log).substr(at);
      text +=
          fmt::format(": {} registers, {} bytes of spill stores, {} of spill loads",
                      number_before(said, " registers"), number_before(said, " bytes spill stores"),
                      number_before(said, " bytes spill loads"));
    }
    text += '\n';
  }
  return text;
}

}  // namespace

int watch(const std::string& file, CompileOptions options) {
  options.flags.emplace_back("--resource-usage");
  const Recipe recipe = file_recipe(as_named(file), options, SearchPath({}));
  Pipeline pipeline({});

  std::optional<Product> last;
  std::string last_failure;
  FileWatcher().run([&] {
    std::vector<std::string> paths{recipe.job.main.path()};
    for (const SourcePath& other : recipe.link) paths.push_back(other.path());
    try {
      if (!last || !last->is_current()) {
        last.reset();
        const auto start = std::chrono::steady_clock::now();
        last = pipeline.build(recipe);
        const std::chrono::duration<double, std::milli> took =
            std::chrono::steady_clock::now() - start;
        std::cout << fmt::format("{}: {} in {:.0f} ms{}{}\n{}", file,
                                 last->reason.empty() ? "cached" : "compiled", took.count(),
                                 last->reason.empty() ? "" : ": ", last->reason,
                                 summary(*last->result.artifact))
                  << std::flush;
        last_failure.clear();
      }
      return last->paths(false);
    } catch (const Error& error) {
      const auto* known = dynamic_cast<const HasInputs*>(&error);
      if (known) paths.insert(paths.end(), known->inputs->begin(), known->inputs->end());
      if (dynamic_cast<const ArgumentError*>(&error) || dynamic_cast<const SetupError*>(&error))
        throw;
      if (std::exchange(last_failure, error.what()) != error.what())
        std::cout << error.what() << std::endl;
      return paths;
    }
  });
  return success;
}

}  // namespace cukiln::cli
