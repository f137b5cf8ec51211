#include "c/tags.hpp"

#include "c/spelling.hpp"
#include "model/type_name.hpp"
#include "support/archive.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace cukiln::detail {
namespace {

/// From 1, so that an argument that was only zeroed is refused.
enum Tag { tag_int = 1, tag_uint, tag_double, tag_bool, tag_pointer, tag_value };
constexpr int baked_bit = 0x100;

int kind_of(const cukiln_arg& arg) { return arg.tag & ~baked_bit; }
bool names_its_type(const cukiln_arg& arg) { return kind_of(arg) >= tag_pointer; }

bool is_whole(const cukiln_arg& arg) {
  const int kind = kind_of(arg);
  return kind >= tag_int && kind <= tag_value && (!names_its_type(arg) || arg.type) &&
         (kind != tag_value || (arg.value.address && arg.size != 0));
}

/// Null unless it is one of these.
template <class... Numbers>
const HostType* number_named(const std::string& name) {
  for (const HostType* type : {&Argument<Numbers, false>::type...}) {
    if (demangle(type->pointer->name()) == name + '*') return type;
  }
  return nullptr;
}

/// A HostType that is yet to be given the address of its name.
struct NamedType {
  HostType type;
  std::string name{};
};

NamedType describe_pointer(const SpelledType& element) {
  return {{Form::pointer, element.is_const, 1, 0, 0, nullptr}, element.name};
}

NamedType describe_arg(const cukiln_arg& arg, std::string_view own_types) {
  switch (kind_of(arg)) {
    case tag_int: return {Argument<long long, false>::type};
    case tag_uint: return {Argument<unsigned long long, false>::type};
    case tag_double: return {Argument<double, false>::type};
    case tag_bool: return {Argument<bool, false>::type};
    case tag_pointer: return describe_pointer(read_type(arg.type, own_types));
    default: break;
  }
  const std::string name = read_type(arg.type, own_types).name;
  const HostType* number =
      number_named<bool, char, signed char, unsigned char, short, unsigned short, int, unsigned,
                   long, unsigned long, long long, unsigned long long, Int128, Uint128, float,
                   double>(name);
  if (!number && !name.ends_with('*')) return {{Form::value, false, 0, arg.size, 0, nullptr}, name};
  if (const std::size_t size = number ? number->size : sizeof(void*); arg.size != size)
    throw ArgumentError(fmt::format("{} has {} bytes, not {}", name, size, arg.size));
  return number ? NamedType{*number}
                : describe_pointer(read_type(name.substr(0, name.size() - 1), own_types));
}

/// Kernels keep a plan for each list, so handles that come and go must not bring new ones.
TypeList& list_for_good(std::vector<NamedType> types) {
  struct Kept {
    std::vector<NamedType> types;
    std::vector<const HostType*> list;
    TypeList whole{nullptr};
  };
  std::string key;
  for (const auto& [type, name] : types) {
    key += encode(type.form, type.read_only, type.size, type.is_baked,
                  std::string_view(type.pointer ? type.pointer->name() : ""), name);
  }
  static std::mutex mutex;
  static auto* const lists = new std::map<std::string, Kept>;
  const std::lock_guard lock(mutex);
  Kept& kept = (*lists)[key];
  if (kept.list.empty()) {
    kept.list.reserve(types.size() + 1);
    kept.types = std::move(types);
    for (auto& [type, name] : kept.types) {
      if (!name.empty()) type.name = name.c_str();
      kept.list.push_back(&type);
    }
    kept.list.push_back(nullptr);
    kept.whole.types = kept.list.data();
  }
  return kept.whole;
}

/// Nothing if it has no one signature.
std::string parameter_types(const Kernel& kernel) {
  std::string all;
  try {
    for (const Parameter& param : kernel.info().params) all += param.type + ',';
  } catch (const Error&) {
    return {};
  }
  return all;
}

}  // namespace

SeenTypes::Seen& SeenTypes::add(const Kernel& kernel, std::span<const cukiln_arg> args) {
  const std::string own_types = parameter_types(kernel);
  std::vector<Spelling> spellings;
  std::vector<NamedType> types;
  for (const cukiln_arg& arg : args) {
    const std::size_t number = types.size() + 1;
    if (!is_whole(arg)) {
      throw ArgumentError(
          fmt::format("argument {} lacks its type or value: make it with cukiln_int, "
                      "cukiln_pointer and the like",
                      number));
    }
    try {
      types.push_back(describe_arg(arg, own_types));
    } catch (const ArgumentError& error) {
      throw ArgumentError(fmt::format("argument {}: {}", number, error.what()));
    }
    HostType& type = types.back().type;
    type.is_baked = (arg.tag & baked_bit) != 0;
    if (type.is_baked && type.form == Form::pointer)
      throw ArgumentError(fmt::format("argument {} is a pointer, which cannot be baked", number));
    spellings.push_back({arg.tag, arg.size, names_its_type(arg) ? arg.type : "",
                         kind_of(arg) == tag_value && type.form == Form::pointer});
  }
  return seen_.add([&] { return Seen{std::move(spellings), list_for_good(std::move(types))}; });
}

TypeList& SeenTypes::lower(const Kernel& kernel, std::span<const cukiln_arg> args, Slot* slots) {
  // By their text, since a caller may write another name at the same address.
  const auto is_same = [](const Spelling& known, const cukiln_arg& arg) {
    return known.tag == arg.tag && known.size == arg.size && is_whole(arg) &&
           (!names_its_type(arg) || std::strcmp(known.type.c_str(), arg.type) == 0);
  };
  Seen* seen = seen_.find([&](const Seen& one) {
    return std::equal(one.args.begin(), one.args.end(), args.begin(), args.end(), is_same);
  });
  if (!seen) [[unlikely]]
    seen = &add(kernel, args);
  for (std::size_t i = 0; i < args.size(); ++i) {
    slots[i] = {names_its_type(args[i]) ? args[i].value.address : &args[i].value, 0};
    if (seen->args[i].holds_pointer)
      std::memcpy(&slots[i].address, args[i].value.address, sizeof(void*));
  }
  return seen->types;
}

}  // namespace cukiln::detail

using namespace cukiln::detail;

cukiln_arg cukiln_int(long long value) { return {tag_int, nullptr, 0, {.signed_integer = value}}; }
cukiln_arg cukiln_uint(unsigned long long value) {
  return {tag_uint, nullptr, 0, {.unsigned_integer = value}};
}
cukiln_arg cukiln_double(double value) { return {tag_double, nullptr, 0, {.floating = value}}; }
cukiln_arg cukiln_bool(int value) { return {tag_bool, nullptr, 0, {.signed_integer = value != 0}}; }
cukiln_arg cukiln_pointer(const void* device, const char* type) {
  return {tag_pointer, type, 0, {.address = device}};
}
cukiln_arg cukiln_value(const void* host, size_t size, const char* type) {
  return {tag_value, type, size, {.address = host}};
}
cukiln_arg cukiln_baked(cukiln_arg arg) {
  arg.tag |= baked_bit;
  return arg;
}
