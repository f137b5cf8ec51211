#include "worker/host_code/reach.hpp"

#include "support/text.hpp"
#include "worker/host_code/remedy.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

using Names = Reach::Names;

bool is_stream_operator(const SplitFile& file, const Declaration& one) {
  const auto first = file.layout.items.begin() + static_cast<std::ptrdiff_t>(one.begin);
  return one.is_operator && !one.has(trait::is_virtual) &&
         std::any_of(first, first + static_cast<std::ptrdiff_t>(one.body - one.begin),
                     [](const Token& token) {
                       static const Names streams{"ostream",     "istream",       "ofstream",
                                                  "ifstream",    "basic_ostream", "basic_istream",
                                                  "stringstream"};
                       return streams.contains(token.text);
                     });
}

/// `x.name` or `p->name`, but not `... name` or a trailing return type.
bool follows_object(const std::vector<Layout::Item>& items, std::size_t at) {
  if (at < 3) return false;
  if (items[at - 1] == ".") return items[at - 2] != ".";
  const Token& object = items[at - 3];
  return items[at - 1] == ">" && items[at - 2] == "-" && object.kind == Token::Kind::name &&
         items[at].depth > 0 && object.text.find_first_of("abcdefghijklmnopqrstuvwxyz") == 0 &&
         !contains("const volatile noexcept mutable constexpr ", std::string(object.text) + ' ');
}

class Tracer {
public:
  Tracer(std::vector<SplitFile>& files, const Macros& macros) : files_(files), macros_(macros) {}

  Reach run(const std::vector<std::string_view>& roots) {
    for (SplitFile& file : files_) survey(file);
    for (SplitFile& file : files_) {
      if (!file.is_library) find_fragments(file);
    }
    for (SplitFile& file : files_) {
      if (file.is_library) file.fates = file.at_least;
      if (!file.fragment && !file.is_library) start(file);
    }
    // Loops and structured bindings call these without naming them.
    for (const std::string_view name : {"begin", "end", "get"}) use(name);
    for (const std::string_view name : roots) use(name);
    follow_all();
    reach_.named = reach_.live;
    // A library's template may find these by their arguments.
    for (const auto& [file, index] : helpers_) {
      if (followed_.emplace(file, index).second) keep(*file, index);
    }
    follow_all();
    spread_folding();
    return std::move(reach_);
  }

private:
  struct Place {
    SplitFile* file;
    std::size_t index;
  };

  void follow_all() {
    do {
      while (!pending_.empty()) {
        const std::string_view name = pending_.back();
        pending_.pop_back();
        follow(name);
      }
    } while (pastes_ && use_pasted_names());
  }

  void survey(SplitFile& file) {
    const auto& items = file.layout.items;
    file.fates.assign(file.declarations.size(), Fate::dropped);
    file.fragment.reset();
    for (const Declaration& one : file.declarations) {
      for (const std::size_t name : one.names) {
        if (one.has(trait::device) && one.kind != Kind::record)
          reach_.on_device.insert(items[name].text);
        if (one.has(trait::device) && one.body == one.end)
          undefined_on_device_.insert(items[name].text);
        if (one.kind == Kind::record) records_.insert(items[name].text);
        if (one.has(trait::is_virtual) && one.kind == Kind::function)
          virtuals_.insert(items[name].text);
        if (one.kind == Kind::name && one.is_const) const_types_.insert(items[name].text);
        // One that is only declared may be a library's.
        const bool defined = one.kind == Kind::record || one.body != one.end;
        if (one.is_template && !one.is_specialisation && one.parent == none && one.owner.empty() &&
            defined)
          templates_.emplace(one.scope, items[name].text);
      }
    }
    std::size_t operand_end = 0;
    for (std::size_t i = 1; i + 1 < items.size(); ++i) {
      const bool opens = items[i - 1] == "<" || items[i - 1] == "&";
      const bool is_template_argument =
          (items[i + 1] == ">" && (opens || items[i - 1] == "," || items[i - 1] == "::")) ||
          (items[i + 1] == "," && items[i - 1] == "<");
      if (i == operand_end && (items[i] == "::" || items[i + 1] == "::")) ++operand_end;
      const bool inspects = (items[i].traits & trait::inspects) != 0;
      if (i <= operand_end || is_template_argument || inspects) inspect(items[i].text);
      if (inspects) operand_end = std::max(operand_end, items[i + 1].close);
    }
  }

  void inspect(std::string_view name) {
    for (std::vector pending{name}; !pending.empty();) {
      const Macro* macro =
          reach_.inspected.insert(pending.back()).second ? macros_.find(pending.back()) : nullptr;
      pending.pop_back();
      if (macro) pending.insert(pending.end(), macro->words.begin(), macro->words.end());
    }
  }

  /// Calls `action` with each file that is included between the items `begin` and `end`.
  void for_included(const SplitFile& file, std::size_t begin, std::size_t end, auto action) {
    const auto& includes = file.layout.includes;
    for (auto include = std::ranges::upper_bound(includes, begin, {}, &Layout::Include::at);
         include != includes.end() && include->at < end; ++include) {
      for (SplitFile& other : files_) {
        // One that a macro names may be any.
        if (&other != &files_.front() && !other.is_library &&
            (include->name.empty() || other.path.ends_with('/' + include->name)))
          action(other, include->name.empty());
      }
    }
  }

  void find_fragments(const SplitFile& file) {
    const auto mark = [&](SplitFile& other, bool unsure) {
      if (!other.fragment) other.fragment = Fate::dropped;
      if (unsure) keep_fragment(other);
    };
    for (const Declaration& one : file.declarations) {
      if (one.parent == none) for_included(file, one.begin, one.end, mark);
    }
    // What it includes may lie within any of its brackets.
    if (file.layout.lost) {
      for_included(file, 0, file.layout.items.size(),
                   [&](SplitFile& other, bool) { keep_fragment(other); });
    }
  }

  void keep_fragment(SplitFile& file) {
    if (std::exchange(file.fragment, Fate::kept) == Fate::kept) return;
    use_items(file, 0, file.layout.items.size());
    for_included(file, 0, none, [&](SplitFile& other, bool) { keep_fragment(other); });
  }

  /// A definition of a member outside its class, which is needed if the class is.
  [[nodiscard]] bool belongs_to_record(const Declaration& one) const {
    return records_.contains(one.owner) && one.kind != Kind::name &&
           one.kind != Kind::instantiation;
  }

  /// A file that is included within a declaration may declare anything.
  static bool has_include(const SplitFile& file, const Declaration& one) {
    const auto& includes = file.layout.includes;
    const auto include = std::ranges::upper_bound(includes, one.begin, {}, &Layout::Include::at);
    return include != includes.end() && include->at < one.body;
  }

  [[nodiscard]] bool is_root(const SplitFile& file, const Declaration& one) const {
    if (one.has(trait::device) || one.kind == Kind::opaque || one.kind == Kind::nameless)
      return true;
    if (has_include(file, one)) return true;
    if (one.is_specialisation && !one.names.empty()) {
      const std::string_view name = file.layout.items[one.names[0]].text;
      return !templates_.contains({one.scope, one.owner.empty() ? name : one.owner});
    }
    return !belongs_to_record(one) &&
           (one.is_operator || (one.kind == Kind::function && one.has(trait::constant)));
  }

  /// Of a host operator, the user's classes that it takes. It is needed if one of them is.
  [[nodiscard]] std::vector<std::string_view> host_operands(const SplitFile& file,
                                                            const Declaration& one) const {
    std::vector<std::string_view> operands;
    if (!one.is_operator || one.kind != Kind::function ||
        one.has(trait::device | trait::constant) || !one.owner.empty())
      return operands;
    const auto& items = file.layout.items;
    std::size_t at = one.begin;
    while (at < one.body && items[at] != "operator") ++at;
    for (; at < one.body; ++at) {
      if (records_.contains(items[at].text)) operands.push_back(items[at].text);
    }
    return operands;
  }

  void start(SplitFile& file) {
    std::size_t at = 0;
    for (std::size_t i = 0; i < file.declarations.size(); ++i) {
      const Declaration& one = file.declarations[i];
      if (one.parent != none) continue;
      use_items(file, at, one.begin);
      at = one.end;
      if (file.at_least[i] == Fate::dropped) continue;
      if (const auto operands = host_operands(file, one); !operands.empty()) {
        for (const std::string_view record : operands) waiting_[record].push_back({&file, i});
      } else if (is_constexpr_helper(one) && !has_include(file, one)) {
        helpers_.push_back({&file, i});
        for (const std::size_t name : one.names)
          waiting_[file.layout.items[name].text].push_back({&file, i});
      } else if (is_root(file, one)) {
        keep(file, i);
      } else if (belongs_to_record(one)) {
        waiting_[one.owner].push_back({&file, i});
      } else {
        for (const std::size_t name : one.names)
          waiting_[file.layout.items[name].text].push_back({&file, i});
      }
    }
    use_items(file, at, file.layout.items.size());
  }

  [[nodiscard]] bool is_constant(const SplitFile& file, const Declaration& one) const {
    const auto& items = file.layout.items;
    for (std::size_t i = one.begin; i < one.names.back() && items[i] != "="; ++i) {
      const Macro* macro = macros_.find(items[i].text);
      if (const_types_.contains(items[i].text) ||
          (macro && std::ranges::count(macro->words, "const") != 0))
        return true;
    }
    return one.is_const || one.has(trait::constant);
  }

  /// Of a declaration that is needed. As under nvcc, device code gets no host function's body and
  /// no host variable's value.
  [[nodiscard]] Fate usual_fate(const SplitFile& file, const Declaration& one) const {
    if (one.has(trait::device)) return Fate::kept;
    // The mark may be on another declaration of it.
    const bool marked_elsewhere =
        one.parent == none &&
        any_named(file, one, one.is_specialisation ? reach_.on_device : undefined_on_device_);
    if (one.kind == Kind::function && is_stream_operator(file, one)) return Fate::dropped;
    // A table of virtual functions needs each body, and a device variable an empty constructor's.
    const bool body_counts = one.end - one.body == 2 || any_named(file, one, virtuals_) ||
                             (one.is_operator && !one.owner.empty());
    if (one.kind == Kind::function && !marked_elsewhere && !body_counts)
      return without_body(file, one);
    if (one.kind == Kind::variable && !is_constant(file, one) && !marked_elsewhere &&
        !any_named(file, one, reach_.inspected) &&
        !records_.contains(file.layout.items[one.names.back()].text))
      return without_value(one);
    return Fate::kept;
  }

  /// Returns the index after it and its members.
  std::size_t keep(SplitFile& file, std::size_t index) {
    const Declaration& one = file.declarations[index];
    const Fate fate = file.fates[index] = std::max(usual_fate(file, one), file.at_least[index]);
    std::size_t at = one.begin;
    std::size_t next = index + 1;
    while (next < file.declarations.size() && file.declarations[next].parent == index) {
      use_items(file, at, file.declarations[next].begin);
      at = file.declarations[next].end;
      next = keep(file, next);
    }
    if (fate == Fate::hidden || fate == Fate::dropped) return next;
    // A host method's own declaration is no use of its name.
    if (one.kind == Kind::function && one.parent != none && one.names.size() == 1) {
      use_items(file, at, one.names[0]);
      at = one.names[0] + 1;
    }
    // Nor is that of a variable which is defined with its class.
    const bool to_body =
        fate == Fate::declared || (one.kind == Kind::record && one.body + 2 == one.end);
    const std::size_t end = to_body ? one.body : one.end;
    use_items(file, at, end);
    for_included(file, one.begin, end, [&](SplitFile& other, bool) { keep_fragment(other); });
    return next;
  }

  void use_items(const SplitFile& file, std::size_t begin, std::size_t end) {
    const auto& items = file.layout.items;
    for (std::size_t i = begin; i < end; ++i) {
      if (items[i].kind != Token::Kind::name && items[i].kind != Token::Kind::number) continue;
      const bool qualifies = i + 1 < end && (items[i + 1] == "::" || items[i + 1] == "<");
      if (follows_object(items, i) && !qualifies && !macros_.find(items[i].text)) {
        reach_.members.insert(items[i].text);
      } else {
        use(items[i].text);
      }
    }
  }

  void use(std::string_view name) {
    if (reach_.live.insert(name).second) pending_.push_back(name);
  }

  void follow(std::string_view name) {
    if (const Macro* macro = macros_.find(name)) {
      pastes_ = pastes_ || (macro->traits & trait::pastes) != 0;
      for (const std::string_view word : macro->words) use(word);
    }
    if (contains(name, "swappable")) use("swap");
    const auto waiting = waiting_.extract(name);
    if (!waiting) return;
    for (const auto& [file, index] : waiting.mapped()) {
      if (followed_.emplace(file, index).second) keep(*file, index);
    }
  }

  /// A constexpr variable can only be computed from others.
  void spread_folding() {
    Names wanted;
    for (bool more = true; std::exchange(more, false);) {
      for (SplitFile& file : files_) {
        for (std::size_t i = file.fates.size(); i-- > 0;) {
          const Declaration& one = file.declarations[i];
          Fate& fate = file.fates[i];
          if (fate == Fate::kept && any_named(file, one, wanted) && foldable_const(file, one))
            fate = Fate::folded;
          for (std::size_t at = one.begin; fate == Fate::folded && at < one.end; ++at) {
            const Token& token = file.layout.items[at];
            more = wanted.insert(token.text).second || more;
            if (const Macro* macro = macros_.find(token.text))
              wanted.insert(macro->words.begin(), macro->words.end());
          }
        }
      }
    }
  }

  /// Whether "##" could make it from the words in use, and digits.
  [[nodiscard]] bool can_be_pasted(std::string_view name) const {
    constexpr std::size_t longest = 128;
    if (name.size() > longest) return true;
    std::vector<bool> reached(name.size() + 1);
    reached[0] = true;
    for (std::size_t from = 0; from < name.size(); ++from) {
      for (std::size_t to = from + 1; reached[from] && to <= name.size(); ++to) {
        const std::string_view part = name.substr(from, to - from);
        if ((part.size() == 1 && is_digit(part[0])) || reach_.live.contains(part) ||
            (part != name && reach_.members.contains(part)))
          reached[to] = true;
      }
    }
    return reached.back();
  }

  bool use_pasted_names() {
    const auto consider = [&](const auto& named) {
      for (const auto& entry : named) {
        if (!reach_.live.contains(entry.first) && can_be_pasted(entry.first)) use(entry.first);
      }
    };
    consider(waiting_);
    consider(macros_.all());
    return !pending_.empty();
  }

  std::vector<SplitFile>& files_;
  const Macros& macros_;
  Reach reach_;
  /// Primary templates, with their scopes.
  std::set<std::pair<std::size_t, std::string_view>> templates_;
  Names records_;
  Names virtuals_;
  Names const_types_;
  /// Those with a device declaration that has no body.
  Names undefined_on_device_;
  std::unordered_map<std::string_view, std::vector<Place>> waiting_;
  std::vector<Place> helpers_;
  std::set<std::pair<const SplitFile*, std::size_t>> followed_;
  std::vector<std::string_view> pending_;
  bool pastes_ = false;
};

}  // namespace

Reach decide(std::vector<SplitFile>& files, const Macros& macros,
             const std::vector<std::string_view>& roots) {
  return Tracer(files, macros).run(roots);
}

}  // namespace cukiln::detail
