#include "worker/reflect/member_probe.hpp"

#include "model/type_name.hpp"
#include "support/text.hpp"
#include "worker/unit/probes.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>

namespace cukiln::detail {
namespace {

// Each tag is tried on each struct, and so is each name that has no tag.
constexpr std::size_t most_tries = 512;
constexpr std::size_t most_names = 4096;
/// As member_probes.cuh has it.
constexpr std::size_t most_records = 128;

/// In lists of 16, since the compiler is slow over long ones. The last is filled up with `filler`.
std::string in_sixteens(std::vector<std::string> items, std::string_view list, const char* filler) {
  items.resize((items.size() + 15) / 16 * 16, filler);
  std::vector<std::string> groups;
  for (std::size_t at = 0; at < items.size(); at += 16)
    groups.push_back(
        fmt::format("__ck::{}<{}>", list, join(std::span(items).subspan(at, 16), ", ")));
  return fmt::format("__ck::__l<{}>", join(groups, ", "));
}

struct MemberNames {
  /// That of the class which has them. Empty if it has none.
  std::string_view tag{};
  std::vector<std::string_view> names{};
};

/// Writes the templates that look for members, and the list of them.
struct Questions {
  void add(const MemberNames& group) {
    std::vector<std::string> members;
    for (const std::string_view name : group.names) {
      if (names.size() >= most_names ||
          tries.size() + (group.tag.empty() ? members.size() : 0) >= most_tries)
        break;
      // A macro of that name could stand for anything.
      definitions +=
          fmt::format("#ifndef {1}\n__CK_MEMBER({0}, {1})\n#endif\n", names.size(), name);
      members.push_back(fmt::format("__ck::__name<{}>", names.size()));
      names.emplace_back(name);
    }
    if (group.tag.empty() || members.empty()) {
      tries.insert(tries.end(), members.begin(), members.end());
      return;
    }
    // Here a macro may stand for the real tag.
    definitions += fmt::format(
        "#ifndef {1}\n__CK_TAG({0}, {1}, __ck::__ask<{2}>)\n#else\n__CK_TAG({0}, __any, "
        "__ck::__ask<{2}>)\n#endif\n",
        tries.size(), group.tag, join(members, ", "));
    tries.push_back(fmt::format("__ck::__tag<{}>", tries.size()));
  }

  std::vector<std::string> names{};
  std::vector<std::string> tries{};
  std::string definitions{};
};

/// Reads the numbers of an answer, which member_probes.cuh describes. Throws std::out_of_range.
class MemberProbeReader {
public:
  MemberProbeReader(std::string_view text, const std::vector<std::string>& names) : names_(names) {
    for (std::size_t at = 1; at < text.size(); ++at) {
      if (is_digit(text[at]) && !is_name_char(text[at - 1]))
        numbers_.push_back(leading_number(text.substr(at)));
    }
  }

  /// `slots` are the types that the other probes gave.
  TypeLayouts read(const std::vector<std::vector<DeviceTypeInfo>>& slots) {
    enum Tag { slot, root, record, member };
    shapes_.all.resize(next(), {ShapeKind::record});
    std::span<const DeviceTypeInfo> types;
    for (std::size_t records = 0; at_ < numbers_.size();) {
      const std::uint64_t tag = next();
      if (tag == slot) {
        types = slots.at(next());
      } else if (tag == root) {
        const ShapeIndex innermost = shape();
        if (types.empty()) continue;
        name_levels(types.front(), innermost);
        types = types.subspan(1);
      } else if (tag == record) {
        shapes_.all.at(records++).size = next();
      } else {
        Shape::Member found{names_.at(next()), next(), shape()};
        auto& members = shapes_.all.at(records - 1).members;
        if (std::ranges::count(members, found.name, &Shape::Member::name) == 0)
          members.push_back(std::move(found));
      }
    }
    return shapes_.is_sound() && !shapes_.named.empty() ? std::move(shapes_) : TypeLayouts();
  }

private:
  std::uint64_t next() { return numbers_.at(at_++); }

  ShapeIndex shape() {
    const auto kind = static_cast<ShapeKind>(next());
    if (kind == ShapeKind::record) return static_cast<ShapeIndex>(next());
    Shape found{kind, next()};
    if (found.has_inner()) found.inner = shape();
    return shared(found);
  }

  ShapeIndex shared(const Shape& shape) {
    const auto [known, is_new] = known_.try_emplace({shape.kind, shape.size, shape.inner});
    return is_new ? known->second = shapes_.add(shape) : known->second;
  }

  /// `index` is the shape of the innermost.
  void name_levels(const DeviceTypeInfo& type, ShapeIndex index) {
    if (type.back().kind != TypeKind::value || type.back().size == 0) return;
    shapes_.named.emplace(type.back().name, index);
    for (auto level = type.rbegin() + 1; level != type.rend(); ++level) {
      const bool is_view = level->kind == TypeKind::view;
      index = shared({is_view ? ShapeKind::view : ShapeKind::pointer, level->size, index});
      shapes_.named.emplace(level->name, index);
    }
  }

  const std::vector<std::string>& names_;
  std::vector<std::uint64_t> numbers_;
  std::size_t at_ = 0;
  TypeLayouts shapes_;
  std::map<std::tuple<ShapeKind, std::uint64_t, ShapeIndex>, ShapeIndex> known_;
};

}  // namespace

std::vector<std::string> MemberProbe::after(std::vector<std::string> probes, Unit& unit,
                                            Start start) {
  probes_.clear();
  const Outline& outline = unit.outline();
  Questions questions;
  for (const Declaration* one : reached_types(outline, probes, start)) {
    MemberNames group{outline.text()[one->tag].text};
    for (const std::size_t child : outline.children(outline.index_of(*one))) {
      for (const Declarator& member : outline[child].declarators) {
        if (outline.is_data_member(outline[child]) && member.name != none && member.width == none)
          group.names.push_back(outline.text()[member.name].text);
      }
    }
    questions.add(group);
  }
  was_full_ = questions.tries.size() > most_records;
  if (questions.names.empty() || probes.empty()) return probes;
  // Those of float4 and its kin, which are built into NVRTC.
  questions.add({.names = {"x", "y", "z", "w"}});

  names_ = std::move(questions.names);
  std::vector<std::string> slots;
  for (std::size_t i = 0; i < probes.size(); ++i)
    slots.push_back(fmt::format("__ck::__asked<{}>", i));
  probes.push_back(
      fmt::format("#include \"{}/cukiln/detail/member_probes.cuh\"\n{}"
                  "using __ck_roots = {}; using __ck_names = {};\n"
                  "struct __ck_all : __ck::__all_records<__ck_roots, __ck_names> {{}};\n"
                  "__ck::__survey<__ck_all, __ck_roots, __ck_names>",
                  header_folder, questions.definitions, in_sixteens(slots, "__l", "void"),
                  in_sixteens(questions.tries, "__ask", "__ck::__name<-1>")));
  return probes_ = std::move(probes);
}

TypeLayouts MemberProbe::read(const std::map<std::string, std::string>& answers) const {
  const auto answer = probes_.empty() ? answers.end() : answers.find(probes_.back());
  if (answer == answers.end()) return {};
  std::vector<std::vector<DeviceTypeInfo>> slots;
  for (std::size_t i = 0; i + 1 < probes_.size(); ++i) {
    const auto found = answers.find(probes_[i]);
    slots.push_back((found == answers.end() ? std::nullopt : read_slot(found->second))
                        .value_or(std::vector<DeviceTypeInfo>()));
  }
  try {
    return MemberProbeReader(demangle(answer->second).value_or(""), names_).read(slots);
  } catch (const std::out_of_range&) {
    return {};
  }
}

}  // namespace cukiln::detail
