#include "tune/memory/elements.hpp"

#include "launch/host_shapes.hpp"
#include "launch/plan.hpp"
#include "model/type_name.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <optional>

namespace cukiln::detail::tuning {
namespace {

constexpr Scalar double_scalar{8, 11, 1e-9};
constexpr Scalar float_scalar{4, 8, 1e-4};
constexpr Scalar half_scalar{2, 5, 4e-3};
constexpr Scalar bfloat_scalar{2, 8, 3e-2};

/// If the type has numbers of one floating kind, and nothing else.
std::optional<Scalar> floating_in(std::string_view name) {
  name = trim(name.substr(0, name.find('[')));
  if (is_among(name, "double double1 double2 double3 double4 double4_16a double4_32a") ||
      name == "double _Complex")
    return double_scalar;
  if (is_among(name, "float float1 float2 float3 float4") || name == "float _Complex")
    return float_scalar;
  if (is_among(name, "__half __half2 _Float16 Eigen::half c10::Half")) return half_scalar;
  if (is_among(name, "__nv_bfloat16 __nv_bfloat162 std::bfloat16_t Eigen::bfloat16 c10::BFloat16"))
    return bfloat_scalar;
  const std::string_view head = name.substr(0, name.find('<'));
  const bool is_run = head.ends_with("::complex") || head.ends_with("::array") ||
                      is_among(head, "Eigen::Matrix Eigen::Array Eigen::Quaternion");
  if (!is_run || !name.ends_with('>')) return std::nullopt;
  const auto arguments = split_list(bracketed_tail(name));
  return arguments.empty() ? std::nullopt : floating_in(arguments[0]);
}

/// The widest that divide it.
Scalar exact_scalar(std::size_t size) { return {size % 8 == 0 ? 8U : size % 4 == 0 ? 4U : 1U}; }

Field exact_field(std::size_t offset, std::size_t size) {
  const Scalar scalar = exact_scalar(size);
  return {scalar, offset, size / scalar.bytes};
}

bool has_pointers(const TypeLayouts& shapes, ShapeIndex index) {
  const Shape& shape = shapes.all[index];
  if (shape.has_inner()) return shape.kind != ShapeKind::array || has_pointers(shapes, shape.inner);
  return std::ranges::any_of(shape.members,
                             [&](const auto& one) { return has_pointers(shapes, one.shape); });
}

/// Each member is a field of its own, since each has its own scale.
std::vector<Field> fields_of(const TypeLayouts& shapes, ShapeIndex index) {
  // Each costs a launch in every comparison.
  constexpr std::size_t most_fields = 256;
  const Shape& shape = shapes.all[index];
  std::vector<Field> fields;
  const auto add = [&](const std::vector<Field>& parts, std::size_t offset) {
    for (const Field& part : parts)
      fields.push_back({part.scalar, offset + part.offset, part.count});
  };
  if (shape.size == 0) return {};
  if (shape.kind == ShapeKind::floating && (shape.size == 4 || shape.size == 8))
    return {{shape.size == 4 ? float_scalar : double_scalar, 0, 1}};

  if (shape.kind == ShapeKind::half || shape.kind == ShapeKind::bfloat16)
    return {{shape.kind == ShapeKind::half ? half_scalar : bfloat_scalar, 0, shape.size / 2}};

  if (shape.kind == ShapeKind::array && shapes.all[shape.inner].size != 0) {
    const std::size_t each = shapes.all[shape.inner].size;
    const std::vector<Field> parts = fields_of(shapes, shape.inner);
    std::size_t alike = 0;
    for (const Field& part : parts)
      alike += part.scalar == parts[0].scalar ? part.count * part.scalar.bytes : 0;
    if (alike == each) return {{parts[0].scalar, 0, shape.size / parts[0].scalar.bytes}};
    for (std::size_t at = 0; at < shape.size && fields.size() <= most_fields; at += each)
      add(parts, at);
  }
  std::vector<Shape::Member> members = shape.members;
  std::ranges::stable_sort(members, {}, &Shape::Member::offset);
  std::size_t end = 0;
  const auto pass_gap = [&](std::size_t next) {
    if (next > end && !shape.has_all_members) fields.push_back(exact_field(end, next - end));
  };
  for (const Shape::Member& member : members) {
    // Members of a union overlap, and none tells what the bytes are.
    if (member.offset < end) return {exact_field(0, shape.size)};
    pass_gap(member.offset);
    add(fields_of(shapes, member.shape), member.offset);
    end = member.offset + shapes.all[member.shape].size;
  }
  if (!members.empty()) pass_gap(shape.size);
  if (fields.empty() || fields.size() > most_fields || end > shape.size)
    return {exact_field(0, shape.size)};
  return fields;
}

void add_pointers(const TypeLayouts& shapes, ShapeIndex index, std::size_t offset,
                  std::map<std::size_t, Elements>& all) {
  const Shape& shape = shapes.all[index];
  for (const Shape::Member& member : shape.members)
    add_pointers(shapes, member.shape, offset + member.offset, all);
  if (!shape.has_inner()) return;
  const std::size_t each = shapes.all[shape.inner].size;
  if (shape.kind != ShapeKind::array) {
    all[offset] = each == 0 ? Elements()
                            : Elements{each, fields_of(shapes, shape.inner),
                                       has_pointers(shapes, shape.inner)};
  } else if (each != 0 && has_pointers(shapes, index)) {
    for (std::size_t at = 0; at < shape.size; at += each)
      add_pointers(shapes, shape.inner, offset + at, all);
  }
}

}  // namespace

std::map<std::size_t, Elements> pointer_members(const HostType& type) {
  TypeLayouts shapes;
  std::map<std::size_t, Elements> all;
  if (type.depth == 0) add_pointers(shapes, add_host_shape(shapes, type.shape), 0, all);
  return all;
}

Elements elements_named(const std::string& name, std::size_t size, const TypeLayouts& shapes) {
  size = std::max<std::size_t>(size, 1);
  if (const auto floating = floating_in(name); floating && size % floating->bytes == 0)
    return {size, {{*floating, 0, size / floating->bytes}}};
  const ShapeIndex* index = shapes.find(name);
  if (index && shapes.all[*index].size == size)
    return {size, fields_of(shapes, *index), has_pointers(shapes, *index)};
  return {size, {exact_field(0, size)}};
}

Elements elements_of(const HostType& type) {
  const std::string name = element_text(type);
  TypeLayouts shapes;
  shapes.named[name] = add_host_shape(shapes, type.shape);
  return elements_named(name, type.size, shapes);
}

std::string element_text(const HostType& type) {
  HostType element = type;
  element.form = Form::value;
  element.depth = 0;
  element.read_only = false;
  return host_type_text(element);
}

}  // namespace cukiln::detail::tuning
