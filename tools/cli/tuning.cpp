#include "commands.hpp"
#include "support/text.hpp"
#include "tune/progress.hpp"
#include "tune/results/result_store.hpp"

#include <nlohmann/json.hpp>

#include <ctime>
#include <iomanip>
#include <iostream>

namespace cukiln::cli {
namespace {

namespace tune = detail::tuning;
using Row = nlohmann::ordered_json;

std::string date_text(std::int64_t seconds) {
  const std::time_t date = seconds;
  std::ostringstream text;
  if (const std::tm* local = std::localtime(&date)) text << std::put_time(local, "%F %T");
  return text.str();
}

Row row_of(const tune::Record& record, const tune::TrialRecord& trial) {
  const bool is_timed = trial.outcome == tune::Outcome::timed;
  const auto if_timed = [&](auto number) { return is_timed ? Row(number) : Row(); };
  Row candidate = Row::object();
  for (std::size_t i = 0; i < record.names.size(); ++i)
    candidate[record.names[i]] = trial.values[i];
  return {{"file", record.family.file},
          {"kernel", record.family.kernel},
          {"options", record.family.options},
          {"device", record.family.device},
          {"problem", record.problem},
          {"date", date_text(record.date)},
          {"candidate", candidate},
          {"outcome", trial.values == record.winner ? "won" : outcome_text(trial.outcome)},
          {"seconds", if_timed(trial.seconds)},
          {"spread", if_timed(trial.spread)},
          {"registers", if_timed(trial.registers)},
          {"local_bytes", if_timed(trial.local_bytes)},
          {"failure", trial.failure}};
}

std::string plain_text(const Row& value) {
  if (value.is_null()) return {};
  if (value.is_string()) return value;
  if (value.is_number()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& item : value.items())
    parts.push_back((value.is_object() ? item.key() + '=' : "") + plain_text(item.value()));
  return detail::join(parts, " ");
}

void print_csv(const Row& row, bool as_header) {
  std::vector<std::string> cells;
  for (const auto& item : row.items()) {
    const std::string text = as_header ? item.key() : plain_text(item.value());
    cells.push_back(text.find_first_of(",\"\r\n") == std::string::npos
                        ? text
                        : '"' + detail::replace_all(text, "\"", "\"\"") + '"');
  }
  std::cout << detail::join(cells, ",") << '\n';
}

void print_table(const tune::Record& record, std::span<const tune::TrialRecord> trials) {
  const tune::ResultKey& family = record.family;
  std::cout << fmt::format("{} in {}{}{} for {{{}}} on {}: {} tried{}, {}\n", family.kernel,
                           family.file, family.options.empty() ? "" : " ",
                           detail::join(family.options, " "), detail::join(record.problem, ", "),
                           family.device, record.trials.size(),
                           record.is_finished() ? "" : " so far", date_text(record.date));
  std::size_t width = 9;
  for (const auto& trial : trials)
    width = std::max(width, tune::values_text(record.names, trial.values).size());
  std::cout << fmt::format("  {:{}}  {:>9}  spread  registers  local bytes\n", "candidate", width,
                           "time");
  for (const auto& trial : trials) {
    std::cout << fmt::format(
        "{} {:{}}  {}\n", trial.values == record.winner ? '*' : ' ',
        tune::values_text(record.names, trial.values), width,
        trial.outcome == tune::Outcome::timed
            ? fmt::format("{:>9}  {:5.1f}%  {:9}  {:11}", tune::time_text(trial.seconds),
                          100 * trial.spread, trial.registers, trial.local_bytes)
            : fmt::format("{}: {}", outcome_text(trial.outcome),
                          detail::replace_all(trial.failure, "\n ", "")));
  }
}

}  // namespace

bool is_named(const std::string& name, const std::string& kernel,
              const std::filesystem::path& file) {
  const std::string wanted = std::filesystem::path(name).filename();
  return kernel == name || kernel.substr(0, kernel.find('<')) == name ||
         file.filename() == wanted || file.filename() == wanted + ".cu";
}

int tuning(const TuningCommand& command) {
  const detail::CacheSettings settings;
  if (settings.folder.empty()) throw SetupError("HOME is not set: set CUKILN_CACHE_DIR");
  if (command.forgets && command.name.empty() == !command.all)
    throw ArgumentError("name a kernel or a file to forget, or else give --all");
  detail::Cache cache(settings);
  tune::ResultStore shelf(cache);
  auto records = shelf.all();
  if (!command.name.empty()) {
    std::erase_if(records, [&](const auto& one) {
      return !is_named(command.name, one.family.kernel, one.family.file);
    });
    if (records.empty())
      throw NotFoundError(fmt::format("{} has no results for {}", settings.folder, command.name));
  }

  if (command.forgets) {
    for (const auto& record : records) shelf.forget(record);
    std::cout << fmt::format("forgot {} result{}\n", records.size(),
                             records.size() == 1 ? "" : "s");
    return success;
  }
  if (command.csv) print_csv(row_of({}, {}), true);
  for (const auto& record : records) {
    auto trials = record.ranked();
    if (!command.all && !trials.empty()) trials.resize(1);
    if (!command.csv && !command.json) print_table(record, trials);
    for (const auto& trial : trials) {
      if (command.csv) print_csv(row_of(record, trial), false);
      if (command.json)
        std::cout << row_of(record, trial).dump(-1, ' ', false, Row::error_handler_t::replace)
                  << '\n';
    }
  }
  return success;
}

}  // namespace cukiln::cli
