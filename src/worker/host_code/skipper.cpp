#include "worker/host_code/skipper.hpp"

#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/host_code/remedy.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr int most_repairs = 48;

bool has_lower_case(std::string_view name) {
  return std::ranges::any_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace

Skipper::Skipper(std::function<Origin(std::string_view)> origin,
                 const std::vector<std::string>& flags, const std::vector<std::string>& expressions)
    : origin_(std::move(origin)) {
  for (const std::string& flag : flags) {
    if (!flag.starts_with("-D")) continue;
    given_.push_back("#define " + flag.substr(2));
    given_.back()[given_.back().find('=')] = ' ';
  }
  for (const std::string& expression : expressions) {
    for (const Token& token : tokenise(given_.emplace_back("# " + expression), false))
      expression_names_.push_back(token.text);
  }
}

std::string_view Skipper::start(const std::string& path, std::string_view text) {
  libraries_.start_compile();
  const bool first = paths_.empty();
  serve(path, text);
  if (first) analyse();
  return texts_.at(path);
}

std::vector<std::string> Skipper::flags() const {
  // 114 is for a static function that has lost its body. If a kernel calls one, it does not link.
  return {"-D" + short_names_.hidden + "=__CK_HIDDEN", "-D" + short_names_.folded + "=constexpr",
          "--diag-suppress=114"};
}

std::string_view Skipper::serve(const std::string& path, std::string_view text) {
  const Origin origin = paths_.empty() ? Origin::user : origin_(path);
  const bool is_new = origin != Origin::stand_in && libraries_.learn(path, text);
  has_news_ = has_news_ || is_new;
  if (is_new && origin == Origin::user) {
    // Until it is analysed, its directives are enough to find the files after it.
    paths_.push_back(path);
    SplitFile file(path, text, Macros());
    file.fragment = Fate::dropped;
    texts_[path] = blank(file);
  }
  const auto found = texts_.find(path);
  if (found != texts_.end()) text = found->second;
  return origin == Origin::user ? text : libraries_.open(path, text);
}

bool Skipper::analyse() {
  has_news_ = false;
  macros_ = {};
  std::vector<Directive> given;
  for (const std::string& line : given_) {
    if (line.starts_with("#define ")) macros_.add(given.emplace_back(line));
  }
  std::map<std::string_view, int> mentions;
  std::vector<std::string_view> settings;
  const auto note = [&](const Directive& directive) {
    const bool tests = directive.word.starts_with("if") || directive.word.starts_with("elif");
    for (const Token& token : directive.rest) {
      ++mentions[token.text];
      if (tests) tested_.insert(token.text);
    }
    if (directive.word == "define" && !directive.rest.empty())
      settings.push_back(directive.rest[0].text);
  };
  std::ranges::for_each(given, note);
  for (const auto& [path, header] : libraries_.headers()) {
    const bool analysed = origin_(path) == Origin::user;
    for (const Directive& directive : header.directives) {
      // A library's dead branches redefine anything; its annotations are in capitals.
      if (analysed || (!directive.rest.empty() && !has_lower_case(directive.rest[0].text)))
        macros_.add(directive);
      if (analysed) note(directive);
    }
  }
  macros_.resolve();

  files_.clear();
  for (const std::string& path : paths_) {
    SplitFile& file = files_.emplace_back(path, libraries_.headers().at(path).text, macros_);
    file.is_library = origin_(path) != Origin::user;
    for (const Token& item : file.layout.items) {
      if (macros_.find(item.text)) ++mentions[item.text];
    }
  }
  // A macro that its own files never use may be there for a library to use.
  roots_ = expression_names_;
  std::ranges::copy_if(settings, std::back_inserter(roots_), [&](std::string_view name) {
    return mentions[name] == 1 && !macros_.find(name)->takes_arguments;
  });
  return rewrite();
}

bool Skipper::rewrite() {
  for (SplitFile& file : files_) {
    for (std::size_t i = 0; i < file.declarations.size(); ++i) {
      const auto found =
          remedies_.find({file.path, file.layout.offset(file.declarations[i].begin)});
      if (found != remedies_.end()) file.at_least[i] = found->second;
    }
  }
  leave_out_namespaces(files_, macros_, host_namespaces_);
  reach_ = decide(files_, macros_, roots_);

  const std::string hidden = libraries_.unused_name();
  const ShortNames names{hidden, libraries_.unused_name(hidden)};
  bool changed = std::exchange(short_names_, names) != names;
  for (const SplitFile& file : files_) {
    const std::string before = std::exchange(texts_[file.path], blank(file, short_names_));
    changed = changed || before != texts_[file.path];
  }
  return changed;
}

void Skipper::forget_errors() {
  if (std::exchange(repairs_, 0) == 0) return;
  remedies_.clear();
  host_namespaces_.clear();
  // The toolkit's headers read the same in every dialect.
  libraries_.put_back([&](const std::string& path) { return origin_(path) != Origin::toolkit; });
  analyse();
}

void Skipper::aim(std::string_view log) {
  const std::vector<LogEntry> errors = errors_in(log);
  const bool in_library = !errors.empty() && libraries_.is_open(errors[0].diagnostic.file);
  libraries_.stop_after(in_library ? libraries_.top_of(errors[0].diagnostic.file) : "");
}

bool Skipper::revise(bool ok, std::string_view log) {
  if (ok) check_result();
  if (ok || repairs_ == most_repairs) return false;
  const std::vector<LogEntry> errors = errors_in(log);
  // A broken library spoils the code after it, so that comes first.
  bool mended = mend_libraries(errors);
  if (mended) {
    analyse();
  } else {
    for (const LogEntry& error : errors) mended = mend(error) || mended;
    // Where a namespace fails only in functions that nothing names, it need not go.
    const auto needs_more = [&](const LogEntry& error) {
      return !unnamed_function(error) && leave_out_namespace(error);
    };
    if (!mended && !(mended = std::ranges::any_of(errors, needs_more))) {
      for (const LogEntry& error : errors) {
        if (const auto place = unnamed_function(error)) {
          remedies_[*place] = Fate::dropped;
          mended = true;
        }
      }
    }
    if (mended) rewrite();
  }
  repairs_ += static_cast<int>(mended);
  return mended;
}

/// A header that the user includes, or one just below it, loses the declarations that do not
/// compile. If the errors lie deeper, or that does not help, all of it is left out.
bool Skipper::mend_libraries(const std::vector<LogEntry>& errors) {
  const auto is_users = [&](std::string_view path) { return origin_(path) == Origin::user; };
  std::set<std::string> handled;
  bool mended = false;
  for (const LogEntry& error : errors) {
    const std::string& path = error.diagnostic.file;
    const auto places = places_of(error);
    if (!libraries_.is_open(path) || std::ranges::any_of(places, is_users, &Place::file)) continue;
    const std::string& top = libraries_.top_of(path);
    if (origin_(top) == Origin::stand_in || handled.contains(top)) continue;
    if (texts_.contains(path) && mend(error)) {
      mended = true;
      continue;
    }
    // The errors after one that was mended may follow from it.
    if (mended) break;
    handled.insert(top);
    if (libraries_.is_near_top(path) && !texts_.contains(path) &&
        origin_(path) != Origin::stand_in && !is_fatal(error)) {
      paths_.push_back(path);
      texts_[path] = libraries_.headers().at(path).text;
    } else {
      libraries_.leave_out(
          top, fmt::format("{}({}): {}", path, error.diagnostic.line, error.diagnostic.text),
          tested_);
    }
  }
  return mended || !handled.empty();
}

bool Skipper::mend(const LogEntry& error) {
  for (const auto& [path, number] : places_of(error)) {
    const auto line = locate(path, number);
    if (!line) continue;
    // Of all that share the line, those go first that lose least.
    const SplitFile& file = files_[line->file];
    std::multimap<Fate, std::size_t> choices;
    for (const std::size_t index : declarations_on(*line)) {
      const Fate fate = remedy_for(file, index, reach_, error.diagnostic.text);
      if (fate != file.fates[index]) choices.emplace(fate, index);
    }
    // Nothing tells if the wrong using-directive goes, so one goes only where it alone can be
    // meant.
    if (choices.size() > 1) {
      std::erase_if(choices, [&](const auto& choice) {
        return file.declarations[choice.second].kind == Declaration::Kind::nameless;
      });
    }
    for (const auto& [fate, index] : choices) {
      if (fate == choices.begin()->first)
        remedies_[{file.path, file.layout.offset(file.declarations[index].begin)}] = fate;
    }
    if (!choices.empty()) return true;
  }
  return false;
}

/// The constexpr function that has the error, if no code that stays for its own sake names it.
std::optional<Skipper::Site> Skipper::unnamed_function(const LogEntry& error) const {
  const Diagnostic& said = error.diagnostic;
  const auto line = locate(said.file, static_cast<std::size_t>(said.line));
  if (!line || is_fatal(error) || is_about(said.text, Topic::failed_assertion)) return {};
  const SplitFile& file = files_[line->file];
  for (const std::size_t index : declarations_on(*line)) {
    const Declaration& one = file.declarations[index];
    if (!file.is_library && file.fates[index] != Fate::dropped && is_constexpr_helper(one) &&
        !any_named(file, one, reach_.named))
      return Site{file.path, file.layout.offset(one.begin)};
  }
  return {};
}

bool Skipper::leave_out_namespace(const LogEntry& error) {
  const Diagnostic& said = error.diagnostic;
  const auto line = locate(said.file, static_cast<std::size_t>(said.line));
  if (!line || is_fatal(error) || is_about(said.text, Topic::failed_assertion)) return false;
  const SplitFile& file = files_[line->file];
  const auto& items = file.layout.items;
  const auto first = std::ranges::partition_point(items, [&](const Token& item) {
    return item.text.data() < file.layout.text.data() + line->begin;
  });
  const std::string name(
      host_namespace_at(files_, macros_, file, static_cast<std::size_t>(first - items.begin())));
  // What is added to another library's namespace is used without being named.
  const bool is_shared =
      name == "std" || std::ranges::any_of(libraries_.headers(), [&](const auto& one) {
        return origin_(one.first) != Origin::user && contains(one.second.text, "namespace " + name);
      });
  return !name.empty() && !is_shared &&
         host_namespaces_.emplace(name, fmt::format("{}({}): {}", said.file, said.line, said.text))
             .second;
}

std::optional<Skipper::Line> Skipper::locate(std::string_view path, std::size_t line) const {
  const auto file = std::ranges::find(files_, path, &SplitFile::path);
  if (file == files_.end() || file->fragment || line == 0 ||
      line >= file->layout.line_starts.size())
    return std::nullopt;
  const auto& starts = file->layout.line_starts;
  return Line{static_cast<std::size_t>(file - files_.begin()), starts[line - 1], starts[line] - 1};
}

std::vector<std::size_t> Skipper::declarations_on(const Line& line) const {
  const SplitFile& file = files_[line.file];
  const auto& all = file.declarations;
  const auto after = std::ranges::partition_point(
      all, [&](const Declaration& one) { return file.layout.offset(one.begin) < line.end; });
  std::vector<std::size_t> found;
  // Before one that ends above the line, only the records around it can reach that far.
  for (auto i = static_cast<std::size_t>(after - all.begin()) - 1; i != Declaration::none;) {
    const bool reaches = file.layout.offset(all[i].end - 1) >= line.begin;
    if (reaches) found.push_back(i);
    i = reaches ? i - 1 : all[i].parent;
  }
  return found;
}

}  // namespace cukiln::detail
