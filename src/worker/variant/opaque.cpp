#include "worker/variant/opaque.hpp"

#include "support/text.hpp"
#include "worker/source/edits.hpp"
#include "worker/variant/assembler.hpp"

#include <map>

namespace cukiln::detail {
namespace {

/// From the least to the most that the optimiser must respect.
enum class Effect : std::uint8_t { none, stays_in_order, touches_memory };

constexpr std::string_view computing =
    "add sub mul mad mul24 mad24 sad div rem abs neg min max popc clz bfind fns brev bfe bfi bmsk "
    "szext dp4a dp2a testp copysign "
    "fma rcp sqrt rsqrt sin cos lg2 ex2 tanh set setp selp slct and or xor not cnot lop3 shf shl "
    "shr mov prmt cvt cvta isspacep "
    "mapa getctarank createpolicy vadd vsub vabsdiff vmin vmax vset vshl vshr vmad vadd2 vsub2 "
    "vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4";
constexpr std::string_view ordered =
    "addc subc madc shfl vote match redux activemask elect mma movmatrix tex tld4 txq suq";
constexpr std::string_view touching =
    "ld ldu st atom red suld sust sured ldmatrix stmatrix wmma bar barrier mbarrier membar fence "
    "cp prefetch prefetchu discard "
    "applypriority griddepcontrol nanosleep trap brkpt pmevent call";

Effect effect_of(const Statement& one) {
  if (one.is("ld") && one.has("param param::entry")) return Effect::none;
  if (one.is("ld") && one.has("const nc")) return Effect::stays_in_order;
  // A call by the usual convention passes all in parameters.
  if (one.is(touching) && !(one.is("call") && contains(one.text, "%")))
    return Effect::touches_memory;
  if (one.is(ordered) || one.is("bra") || one.has("cc")) return Effect::stays_in_order;
  if (!one.is(computing))
    no_variant(fmt::format("its instruction {} is not understood", one.opcode));
  const auto ticks = [](std::string_view name) {
    return std::ranges::any_of(std::array{"%clock", "%globaltimer", "%pm", "%smid", "%warpid"},
                               [&](const char* start) { return name.starts_with(start); });
  };
  return std::ranges::any_of(inputs_of(one), ticks) ? Effect::stays_in_order : Effect::none;
}

class OpaqueRun {
public:
  using Find = std::function<std::optional<LiftedRegister>(std::string_view)>;

  OpaqueRun(std::span<const Statement> run, const Find& find) : find_(find) {
    for (const Statement& one : run) {
      if (one.kind == Statement::Kind::label) inner_.emplace(one.opcode);
      if (one.kind == Statement::Kind::directive)
        std::ranges::move(declared_by(one), std::inserter(inner_, inner_.end()));
    }
    for (const std::string& name : inner_) {
      if (find(name)) no_variant(fmt::format("its inline PTX declares {} again", name));
    }
    const bool branches =
        std::ranges::any_of(run, [](const Statement& one) { return one.is("bra"); });
    for (const Statement& one : run) {
      if (one.kind != Statement::Kind::instruction) continue;
      effect_ = std::max(effect_, effect_of(one));
      if (one.is("bra") && (one.operands.empty() || !inner_.contains(one.operands[0])))
        no_variant("its inline PTX jumps out of its block");
      const bool is_guarded = run.size() > 1 && !one.guard.empty();
      for (const std::string_view name : inputs_of(one)) note(name, true, false);
      for (const std::string_view name : names_in(is_guarded ? one.guard : ""))
        note(name, true, false);
      for (const std::string_view name : names_in(one.has_result() ? one.operands[0] : ""))
        note(name, is_guarded || branches, true);
    }
    const Statement& last = run.back();
    if (run.size() == 1 && last.opcode.empty()) no_variant("its PTX has a stray brace");
    text_ = {run.size() == 1 ? last.opcode.begin() : run[0].text.begin(), last.text.end()};
  }

  [[nodiscard]] std::string cpp() {
    std::stable_partition(operands_.begin(), operands_.end(), std::mem_fn(&Operand::is_written));
    Edits edits(text_);
    std::string before;
    std::string after;
    std::array<std::vector<std::string>, 2> lists;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const auto& [lifted, places, is_read, is_written] = operands_[i];
      // A percent sign is doubled below, so this stands for one that is not.
      std::string spelling = fmt::format("\x01{}", i);
      if (lifted.bits == 1) {
        // A predicate can only be passed as a number.
        const std::string own = "%ck_" + lifted.name;
        before += fmt::format(".reg .pred {}; ", own);
        if (is_read) before += fmt::format("setp.ne.u32 {}, {}, 0; ", own, spelling);
        if (is_written) after += fmt::format(" selp.u32 {}, 1, 0, {};", spelling, own);
        spelling = own;
      }
      for (const std::string_view place : places) edits.replace(place, spelling);
      const char size = lifted.bits == 16 ? 'h' : lifted.bits == 64 ? 'l' : 'r';
      lists.at(is_written ? 0 : 1)
          .push_back(fmt::format(R"("{}{}"({}))",
                                 !is_written ? ""
                                 : is_read   ? "+"
                                             : "=",
                                 size, is_written ? lifted.name : lifted.value));
    }
    std::string text = edits.apply() + (text_.ends_with('}') && text_.starts_with('{') ? "" : ";");
    if (!before.empty()) text = fmt::format("{{{}{}{}}}", before, text, after);
    return fmt::format(R"(asm {}("{}" : {} : {}{});)", effect_ == Effect::none ? "" : "volatile",
                       escaped_for_cpp(replace_all(replace_all(text, "%", "%%"), "\x01", "%")),
                       join(lists[0], ", "), join(lists[1], ", "),
                       effect_ == Effect::touches_memory ? R"( : "memory")" : "");
  }

private:
  struct Operand {
    LiftedRegister lifted;
    std::vector<std::string_view> places{};
    bool is_read = false;
    bool is_written = false;
  };

  void note(std::string_view name, bool reads, bool writes) {
    const std::optional<LiftedRegister> lifted = find_(name);
    if (!lifted) return;
    auto known = std::ranges::find(operands_, lifted->name,
                                   [](const Operand& one) { return one.lifted.name; });
    if (known == operands_.end()) known = operands_.insert(known, {*lifted});
    known->places.push_back(name);
    known->is_read |= reads;
    known->is_written |= writes;
  }

  const Find& find_;
  std::set<std::string, std::less<>> inner_;
  std::vector<Operand> operands_;
  std::string_view text_;
  Effect effect_ = Effect::none;
};

}  // namespace

std::string opaque_statement(
    std::span<const Statement> run,
    const std::function<std::optional<LiftedRegister>(std::string_view)>& find) {
  return OpaqueRun(run, find).cpp();
}

}  // namespace cukiln::detail
