// Where NVRTC lays out a class otherwise than g++ does.

#include "support/text.hpp"
#include "worker/respell/respell.hpp"

namespace cukiln::detail {
namespace {

/// An `alignas`, or the `aligned` within a list of attributes.
struct Alignment {
  std::size_t begin;
  std::size_t end;
  std::string number;
  bool is_standard;
};

/// An expression for the greatest of the numbers.
std::string greatest(const std::vector<std::string>& numbers) {
  std::string text = numbers.front();
  for (std::size_t i = 1; i < numbers.size(); ++i)
    text = fmt::format("::__ck_most({}, {})", text, numbers[i]);
  return text;
}

class ClassRespeller {
public:
  ClassRespeller(const Outline& outline, const Corrections& corrections, Draft& draft)
      : outline_(outline), text_(outline.text()), draft_(draft), packings_(text_.packings()) {
    for (const std::size_t token : corrections.low_alignments)
      too_low_.insert(outline.around(token));
  }

  void respell(const Declaration& one) {
    const std::size_t close = text_.after(one.body) - 1;
    const std::size_t head = one.key + (is_among(text_[one.key + 1].text, "class struct") ? 1 : 0);
    unsigned traits = 0;
    const std::size_t head_end = outline_.grammar().past_attributes(head + 1, traits);
    const std::size_t tail_end = outline_.grammar().past_attributes(close + 1, traits);
    limit_ = std::prev(packings_.upper_bound(close))->second;
    is_packed_ = packs(head, head_end) || packs(close, tail_end);
    alignments_.clear();
    std::vector<Alignment> stated = alignments_in(head + 1, head_end);
    std::ranges::move(alignments_in(close + 1, tail_end), std::back_inserter(stated));
    if (one.kind != Kind::record) stated.clear();

    // NVRTC ignores the attributes that follow the brace.
    std::string moved;
    for (std::size_t at = close + 1; at < tail_end && text_[at].text.starts_with("__attribute");
         at = text_.after(at + 1))
      moved += take_without(at, text_.after(at + 1), stated);
    std::vector<const Declaration*> members;
    for (const std::size_t child : outline_.children(outline_.index_of(one))) {
      if (outline_.is_data_member(outline_[child])) members.push_back(&outline_[child]);
    }
    for (const Declaration* member : members) respell_member(*member);
    if (members.size() > 1) respell_array(*members.back(), *members.end()[-2]);
    // Of several alignments g++ takes the last. NVRTC lets `aligned` lower the natural one, which
    // g++ does not. With `alignas` that is an error, after which it is left out. In a packed class
    // it stays one, as nvcc lowers it there for the device and not for the host.
    if (!alignments_.empty() || !std::ranges::all_of(stated, &Alignment::is_standard)) {
      for (const Alignment& it : stated) draft_.drop(it.begin, it.end);
      if (!stated.empty()) alignments_.push_back(stated.back().number);
      if (is_packed_ || !too_low_.contains(outline_.index_of(one)))
        moved.insert(0, fmt::format(" alignas({})", greatest(alignments_)));
    }
    if (!moved.empty()) draft_.insert_after(head, moved);
  }

  /// `p->values` becomes `p->values()`, for the trailing arrays that became functions.
  void respell_uses() {
    for (const Declaration& one : outline_.all()) {
      for (const Declarator& other : one.declarators) {
        const auto array = arrays_.find(text_[other.name].text);
        if (array == arrays_.end() || !outline_.is_member(one) || one.kind == Kind::function ||
            is_trailing_array(other))
          continue;
        draft_.refuse(array->second,
                      "an array member with no size needs a name that no other member has");
      }
    }
    for (std::size_t at = 0; !arrays_.empty() && at < text_.size(); ++at) {
      if ((text_[at - 1] == "." || text_.spells(at - 2, "->")) && text_[at + 1] != "(" &&
          arrays_.contains(text_[at].text) && text_.is_for_nvcc(at))
        draft_.insert_after(at, "()");
    }
  }

private:
  /// Those that lie in no other brackets.
  [[nodiscard]] std::vector<Alignment> alignments_in(std::size_t at, std::size_t end) const {
    std::vector<Alignment> found;
    const auto add = [&](std::size_t word) {
      const std::size_t after = text_[word + 1] == "(" ? text_.after(word + 1) : word + 1;
      const std::string number = text_.run(word + 2, after - 1).spelling();
      found.push_back({word, after, number.empty() ? "16" : number, text_[word] == "alignas"});
    };
    for (; at < end; at = text_.after(at)) {
      if (text_[at] == "alignas") add(at);
      if (!text_[at].text.starts_with("__attribute")) continue;
      for (std::size_t item = at + 3; item < text_.after(at + 1); item = text_.after(item)) {
        if (text_[item] == "aligned" || text_[item] == "__aligned__") add(item);
      }
    }
    return found;
  }

  /// Drops the tokens, and gives the spelling of those that are not among `left_out`.
  std::string take_without(std::size_t begin, std::size_t end,
                           const std::vector<Alignment>& left_out) {
    std::string text = " ";
    for (const Alignment& it : left_out) {
      if (it.begin < begin || it.begin >= end) continue;
      text += draft_.take(begin, it.begin);
      begin = it.end;
    }
    return text + draft_.take(begin, end);
  }

  [[nodiscard]] bool packs(std::size_t begin, std::size_t end) const {
    for (; begin < end; ++begin) {
      if (text_[begin] == "packed" || text_[begin] == "__packed__") return true;
    }
    return false;
  }

  /// The specifiers of a member, without its attributes.
  [[nodiscard]] std::string type_of(const Declaration& member) const {
    std::string type;
    const std::size_t end = member.declarators.front().begin;
    unsigned traits = 0;
    for (std::size_t at = member.begin;
         (at = outline_.grammar().past_attributes(at, traits)) < end;) {
      const std::size_t next = std::min(outline_.grammar().step(at), end);
      if (text_[at] != "mutable") type += text_.run(at, next).spelling() + ' ';
      at = next;
    }
    return type;
  }

  /// No alignment of 8 or more can be too low for it.
  [[nodiscard]] bool is_scalar(const Declaration& member) const {
    const std::string type = type_of(member);
    return member.declarators.front().is_indirect ||
           std::ranges::all_of(split(type, ' '), [](std::string_view word) {
             return is_among(word,
                             "const volatile bool char short int signed unsigned long float") ||
                    word == "double";
           });
  }

  void respell_member(const Declaration& member) {
    if (member.declarators.empty()) return;
    const Declarator& first = member.declarators.front();
    const std::size_t start = member.defines_type() ? first.begin : member.begin;
    const std::vector<Alignment> common = alignments_in(start, first.begin);
    for (const Declarator& one : member.declarators) {
      std::vector<Alignment> stated = common;
      std::ranges::move(alignments_in(one.begin, one.type_end()), std::back_inserter(stated));
      if (!stated.empty() && one.name != none) align_member(member, one, stated);
    }
    if (limit_ != 0) pack_bit_fields(member);
    if (limit_ == 0 && is_arm_host) align_to_unnamed_bit_fields(member);
  }

  /// Of several alignments a member gets the greatest.
  void align_member(const Declaration& member, const Declarator& one,
                    const std::vector<Alignment>& stated) {
    const bool lowers = is_packed_ || packs(member.begin, member.end);
    std::vector<std::string> numbers;
    std::ranges::transform(stated, std::back_inserter(numbers), &Alignment::number);
    if (limit_ != 0) {
      const std::string natural = lowers            ? "1"
                                  : one.is_indirect ? "8"
                                                    : fmt::format("alignof({})", type_of(member));
      require(member, fmt::format("{} <= {}", greatest({greatest(numbers), natural}), limit_),
              "an aligned member");
    }
    const bool is_safe =
        stated[0].is_standard || lowers || (leading_number(numbers[0]) >= 8 && is_scalar(member));
    if (stated.size() == 1 && is_safe &&
        (member.declarators.size() == 1 || stated[0].begin >= member.declarators.front().begin))
      return;
    for (const Alignment& it : stated) draft_.drop(it.begin, it.end);
    if (lowers) {
      draft_.insert_after(one.type_end() - 1,
                          fmt::format(" __attribute__((aligned({})))", greatest(numbers)));
    } else if (!too_low_.contains(outline_.index_of(member))) {
      draft_.insert_after(one.name, fmt::format(" alignas({}) ", greatest(numbers)));
    }
  }

  /// For where nvcc's own two passes agree only on that condition.
  void require(const Declaration& member, const std::string& condition, std::string_view what) {
    draft_.insert_after(
        member.end - 1,
        fmt::format(
            " static_assert({}, \"under this #pragma pack, nvcc lays out {} otherwise for the "
            "host than for the device: use the attribute packed\");",
            condition, what));
  }

  /// Under `#pragma pack` a bit-field may straddle its units, though its type still aligns the
  /// class.
  void pack_bit_fields(const Declaration& member) {
    for (const Declarator& one : member.declarators) {
      if (one.width == none) continue;
      const std::string alignment =
          fmt::format("::__ck_least({}, alignof({}))", limit_, type_of(member));
      draft_.insert_after(one.type_end() - 1, " __attribute__((packed))");
      if (one.name != none) {
        alignments_.push_back(alignment);
      } else {
        const std::string width =
            text_.run(one.width + 1, outline_.grammar().until(one.width, ",")).spelling();
        require(member, fmt::format("{} == 1 && ({}) != 0", alignment, width),
                "a bit-field with no name");
      }
    }
  }

  void align_to_unnamed_bit_fields(const Declaration& member) {
    for (const Declarator& one : member.declarators) {
      if (one.width == none || one.name != none) continue;
      if (!is_packed_ && !packs(member.begin, member.end)) {
        alignments_.push_back(fmt::format("alignof({})", type_of(member)));
      } else if (text_[one.width + 1] == "0") {
        draft_.refuse(one.width, "on Arm, a packed class cannot have a bit-field of width 0");
      }
    }
  }

  [[nodiscard]] bool is_trailing_array(const Declarator& one) const {
    return one.name != none && text_[one.name + 1] == "[" && one.value == none &&
           (text_[one.name + 2] == "]" ||
            (text_[one.name + 2] == "0" && text_[one.name + 3] == "]"));
  }

  /// NVRTC has no member of size 0. So a function gives what lies after the member before it. That
  /// does not compile if the member is a reference, and nor does the size of the array.
  void respell_array(const Declaration& member, const Declaration& previous) {
    if (member.declarators.size() != 1 || !is_trailing_array(member.declarators.front())) return;
    const Declarator& array = member.declarators.front();
    const std::string_view name = text_[array.name].text;
    const std::size_t inner = text_.after(array.name + 1);
    const Declaration& owner = outline_[member.parent];
    if (previous.declarators.empty() || previous.declarators.back().width != none ||
        text_[owner.key] == "union" || member.defines_type() ||
        !alignments_in(member.begin, member.end).empty())
      return;
    const std::string element = type_of(member) + text_.run(array.begin, array.name).spelling() +
                                text_.run(inner, array.end).spelling();
    const std::string alignment = is_packed_ ? "1"
                                             : fmt::format("::__ck_least({}, alignof({}))",
                                                           limit_ ? limit_ : 1 << 30, element);
    alignments_.push_back(alignment);
    draft_.drop(member.begin, member.end);
    for (const std::string_view qualifier : {"", "const"}) {
      draft_.insert_after(
          member.begin,
          fmt::format(
              "__device__ {0} ::__ck_array<{1}>& {2}() {0} {{ return *({0} ::__ck_array<{1}>*)"
              "::__ck_after(this, (decltype({3})*)&{3}, sizeof {3}, {4}); }} ",
              qualifier, element, name, text_[previous.declarators.back().name].text, alignment));
    }
    // Its own methods name it alone.
    for (std::size_t at = owner.body; at < text_.after(owner.body); ++at) {
      const Token& before = text_[at - 1];
      if (text_[at] == name && text_[at + 1] == "[" && at != array.name && before != "." &&
          !text_.spells(at - 2, "->") && (!text_.is_name(at - 1) || before == "return"))
        draft_.insert_after(at, "()");
    }
    arrays_.emplace(name, member.begin);
  }

  const Outline& outline_;
  const Preprocessed& text_;
  Draft& draft_;
  const std::map<std::size_t, std::size_t> packings_;
  std::set<std::size_t> too_low_;
  /// With the token at which each is declared.
  std::map<std::string_view, std::size_t> arrays_;

  /// Of the class in hand.
  std::size_t limit_ = 0;
  bool is_packed_ = false;
  /// What its members add to its own alignment.
  std::vector<std::string> alignments_;
};

}  // namespace

void respell_classes(const Outline& outline, const Corrections& corrections, Draft& draft) {
  ClassRespeller respeller(outline, corrections, draft);
  for (const Declaration& one : outline.all()) {
    if (one.defines_type() && outline.text().is_for_nvcc(one.begin)) respeller.respell(one);
  }
  respeller.respell_uses();
}

}  // namespace cukiln::detail
