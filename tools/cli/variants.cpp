#include "cache/settings.hpp"
#include "cache/upkeep.hpp"
#include "commands.hpp"
#include "support/text.hpp"
#include "variant/entry.hpp"

#include <nlohmann/json.hpp>

#include <iostream>
#include <set>

namespace cukiln::cli {
namespace {

using detail::KernelHistory;

/// Of each kernel on each model of GPU, only its latest code. Those that took the longest come
/// first.
std::vector<KernelHistory> latest_histories(const detail::Store& store) {
  std::vector<KernelHistory> all;
  for (const detail::StoredFile& file : detail::stored_files(store)) {
    if (file.kind != "history") continue;
    try {
      const auto payload = detail::inspect(file);
      if (!payload) continue;
      std::set<std::pair<std::string, std::string>> seen;
      for (KernelHistory& one : detail::decode_sections<std::vector<KernelHistory>>(*payload)) {
        if (seen.emplace(one.symbol, one.device).second) all.push_back(std::move(one));
      }
    } catch (const Error& error) {
      std::cerr << fmt::format("{} is left out: {}\n", file.path, error.what());
    }
  }
  std::ranges::stable_sort(all, std::greater(), &KernelHistory::seconds);
  return all;
}

void print_history(const KernelHistory& history) {
  std::cout << fmt::format("{} in {} on {}: {:.2f} s\n", history.name, history.file, history.device,
                           history.seconds);
  if (history.variants.empty())
    std::cout
        << "  plain: it has used too little time, or its launches have had too little in common\n";
  for (const detail::VariantRecord& record : history.variants) {
    VariantInfo info = detail::describe_variant(record);
    if (info.register_limit != 0)
      info.folded.push_back(fmt::format("at most {} registers", info.register_limit));
    std::cout << fmt::format("  {}\n    {}\n",
                             !info.failure.empty()
                                 ? "plain: " + detail::replace_all(info.failure, "\n", " ")
                             : info.baked ? "baked"
                                          : fmt::format("{:.2f} times as fast", info.speedup),
                             detail::join(info.folded, ", "));
  }
}

void print_history_as_json(const KernelHistory& history) {
  using Json = nlohmann::ordered_json;
  Json row{{"kernel", history.name},
           {"file", history.file},
           {"device", history.device},
           {"seconds", history.seconds},
           {"variants", Json::array()}};
  for (const detail::VariantRecord& record : history.variants) {
    const VariantInfo info = detail::describe_variant(record);
    row["variants"].push_back({{"folded", info.folded},
                               {"baked", info.baked},
                               {"speedup", info.speedup},
                               {"register_limit", info.register_limit},
                               {"failure", info.failure}});
  }
  std::cout << row.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace

int variants(const std::string& name, bool json) {
  const detail::CacheSettings settings;
  if (settings.folder.empty()) throw SetupError("HOME is not set: set CUKILN_CACHE_DIR");
  std::vector<KernelHistory> all = latest_histories(detail::Store(settings.folder));
  if (!name.empty()) {
    std::erase_if(all,
                  [&](const KernelHistory& one) { return !is_named(name, one.name, one.file); });
    if (all.empty())
      throw NotFoundError(fmt::format("{} knows of no run of {}", settings.folder, name));
  }
  if (all.empty() && !json)
    std::cout << fmt::format("{} knows of no kernel that has run for a millisecond\n",
                             settings.folder);
  std::ranges::for_each(all, json ? print_history_as_json : print_history);
  return success;
}

}  // namespace cukiln::cli
