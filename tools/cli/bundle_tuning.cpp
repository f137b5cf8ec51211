#include "bundle_tuning.hpp"

#include "bundle/words.hpp"
#include "tune/results/inputs.hpp"
#include "tune/results/result_store.hpp"
#include "tune/space/space.hpp"

namespace cukiln::cli {

TunedFile tuned_file(detail::Pipeline& pipeline, const detail::Recipe& recipe,
                     const CompileOptions& options) {
  using namespace detail::tuning;
  const std::string file = std::filesystem::path(recipe.file()).filename();
  const std::string source = source_hash(recipe);
  const auto words = detail::bundle_options(recipe.job.settings);
  const InputNames inputs(recipe);

  TunedFile tuned;
  bool has_any = false;
  std::map<std::vector<std::string>, CompileOptions> by_macros;
  for (Record& record : ResultStore(pipeline.cache()).all()) {
    has_any = has_any || record.family.file == file;
    if (!record.is_finished() || record.family.file != file || record.family.options != words ||
        record.source != source || !inputs.hold(record))
      continue;
    for (const Values* values : {&record.winner, &record.first}) {
      if (values->empty()) continue;
      Code code = code_for({options, record.family.kernel}, record.names, record.defines, *values);
      if (!record.call.empty()) code.kernel += '(' + detail::join(record.call, ", ") + ')';
      if (code.kernel.ends_with('>') || !record.call.empty())
        code.options.kernels.push_back(code.kernel);
      std::vector<std::string> macros;
      for (const Define& define : code.options.defines)
        macros.push_back(define.name + '=' + define.value);
      auto& kernels = by_macros.emplace(macros, code.options).first->second.kernels;
      for (const std::string& name : code.options.kernels) {
        if (std::ranges::count(kernels, name) == 0) kernels.push_back(name);
      }
    }
    record.inputs.clear();
    tuned.records.push_back(std::move(record));
  }
  if (has_any && tuned.records.empty()) {
    throw NotFoundError(fmt::format(
        "no result of tuning {} is finished, and for these options and the files as they are now. "
        "Run the program again, and pack with the options of its TuneOptions::compile",
        file));
  }
  for (auto& one : by_macros) tuned.builds.push_back(std::move(one.second));
  return tuned;
}

}  // namespace cukiln::cli
