#include "described_launch.hpp"

#include "driver/api.hpp"
#include "support/archive.hpp"
#include "support/text.hpp"

namespace bench {
namespace {

cukiln::Dim3 dimensions(std::vector<unsigned> sizes) {
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

struct Element {
  std::size_t size;
  const char* type;
};

Element element_of(const Json& spec) {
  static const std::map<std::string, Element> all{
      {"float", {4, "float"}}, {"double", {8, "double"}}, {"half", {2, "__half"}},
      {"int", {4, "int"}},     {"long", {8, "long"}},     {"short", {2, "short"}},
      {"byte", {1, "char"}}};
  return all.at(
      spec.value("of", spec.contains("below") || spec.contains("step") ? "int" : "float"));
}

}  // namespace

cukiln::Source DescribedLaunch::helper_source() {
  return {.text = R"(#include <cuda_fp16.h>
    __device__ unsigned long long mix(unsigned long long x) {
      for (int i = 0; i < 2; ++i) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
      return x ^ x >> 29;
    }
    template <class T> __global__ void fill(char* to, size_t count, size_t seed, double from, double step, double range, bool whole) {
      const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
      const double part = range * double(mix(i + (seed << 40)) % (1 << 30) + !whole) / (1 << 30);
      if (i < count) reinterpret_cast<T*>(to)[i] = T(from + step * i + (whole ? floor(part) : part));
    }
    __global__ void add_up(const char* bytes, size_t count, size_t seed, unsigned long long* sum) {
      unsigned long long own = 0;
      for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        own += mix((i + (seed << 40)) << 8 | (unsigned char)bytes[i]);
      atomicAdd(sum, own);
    })"};
}

DescribedLaunch::DescribedLaunch(Json spec, const cukiln::KernelInfo& info, cukiln::Module helpers)
    : spec_(std::move(spec)),
      helpers_(std::move(helpers)),
      config_{dimensions(spec_.at("grid")), dimensions(spec_.at("block")),
              spec_.value("shared", std::size_t{0})} {
  for (const Json& arg : spec_.at("args"))
    args_.push_back(make(arg, info.params.at(args_.size()).type));
  const Json variables = spec_.value("variables", Json::object());
  for (const auto& one : variables.items()) {
    std::string& bytes = variables_[one.key()];
    if (!one.value().contains("count")) {
      append_member(one.value(), bytes);
      continue;
    }
    const Memory& memory = allocate(one.value());
    reset();
    const std::vector<char> contents = memory.bytes.download();
    bytes.assign(contents.begin(), contents.end());
  }
  reset();
}

DescribedLaunch::Memory& DescribedLaunch::allocate(const Json& spec) {
  return memory_.emplace_back(Memory{
      spec, cukiln::Buffer<char>(spec.at("count").get<std::size_t>() * element_of(spec).size)});
}

void* DescribedLaunch::pointer_to(const Json& spec) {
  return allocate(spec).bytes.data() + spec.value("offset", std::size_t{0}) * element_of(spec).size;
}

void DescribedLaunch::append_member(const Json& member, std::string& bytes) {
  const auto append = [&](auto number) {
    bytes.resize((bytes.size() + sizeof number - 1) / sizeof number * sizeof number);
    bytes += cukiln::detail::encode(number);
  };
  if (member.is_array()) {
    for (const Json& inner : member) append_member(inner, bytes);
    return;
  }
  if (member.is_number())
    return member.is_number_float() ? append(member.get<float>()) : append(member.get<int>());
  if (member.contains("count")) return append(reinterpret_cast<std::uintptr_t>(pointer_to(member)));
  if (member.contains("double")) return append(member.at("double").get<double>());
  if (member.contains("long")) return append(member.at("long").get<long>());
  if (member.contains("short")) return append(member.at("short").get<short>());
  append(member.at("byte").get<signed char>());
}

cukiln_arg DescribedLaunch::make(const Json& arg, const std::string& type) {
  if (arg.is_boolean() || type == "bool")
    return cukiln_bool(arg.is_boolean() ? arg.get<bool>() : arg != 0);
  if (arg.is_number_float()) return cukiln_double(arg);
  if (arg.is_number()) return cukiln_int(arg);
  if (arg.contains("varying")) return make(arg.at("varying"), type);
  const std::string pointee = type.ends_with('*') ? type.substr(0, type.size() - 1)
                                                  : cukiln::detail::replace_all(type, "(*) ", "");
  const char* const name = texts_.emplace_back(pointee).c_str();
  if (arg.is_object()) return cukiln_pointer(pointer_to(arg), name);
  std::string& bytes = texts_.emplace_back();
  append_member(arg, bytes);
  return cukiln_value(bytes.data(), bytes.size(), name);
}

void DescribedLaunch::set_variables(const cukiln::Module& module) {
  using namespace cukiln::detail;
  for (const auto& [symbol, bytes] : variables_) {
    DeviceAddress address = 0;
    std::size_t size = 0;
    check(driver().module_global(&address, &size, module.native(), symbol.c_str()),
          "finding " + symbol);
    upload({cukiln::device_ptr<void>(address), size, 1}, bytes.data(), std::min(size, bytes.size()),
           nullptr);
  }
}

void DescribedLaunch::reset() {
  launches_ = 0;
  std::size_t seed = 0;
  for (Memory& memory : memory_) {
    const Json& spec = memory.spec;
    const std::size_t count = spec.at("count");
    const double from = spec.value("from", 0.0);
    const double range =
        spec.contains("step") ? 0 : spec.value("below", spec.value("to", 1.0) - from);
    helpers_.kernel(fmt::format("fill<{}>", element_of(spec).type))
        .launch(cukiln::cover(count), memory.bytes, count, ++seed, from, spec.value("step", 0.0),
                range, spec.contains("below"));
  }
}

void DescribedLaunch::launch(const cukiln::Kernel& kernel) {
  const int step = launches_++ % 1000;
  for (std::size_t i = 0; i < args_.size(); ++i) {
    if (const Json& arg = spec_.at("args").at(i); arg.contains("varying")) {
      const Json& first = arg.at("varying");
      args_[i] = first.is_number_float() ? cukiln_double(first.get<double>() * (1 + step * 1e-5))
                                         : cukiln_int(first.get<int>() + step);
    }
  }
  std::vector<cukiln::detail::Slot> slots(args_.size() + 1);
  std::vector<void*> params(args_.size() + 1);
  cukiln::detail::Access::launch(kernel, config_, types_.lower(kernel, args_, slots.data()),
                                 slots.data(), params.data());
}

unsigned long long DescribedLaunch::result(const cukiln::Kernel& kernel) {
  reset();
  launch(kernel);
  cukiln::fill_async(checksum_, 0ULL);
  std::size_t seed = 0;
  for (const Memory& memory : memory_)
    helpers_.kernel("add_up").launch({.grid = 1024, .block = 256}, memory.bytes,
                                     memory.bytes.size(), ++seed, checksum_);
  return checksum_.download()[0];
}

}  // namespace bench
