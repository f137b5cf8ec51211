#include "worker/variant/lifter.hpp"

#include "support/elf.hpp"
#include "support/text.hpp"
#include "worker/source/edits.hpp"
#include "worker/variant/arithmetic.hpp"
#include "worker/variant/loops.hpp"
#include "worker/variant/opaque.hpp"
#include "worker/variant/pointers.hpp"

namespace cukiln::detail {
namespace {

constexpr std::string_view lifted_name = "__cukiln_lifted";

class Lifter {
public:
  Lifter(const PtxItem& kernel, const Folding& folding)
      : folding_(folding),
        block_(read_at<std::array<unsigned, 3>>(folding.values.back().bits, 0)),
        body_(kernel.body),
        pointers_(body_, kernel, split_into_runs()) {}

  /// The instructions that it could do nothing with, and can now that more is constant.
  [[nodiscard]] std::size_t waiting() const {
    return static_cast<std::size_t>(std::ranges::count_if(runs_, [&](const auto& run) {
      const Statement& one = run[0];
      return (one.is("div rem") && !arithmetic_.of(one).empty()) ||
             (one.has_result() && known_value(one, 0));
    }));
  }
  /// Its arrays in shared memory, which stay in PTX.
  [[nodiscard]] const std::string& declarations() const { return declarations_; }

  [[nodiscard]] bool reads_only(std::optional<std::size_t> param) const {
    return param && pointers_.is_read_only(*param);
  }

  /// The optimiser does not always see again which loads may take the read-only path.
  [[nodiscard]] std::string with_loads_of(const Lifter& before, std::string_view ptx) const {
    Edits edits(ptx);
    for (const std::span<const Statement> run : runs_) {
      const Statement& one = run[0];
      if (one.opcode.starts_with("ld.global.") && !one.has("nc") && one.operands.size() == 2 &&
          before.reads_only(pointers_.param_behind(MemoryOperand(one.operands[1]).base)))
        edits.insert_after(one.opcode.substr(0, std::size("ld.global")), "nc.");
    }
    return edits.apply();
  }

  /// Whether it has loops over arrays that would fit in registers.
  [[nodiscard]] bool may_gain_by_unrolling() const {
    constexpr std::uint64_t most_bytes = 768;
    return local_bytes_ <= most_bytes && !loops_with_arrays(runs_).empty();
  }

  /// With `unrolls`, those loops are to be unrolled whole.
  std::string source(bool unrolls = false) {
    const std::vector<Loop> loops = unrolls ? loops_with_arrays(runs_) : std::vector<Loop>();
    std::string code;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      const Statement& one = runs_[i][0];
      const auto repeated = std::ranges::find_if(loops, [&](const Loop& loop) {
        return loop.first < i && one.is("bra") &&
               one.operands == std::vector{runs_[loop.first][0].opcode};
      });
      const std::string text =
          repeated == loops.end() ? lift(runs_[i]) : fmt::format("goto again{};", repeated->first);
      if (!one.guard.empty() && bits(one.guard).empty())
        no_variant(fmt::format("its guard {} is not understood", one.guard));
      code += one.guard.empty() ? text + "\n"
                                : fmt::format("if ({}) {{ {} }}\n", bits(one.guard), text);
      // Only a loop of C++ can have the pragma.
      for (const Loop& loop : loops) {
        if (loop.first == i) code += "#pragma unroll\nfor (;;) {\n";
        if (loop.last == i) code += fmt::format("break; again{}:; }}\n", loop.first);
      }
    }
    std::vector<std::string> params;
    for (std::size_t i = 0; i < pointers_.params().size(); ++i)
      params.push_back(fmt::format(
          "{} p{}", pointers_.is_read_only(i) ? "const char* __restrict__" : "char*", i));
    std::string head;
    for (const auto& [name, its] : registers_) {
      if (body_.writers(name).empty() && !read_.contains(name)) continue;
      head += fmt::format("{} {}{{}};\n",
                          pointers_.space_of(name).empty()
                              ? fmt::format("u{}", its.bits == 1 ? 32 : its.bits)
                              : "char*",
                          its.name);
    }
    return fmt::format(
        "{}template <class T, int N> struct alignas(sizeof(T) * N) Run {{ T at[N]; }};\n"
        "extern \"C\" __global__ void {}({}) {{\n{}{}"
        "__builtin_assume(threadIdx.x < {}u); __builtin_assume(threadIdx.y < {}u); "
        "__builtin_assume(threadIdx.z < {}u);\n{}}}\n",
        arithmetic_prelude, lifted_name, join(params, ", "), arrays_, head, block_[0], block_[1],
        block_[2], code);
  }

private:
  /// Gives the registers that may be pointers.
  std::set<std::string_view> split_into_runs() {
    const std::vector<Statement>& code = body_.code();
    std::set<std::string_view> written_in_blocks;
    for (std::size_t start = 0, end = 0; start < code.size(); start = end) {
      for (int depth = 0; end == start || depth > 0; ++end) {
        if (end == code.size()) no_variant("a block of its PTX has no end");
        const Statement& one = code[end];
        depth += static_cast<int>(one.kind == Statement::Kind::open) -
                 static_cast<int>(one.kind == Statement::Kind::close);
        for (const std::string_view name :
             names_in(depth > 0 && one.has_result() ? one.operands[0] : ""))
          written_in_blocks.insert(name);
        for (const std::string_view name : inputs_of(one)) read_.insert(name);
        for (const std::string_view name : names_in(one.guard)) read_.insert(name);
      }
      if (code[start].kind == Statement::Kind::directive) {
        declare(code[start]);
      } else {
        runs_.push_back(std::span(code).subspan(start, end - start));
      }
    }
    std::set<std::string_view> candidates;
    for (const auto& [name, its] : registers_) {
      if (its.bits == 64 && !written_in_blocks.contains(name)) candidates.insert(name);
    }
    return candidates;
  }

  void declare(const Statement& one) {
    const std::vector<std::string_view> words = names_in(one.text);
    if (one.opcode == ".shared") {
      declarations_ += fmt::format("{};\n", one.text);
    } else if (one.opcode == ".local" && words.size() == 4 && words[1] == "align" &&
               words[2] == "b8" && contains(one.text, "[")) {
      const std::string name = fmt::format("local{}", locals_.size());
      const std::uint64_t bytes = leading_number(one.text.substr(one.text.find('[') + 1));
      local_bytes_ += bytes;
      arrays_ += fmt::format("__align__({}) char {}[{}];\n",
                             leading_number(trim(one.operands[0].substr(std::size("align")))), name,
                             bytes);
      locals_.emplace(words[3], name);
    } else if (one.opcode == ".reg" && words.size() > 2 &&
               is_among(std::to_string(bits_of(words[1])), "1 16 32 64")) {
      for (std::string& name : declared_by(one))
        registers_.emplace(
            std::move(name),
            LiftedRegister{fmt::format("r{}", registers_.size()), bits_of(words[1]), {}});
    } else if (one.opcode != ".pragma") {
      no_variant(fmt::format("its declaration \"{}\" is not understood", one.text));
    }
  }

  /// The variable, with the value that PTX has in the register.
  [[nodiscard]] std::optional<LiftedRegister> find(std::string_view name) const {
    const auto known = registers_.find(name);
    const auto local = locals_.find(name);
    if (known == registers_.end() && local == locals_.end()) return std::nullopt;
    LiftedRegister its =
        known != registers_.end() ? known->second : LiftedRegister{local->second, 64, {}};
    const std::string_view space = pointers_.space_of(name);
    its.value = space.empty() ? its.name
                : space == "generic"
                    ? fmt::format("u64({})", its.name)
                    : fmt::format("u64(__cvta_generic_to_{}({}))", space, its.name);
    return its;
  }

  [[nodiscard]] std::optional<std::uint64_t> constant(std::string_view operand) const {
    const Statement* const writer = body_.origin(operand);
    if (writer && writer->is("ld")) return known_value(*writer, 0);
    if (writer && writer->is("mov")) operand = writer->operands.back();
    if (is_among(operand, "%ntid.x %ntid.y %ntid.z"))
      return block_.at(static_cast<std::size_t>(operand.back() - 'x'));
    return literal_value(operand);
  }

  [[nodiscard]] std::string bits(std::string_view operand) const {
    if (operand.starts_with('!'))
      return find(operand.substr(1)) ? "!" + bits(operand.substr(1)) : "";
    if (const auto its = find(operand)) return its->value;
    if (const auto value = constant(operand)) return fmt::format("{:#x}ull", *value);
    for (const auto& [own, lifted] :
         {std::pair("%tid.", "threadIdx."), {"%ctaid.", "blockIdx."}, {"%nctaid.", "gridDim."}}) {
      if (operand.starts_with(own) && is_among(operand.substr(std::strlen(own)), "x y z"))
        return lifted + std::string(1, operand.back());
    }
    return {};
  }

  /// What is known of one element that an `ld.param` reads: a mask, and bits.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> known_bits(const Statement& load,
                                                                   std::size_t element) const {
    const auto place = pointers_.place_of(load);
    const std::size_t size = bits_of(load.type()) / 8;
    if (!place || size == 0 || size > 8 || place->index + 1 >= folding_.values.size()) return {};
    const KnownBits& known = folding_.values[place->index];
    const std::uint64_t at = place->offset + element * size;
    std::pair<std::uint64_t, std::uint64_t> found;
    if (known.is_address || at >= known.mask.size() || at + size > known.mask.size()) return found;
    std::memcpy(&found.first, &known.mask[at], size);
    std::memcpy(&found.second, &known.bits[at], size);
    return found;
  }

  [[nodiscard]] std::optional<std::uint64_t> known_value(const Statement& load,
                                                         std::size_t element) const {
    const auto [mask, value] = known_bits(load, element);
    const unsigned spare = 64 - bits_of(load.type());
    if (mask == 0 || mask != ~std::uint64_t{0} >> spare) return std::nullopt;
    return load.type()[0] == 's'
               ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value << spare) >> spare)
               : value;
  }

  std::string lift(std::span<const Statement> run) {
    const Statement& one = run[0];
    if (one.kind == Statement::Kind::label) return label(one.opcode) + ":;";
    if (one.is("bra") && one.operands.size() == 1)
      return fmt::format("goto {};", label(one.operands[0]));
    if (one.is("ret exit")) return "return;";
    const std::optional<LiftedRegister> result =
        one.has_result() ? find(one.operands[0]) : std::nullopt;
    if (result && !pointers_.space_of(one.operands[0]).empty())
      return fmt::format("{} = {};", result->name, pointer(one));
    if (const std::string value = result ? arithmetic_.of(one) : ""; !value.empty())
      return fmt::format("{} = {};", result->name, value);
    if (std::string access = memory_access(one); !access.empty()) return access;
    std::string text = opaque_statement(run, [&](std::string_view name) { return find(name); });
    const std::vector<std::string_view> results = names_in(one.has_result() ? one.operands[0] : "");
    for (std::size_t i = 0;
         i < results.size() && find(results[i]) && !contains(one.operands[0], "_"); ++i) {
      const std::string name = find(results[i]).value().name;
      const auto [mask, value] = known_bits(one, i);
      if (const auto whole = known_value(one, i)) {
        text += fmt::format(" {} = {:#x}ull;", name, *whole);
      } else if (mask != 0) {
        text += fmt::format(" {0} = {0} & ~{1:#x}ull | {2:#x}ull;", name, mask, value);
      }
    }
    return text;
  }

  std::string label(std::string_view name) {
    return fmt::format("label{}", labels_.emplace(name, labels_.size()).first->second);
  }

  /// The result of one of those that Pointers follows.
  [[nodiscard]] std::string pointer(const Statement& one) const {
    const auto in = [&](std::size_t i) {
      const std::string_view operand = one.operands.at(i);
      std::string text =
          pointers_.space_of(operand).empty() ? bits(operand) : find(operand).value().name;
      if (text.empty()) no_variant(fmt::format("its address {} is not understood", operand));
      return text;
    };
    if (const auto param = pointers_.root_param(one)) {
      const KnownBits& known = folding_.values.at(*param);
      return fmt::format("(char*)__builtin_assume_aligned(p{}, {})", *param,
                         known.is_address ? read_at<std::uint8_t>(known.mask, 0) + 1 : 1);
    }
    if (one.opcode == "cvta.to.global.u64") {
      return fmt::format(
          R"([](u64 at) {{ asm("cvta.to.global.u64 %0, %1;" : "=l"(at) : "l"(at)); return (char*)__cvta_global_to_generic(at); }}({}))",
          in(1));
    }
    if (one.is("selp")) return fmt::format("{} ? {} : {}", in(3), in(1), in(2));
    if (one.is("mad"))
      return fmt::format("{0} + s64({1}64({2}({3})) * {2}({4}))", in(3), one.type()[0], one.type(),
                         in(1), in(2));
    if (!one.is("add")) return in(1);
    const std::size_t base = pointers_.space_of(one.operands[1]).empty() ? 2 : 1;
    return fmt::format("{} + s64({})", in(base), in(3 - base));
  }

  /// For a plain load or store of global or local memory. Empty for any other.
  [[nodiscard]] std::string memory_access(const Statement& one) const {
    if (!one.is("ld st") || one.operands.size() != 2) return {};
    const bool loads = one.is("ld");
    const MemoryOperand address(one.operands[loads ? 1 : 0]);
    std::string_view values = one.operands[loads ? 0 : 1];
    if (values.starts_with('{')) values = values.substr(1, values.size() - 2);
    const std::vector<std::string_view> elements = split(values, ',');
    const std::optional<LiftedRegister> base = find(address.base);
    const std::string_view space = one.has("global")  ? "global"
                                   : one.has("local") ? "local"
                                                      : "generic";
    const std::string plain = fmt::format(
        "{}{}{}{}.{}", loads ? "ld" : "st", space == "generic" ? "" : fmt::format(".{}", space),
        reads_only(pointers_.param_behind(address.base)) ? ".nc" : "",
        elements.size() == 1 ? "" : fmt::format(".v{}", elements.size()), one.type());
    const bool is_pointer = pointers_.space_of(address.base) == space;
    const unsigned size = bits_of(one.type());
    if (one.opcode != plain || !base || base->bits != 64 || !address.offset ||
        (!is_pointer && space == "generic") || size < 8 || size * elements.size() > 128 ||
        size > 64)
      return {};
    const std::string type = fmt::format("{}{}", one.type()[0] == 's' ? 's' : 'u', size);
    const std::string run = fmt::format("Run<{}, {}>", type, elements.size());
    const std::string place =
        is_pointer ? fmt::format("*({}*)({} + s64({:#x}ull))", run, base->name, *address.offset)
                   : fmt::format("*({}*)__cvta_{}_to_generic({} + {:#x}ull)", run, space,
                                 base->value, *address.offset);
    std::string text;
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const std::optional<LiftedRegister> its = find(trim(elements[i]));
      const std::string value = bits(trim(elements[i]));
      if (!its && (loads || value.empty() || one.type()[0] == 'f')) return {};
      text += loads ? fmt::format(" {} = run.at[{}];", its->name, i)
                    : fmt::format("{}({}), ", type, value);
    }
    return loads ? fmt::format("{{ const {} run = {};{} }}", run, place, text)
                 : fmt::format("{} = {}{{{{{}}}}};", place, run, text);
  }

  const Folding& folding_;
  const std::array<unsigned, 3> block_;
  const Body body_;
  /// An instruction, a label, or a block with its braces.
  std::vector<std::span<const Statement>> runs_;
  std::map<std::string, LiftedRegister, std::less<>> registers_;
  std::map<std::string_view, std::string> locals_;
  std::set<std::string_view> read_;
  std::string arrays_;
  std::uint64_t local_bytes_ = 0;
  std::string declarations_;
  const Pointers pointers_;
  std::map<std::string_view, std::size_t> labels_;
  const Arithmetic arithmetic_{[this](std::string_view operand) { return bits(operand); },
                               [this](std::string_view operand) { return constant(operand); }};
};

/// `ptx`, with the code of `output` in its kernel.
std::string with_body(std::string_view ptx, const PtxItem& kernel, const std::string& declarations,
                      std::string_view output) {
  const Ptx optimised(output);
  if (optimised.items().size() != 1) no_variant("the optimiser has added to its module");
  std::string body = "{\n" + declarations + std::string(only_kernel(optimised).body.substr(1));
  for (std::size_t i = 0; i < kernel.param_names.size(); ++i)
    body = replace_all(body, fmt::format("[{}_param_{}]", lifted_name, i),
                       fmt::format("[{}]", kernel.param_names[i]));
  Edits edits(ptx);
  edits.replace(kernel.body, std::move(body));
  return edits.apply();
}

/// Each round can make constants of what the last had to leave opaque, such as a divisor.
std::string optimised_in_rounds(const Assembler& assembler, std::string ptx, const Folding& folding,
                                bool unrolls) {
  constexpr int most_rounds = 3;
  for (int round = 0; round < most_rounds; ++round) {
    const Ptx module(ptx);
    const PtxItem& kernel = only_kernel(module);
    try {
      Lifter lifter(kernel, folding);
      if (round != 0 && lifter.waiting() == 0 && !(unrolls && lifter.may_gain_by_unrolling()))
        break;
      const std::string next = with_body(ptx, kernel, lifter.declarations(),
                                         bare_ptx(assembler.optimise(lifter.source(unrolls))));
      const Ptx optimised(next);
      ptx = Lifter(only_kernel(optimised), folding).with_loads_of(lifter, next);
    } catch (const CompileError&) {
      if (round == 0 && !unrolls) throw;
      break;
    }
  }
  return ptx;
}

}  // namespace

std::string lifted_source(std::string_view ptx, const Folding& folding) {
  const Ptx module(ptx);
  return Lifter(only_kernel(module), folding).source(true);
}

std::string fold_values(const Assembler& assembler, const std::string& ptx,
                        const Folding& folding) {
  // The optimiser's time grows faster than the code, and is about a minute at twice this size.
  constexpr std::size_t most_bytes = std::size_t{512} << 10;
  if (!folding.requested && only_kernel(Ptx(ptx)).body.size() > most_bytes)
    no_variant("it has too much code to be optimised again");
  std::string folded = optimised_in_rounds(assembler, ptx, folding, false);
  if (const Ptx module(folded); !Lifter(only_kernel(module), folding).may_gain_by_unrolling())
    return folded;
  // So much more code pays only if it puts the arrays in registers, and still fits the device's
  // cache.
  constexpr std::size_t most_statements = 8000;
  std::string unrolled = optimised_in_rounds(assembler, folded, folding, true);
  const std::string_view body = only_kernel(Ptx(unrolled)).body;
  return !contains(body, ".local") && statements_of(body).size() <= most_statements ? unrolled
                                                                                    : folded;
}

}  // namespace cukiln::detail
