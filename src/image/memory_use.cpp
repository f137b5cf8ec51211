#include "image/memory_use.hpp"

#include "image/statements.hpp"
#include "support/text.hpp"

namespace cukiln::detail {
namespace {

/// Where a register's value may come from: a bit for each parameter, and these.
using Sources = std::uint64_t;
constexpr std::size_t told_apart = 61;
constexpr Sources later_parameter = Sources{1} << told_apart;
constexpr Sources loaded_value = later_parameter << 1;
constexpr Sources own_variable = later_parameter << 2;

struct Instruction : Statement {
  explicit Instruction(const Statement& statement) : Statement(statement) {
    for (const std::string_view operand : operands) {
      if (operand.starts_with('[')) addresses.push_back(names.size());
      names.push_back(names_in(operand));
    }
    names.resize(std::max<std::size_t>(names.size(), 1));
  }

  /// In each operand.
  std::vector<std::vector<std::string_view>> names;
  /// The operands that are in brackets.
  std::vector<std::size_t> addresses;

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

class AddressTracer {
public:
  AddressTracer(const Ptx& ptx, const PtxItem& entry, const std::vector<Instruction>& code) {
    for (const PtxItem& item : ptx.items()) sources_[item.name] = own_variable;
    std::size_t index = 0;
    for (const std::string_view param : entry.param_names)
      sources_[param] = Sources{1} << std::min(index++, told_apart);
    for (const Instruction& one : code) {
      if (one.opcode != ".local" && one.opcode != ".shared") continue;
      if (!one.names[0].empty()) sources_[one.names[0].back()] = own_variable;
    }
    do {
      has_changed_ = false;
      is_traced = true;
      for (const Instruction& one : code) {
        if (one.kind == Statement::Kind::instruction) follow(one);
      }
    } while (has_changed_);
  }

  Sources read = 0;
  Sources written = 0;
  bool is_traced = true;

private:
  [[nodiscard]] Sources of(const Instruction& one, std::size_t first, std::size_t end) const {
    Sources all = 0;
    for (std::size_t i = first; i < std::min(end, one.names.size()); ++i) {
      for (const std::string_view name : one.names[i]) {
        if (const auto known = sources_.find(name); known != sources_.end()) all |= known->second;
      }
    }
    return all;
  }

  void assign(const Instruction& one, Sources sources) {
    for (const std::string_view name : one.names[0]) {
      Sources& own = sources_[name];
      has_changed_ = has_changed_ || (sources & ~own) != 0;
      own |= sources;
    }
  }

  void follow(const Instruction& one) {
    const std::size_t count = one.names.size();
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
      const bool writes = one.addresses.empty() || one.addresses[0] != 0;
      read |= of(one, writes || one.is("st") ? 1 : 0, count);
      if (writes && (!one.addresses.empty() || one.is("shfl"))) assign(one, loaded_value);
    }
  }

  std::unordered_map<std::string_view, Sources> sources_;
  bool has_changed_ = false;
};

/// Whether it reads global memory in a way that can see another block's writes.
bool polls_memory(const std::vector<Instruction>& code) {
  std::set<std::string_view> used;
  for (const Instruction& one : code) {
    for (std::size_t i = one.has_result() ? 1 : 0; i < one.names.size(); ++i)
      used.insert(one.names[i].begin(), one.names[i].end());
  }
  return std::ranges::any_of(code, [&](const Instruction& one) {
    if (contains(one.opcode, ".shared")) return false;
    return one.is("membar fence") || (one.is("ld") && one.has("volatile relaxed acquire cv cg")) ||
           (one.is("atom") &&
            std::ranges::any_of(one.names[0], [&](auto name) { return used.contains(name); }));
  });
}

}  // namespace

void note_memory_use(const Ptx& ptx, const PtxItem& entry, const std::set<std::size_t>& reached,
                     KernelRecord& kernel) {
  std::set<Habit> habits;
  std::set<std::string_view> external;
  bool is_traced = true;
  for (const std::size_t i : reached) {
    const PtxItem& item = ptx.items()[i];
    if (item.kind == PtxItem::Kind::function && item.external) external.insert(item.name);
    const std::string bare = bare_ptx(item.body);
    const std::vector<Statement> statements = statements_of(bare);
    const std::vector<Instruction> code(statements.begin(), statements.end());
    for (const Instruction& one : code) {
      if (one.is("tex tld4 txq suld sust sured suq")) habits.insert(Habit::uses_textures);
      if (is_among(one.opcode, ".callprototype .calltargets")) habits.insert(Habit::calls_pointers);
    }
    if (polls_memory(code)) habits.insert(Habit::polls_memory);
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
