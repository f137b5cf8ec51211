#include "image/memory_use.hpp"

#include "support/text.hpp"

namespace cukiln::detail {
namespace {

/// Where a register's value may come from: a bit for each parameter, and these.
using Sources = std::uint64_t;
constexpr std::size_t told_apart = 61;
constexpr Sources later_parameter = Sources{1} << told_apart;
constexpr Sources loaded_value = later_parameter << 1;
constexpr Sources own_variable = later_parameter << 2;

struct Instruction {
  /// "ld.global.f32".
  std::string_view opcode;
  /// The names in each operand.
  std::vector<std::vector<std::string_view>> operands{};
  /// The operands that are in brackets.
  std::vector<std::size_t> addresses{};

  [[nodiscard]] bool is(std::string_view names) const {
    return is_among(opcode.substr(0, opcode.find('.')), names);
  }
  /// The first space that it names is the one that it writes to.
  [[nodiscard]] bool may_write_global() const {
    if (is("sust sured")) return true;
    if (addresses.empty() || is("ld ldu ldmatrix prefetch prefetchu tex tld4 txq suld suq") ||
        opcode.starts_with("wmma.load") || contains(opcode, ".prefetch"))
      return false;
    return std::min({opcode.find(".shared"), opcode.find(".local"), opcode.find(".param")}) >=
           opcode.find(".global");
  }
};

bool is_word_char(char c) { return is_name_char(c) || c == '%'; }

/// `text` starts after the opcode.
void read_operands(std::string_view text, Instruction& instruction) {
  instruction.operands.emplace_back();
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    depth += static_cast<int>(c == '[' || c == '{' || c == '(') -
             static_cast<int>(c == ']' || c == '}' || c == ')');
    if (c == '[') instruction.addresses.push_back(instruction.operands.size() - 1);
    if (c == ',' && depth == 0) instruction.operands.emplace_back();
    if (!is_word_char(c)) continue;
    const std::size_t start = at;
    while (at + 1 < text.size() && is_word_char(text[at + 1])) ++at;
    if (!is_digit(c)) instruction.operands.back().push_back(text.substr(start, at + 1 - start));
  }
}

/// With no comments, and none of the directives that end with their line.
std::string statements_of(std::string_view body) {
  std::string text;
  for (const std::string_view line : split(body, '\n')) {
    if (!trim(line).starts_with(".loc\t") && !trim(line).starts_with(".loc "))
      text.append(line.substr(0, line.find("//"))).push_back(' ');
  }
  return text;
}

std::vector<Instruction> instructions_of(std::string_view statements) {
  std::vector<Instruction> all;
  for (std::string_view text : split(statements, ';')) {
    std::string_view word;
    // Past braces, labels and a predicate.
    do {
      text.remove_prefix(std::min(text.find_first_not_of(" \t\r{}"), text.size()));
      std::size_t end = std::min(text.find_first_of(" \t[{("), text.size());
      if (const auto colon = text.find(':'); colon < end && text.substr(colon, 2) != "::")
        end = colon + 1;
      word = text.substr(0, end);
      text.remove_prefix(end);
    } while (word.ends_with(':') || word.starts_with('@') || trim(text).starts_with(':'));
    if (!word.empty()) read_operands(text, all.emplace_back(Instruction{word}));
  }
  return all;
}

class AddressTracer {
public:
  AddressTracer(const Ptx& ptx, const PtxItem& entry, const std::vector<Instruction>& code) {
    for (const PtxItem& item : ptx.items()) sources_[item.name] = own_variable;
    std::size_t index = 0;
    const std::string_view head(entry.name.end(), entry.body.begin());
    for (const std::string_view param : split(head.substr(0, head.find(')')), ',')) {
      const std::string_view named = trim(param.substr(0, param.find('[')));
      sources_[named.substr(named.find_last_of(" \t") + 1)] = Sources{1}
                                                              << std::min(index++, told_apart);
    }
    for (const Instruction& one : code) {
      if (one.opcode != ".local" && one.opcode != ".shared") continue;
      if (!one.operands[0].empty()) sources_[one.operands[0].back()] = own_variable;
    }
    do {
      has_changed_ = false;
      is_traced = true;
      for (const Instruction& one : code) {
        if (!one.opcode.starts_with('.')) follow(one);
      }
    } while (has_changed_);
  }

  Sources read = 0;
  Sources written = 0;
  bool is_traced = true;

private:
  [[nodiscard]] Sources of(const Instruction& one, std::size_t first, std::size_t end) const {
    Sources all = 0;
    for (std::size_t i = first; i < std::min(end, one.operands.size()); ++i) {
      for (const std::string_view name : one.operands[i]) {
        if (const auto known = sources_.find(name); known != sources_.end()) all |= known->second;
      }
    }
    return all;
  }

  void assign(const Instruction& one, Sources sources) {
    for (const std::string_view name : one.operands[0]) {
      Sources& own = sources_[name];
      has_changed_ = has_changed_ || (sources & ~own) != 0;
      own |= sources;
    }
  }

  void follow(const Instruction& one) {
    const std::size_t count = one.operands.size();
    if (one.may_write_global()) {
      const std::size_t at = one.addresses.empty() ? 0 : one.addresses[0];
      const Sources address = of(one, at, at + 1);
      written |= address;
      is_traced = is_traced && address != 0 && (address & loaded_value) == 0 &&
                  !contains(one.opcode, "tensor") && !one.is("sust sured");
    }
    if (one.opcode.starts_with("ld.param")) {
      const Sources parameter = of(one, 1, 2);
      assign(one, parameter != 0 ? parameter : loaded_value);
    } else if (one.is("add sub mov cvta selp and or min max")) {
      assign(one, of(one, 1, count));
    } else if (one.is("mad")) {
      read |= of(one, 1, 3);
      assign(one, of(one, 3, 4));
    } else if (!one.is("setp isspacep")) {
      // Whatever else is done with an address may lead to a load.
      const bool has_result = one.addresses.empty() || one.addresses[0] != 0;
      read |= of(one, has_result || one.is("st") ? 1 : 0, count);
      if (has_result && (!one.addresses.empty() || one.is("shfl"))) assign(one, loaded_value);
    }
  }

  std::unordered_map<std::string_view, Sources> sources_;
  bool has_changed_ = false;
};

}  // namespace

void note_memory_use(const Ptx& ptx, const PtxItem& entry, const std::set<std::size_t>& reached,
                     KernelRecord& kernel) {
  std::set<Habit> habits;
  std::set<std::string_view> external;
  bool is_traced = true;
  for (const std::size_t i : reached) {
    const PtxItem& item = ptx.items()[i];
    if (item.kind == PtxItem::Kind::function && item.external) external.insert(item.name);
    const std::string statements = statements_of(item.body);
    const std::vector<Instruction> code = instructions_of(statements);
    for (const Instruction& one : code) {
      if (one.is("tex tld4 txq suld sust sured suq")) habits.insert(Habit::uses_textures);
      if (is_among(one.opcode, ".callprototype .calltargets")) habits.insert(Habit::calls_pointers);
    }
    if (&item != &entry) {
      is_traced = is_traced && std::ranges::none_of(code, &Instruction::may_write_global);
      continue;
    }
    const AddressTracer tracer(ptx, entry, code);
    is_traced = is_traced && tracer.is_traced;
    for (std::uint32_t param = 0; param < std::min(entry.params.size(), told_apart); ++param) {
      if (((tracer.written & ~tracer.read) >> param & 1) != 0) kernel.write_only.push_back(param);
    }
  }
  if (external.contains("malloc") != external.contains("free")) habits.insert(Habit::changes_heap);
  const auto writes_nothing = [](auto name) { return is_among(name, "vprintf __assertfail"); };
  if (is_traced && !habits.contains(Habit::calls_pointers) &&
      std::ranges::all_of(external, writes_nothing))
    habits.insert(Habit::stores_only_through_parameters);
  kernel.habits.assign(habits.begin(), habits.end());
}

}  // namespace cukiln::detail
