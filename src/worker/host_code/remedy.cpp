#include "worker/host_code/remedy.hpp"

#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/host_code/scopes.hpp"

namespace cukiln::detail {
namespace {

class Mender {
public:
  Mender(const Outline& outline, const ProgramNames& names, const Reach& reach, std::size_t token,
         std::string_view error)
      : outline_(outline),
        text_(outline.text()),
        names_(names),
        reach_(reach),
        token_(token),
        error_(error),
        is_users_(text_.origin_of(token) == Origin::user) {}

  [[nodiscard]] std::optional<Remedy> run(std::size_t index) const {
    const Declaration& one = outline_[index];
    if (one.has(trait::local) ||
        (one.parent != none && outline_[one.parent].kind == Kind::enumeration))
      return run(one.parent);
    if (one.has(trait::global) &&
        (text_.is_for_nvcc(one.begin) || is_used(one.name(), Reach::inspected)))
      return {};
    const std::optional<Fate> fate = reach_.fates[index] == Fate::hidden ? of_hidden()
                                     : one.kind == Kind::function        ? of_function(one)
                                     : outline_.is_member(one)           ? of_member(one)
                                                                         : of_other(one);
    if (fate && *fate > reach_.fates[index]) return Remedy{index, *fate};
    // What a class cannot do without takes the class with it.
    return outline_.is_member(one) && !is_device_only(one) ? run(one.parent) : std::nullopt;
  }

private:
  [[nodiscard]] bool is_used(std::size_t name, Reach::Use use) const {
    return (reach_.uses[names_.at(name)] & use) != 0;
  }
  [[nodiscard]] bool is_device_only(const Declaration& one) const {
    return is_users_ && one.has(trait::device) && !one.has(trait::host);
  }
  /// Its name clashes with one of NVRTC's own.
  [[nodiscard]] std::optional<Fate> of_hidden() const {
    return is_users_ ? std::nullopt : std::optional(Fate::dropped);
  }

  /// Whether the error lies in the name of a type that starts at `at`, and that is a class which
  /// device code lacks. An unknown name may be an alias of `int`, unless it is the library's.
  [[nodiscard]] bool lacks_class_at(std::size_t at) const {
    const Grammar::Name name = names_.type_at(at);
    return name.last != none && at <= token_ && token_ <= name.last &&
           (names_.class_behind(name.last) != none ||
            (text_[name.owner] == "std" && !text_[name.last].text.ends_with("_t")));
  }

  /// No call from device code can then match it.
  [[nodiscard]] bool takes_lacking_class(const Declaration& one) const {
    return one.parameters != none &&
           std::ranges::any_of(outline_.parameters(one.parameters), [&](const Declaration& it) {
             return it.kind != Kind::opaque && it.declarators.front().value == none &&
                    lacks_class_at(it.begin);
           });
  }

  [[nodiscard]] std::optional<Fate> of_function(const Declaration& one) const {
    if (is_device_only(one)) return {};
    const bool is_inspected = !one.has(trait::is_operator) && is_used(one.name(), Reach::inspected);
    // Without its body it is no constant and has no type, which a template may take in silence.
    if (token_ >= one.body) {
      const bool matters = is_inspected && is_users_ && one.has(trait::constant | trait::deduced);
      return matters ? std::nullopt : std::optional(Fate::bodiless);
    }
    // As in `Timer timer(clock);`, which reads as a function.
    if (is_about(error_, Topic::dynamic_initialiser)) return Fate::hidden;
    if (one.has(trait::specialisation) && specialises_for_lacking_class(one)) return Fate::dropped;
    const bool is_member = outline_.is_member(one) && !one.has(trait::is_friend);
    if (is_member && names_.is(one.name(), ProgramNames::names_virtual)) return {};
    const bool may_be_meant = one.has(trait::constant | trait::device) ||
                              (is_inspected && !one.has(trait::untyped)) ||
                              (is_member && one.has(trait::untyped) && has_defaults_only(one));
    if (may_be_meant && is_users_ && !takes_lacking_class(one)) return {};
    // A class that loses its own assignment would become trivial.
    const bool is_assignment =
        one.has(trait::is_operator) && text_[one.name() + 1] == "=" && text_[one.name() + 2] == "(";
    if (is_member && is_assignment && !takes_lacking_class(one)) return {};
    const bool hides = one.owner == none &&
                       !one.has(trait::is_operator | trait::is_friend | trait::specialisation) &&
                       (is_member || !one.has(trait::untyped));
    return hides ? Fate::hidden : Fate::dropped;
  }

  [[nodiscard]] bool has_defaults_only(const Declaration& one) const {
    const std::vector<Declaration> all = outline_.parameters(one.parameters);
    return all.empty() || all[0].kind == Kind::opaque || all[0].declarators.front().value != none;
  }

  [[nodiscard]] std::optional<Fate> of_member(const Declaration& one) const {
    if (one.kind == Kind::assertion || one.has(trait::is_friend)) return Fate::dropped;
    if (one.kind != Kind::variable || one.has(trait::device | trait::is_template)) return {};
    if (one.has(trait::is_static)) return Fate::hidden;
    if (is_in_mere_scope(outline_, reach_, one)) return Fate::hidden;
    const Declarator& only = one.declarators.front();
    if (one.declarators.size() != 1) return {};
    if (token_ > only.value && only.name + 1 == only.value) return Fate::bodiless;
    // A pointer takes the same room whatever it points to.
    const bool is_pointer = text_[only.name - 1] == "*" && only.name + 1 == only.end;
    return is_pointer && !is_used(only.name, Reach::member) ? std::optional(Fate::hidden)
                                                            : std::nullopt;
  }

  [[nodiscard]] bool specialises_for_lacking_class(const Declaration& one) const {
    if (one.arguments == none) return false;
    // The template itself is unknown.
    if (token_ > one.head && token_ < one.arguments) return true;
    std::size_t at = one.arguments;
    do {
      if (lacks_class_at(at + 1)) return true;
      at = outline_.grammar().until(at + 1, ",>");
    } while (text_[at] == ",");
    return false;
  }

  [[nodiscard]] std::optional<Fate> of_other(const Declaration& one) const {
    const bool runs = is_about(error_, Topic::dynamic_initialiser);
    if (is_device_only(one) || one.kind == Kind::space) return {};
    if (one.kind == Kind::opaque) return of_hidden();
    if (one.kind == Kind::directive || one.kind == Kind::assertion ||
        one.kind == Kind::instantiation || one.has(trait::is_operator))
      return Fate::dropped;
    if (runs && one.kind == Kind::record && token_ > one.body) return Fate::bodiless;
    const std::size_t index = outline_.index_of(one);
    if (runs && reach_.fates[index] == Fate::whole && foldable_const(outline_, one) != none)
      return Fate::folded;
    if (one.has(trait::specialisation) && specialises_for_lacking_class(one)) return Fate::dropped;
    if (one.owner == none) return Fate::hidden;
    // A member that is defined outside its class stays declared, and a use of it fails.
    return one.has(trait::specialisation) ? of_hidden() : Fate::dropped;
  }

  const Outline& outline_;
  const Preprocessed& text_;
  const ProgramNames& names_;
  const Reach& reach_;
  const std::size_t token_;
  const std::string_view error_;
  const bool is_users_;
};

}  // namespace

std::optional<Remedy> find_remedy(const Outline& outline, const ProgramNames& names,
                                  const Reach& reach, std::size_t token, std::string_view error) {
  const std::size_t index = outline.around(token);
  if (index == none) return {};
  if (is_about(error, Topic::failed_assertion) && outline.text().origin_of(token) == Origin::user)
    return {};
  return Mender(outline, names, reach, token, error).run(index);
}

}  // namespace cukiln::detail
