// An Artifact as bundles and the cache store it.
#pragma once

#include "model/artifact.hpp"
#include "support/sections.hpp"

namespace cukiln::detail {

template <>
struct Sections<TypeLevel> {
  static void of(auto& type, auto section) {
    section("kind", type.kind);
    section("name", type.name);
    section("const", type.is_const);
    section("size", type.size);
    section("align", type.align);
  }
};

template <>
struct Sections<KernelRecord> {
  static void of(auto& kernel, auto section) {
    section("name", kernel.name);
    section("symbol", kernel.symbol);
    section("params", kernel.params);
    section("param names", kernel.param_names);
    section("described", kernel.described);
    section("variables", kernel.variables);
    section("habits", kernel.habits);
    section("write only", kernel.write_only);
  }
};

template <>
struct Sections<VariableRecord> {
  static void of(auto& variable, auto section) {
    section("name", variable.name);
    section("symbol", variable.symbol);
    section("size", variable.size);
    section("type", variable.type);
    section("used", variable.used);
  }
};

template <>
struct Sections<Constant> {
  static void of(auto& constant, auto section) {
    section("kind", constant.kind);
    section("bits", constant.bits);
  }
};

template <>
struct Sections<Callee> {
  static void of(auto& callee, auto section) {
    section("symbol", callee.symbol);
    section("instance", callee.instance);
    section("defaults", callee.defaults);
    section("problem", callee.problem);
  }
};

template <>
struct Sections<Shape::Member> {
  static void of(auto& member, auto section) {
    section("name", member.name);
    section("offset", member.offset);
    section("shape", member.shape);
  }
};

template <>
struct Sections<Shape> {
  static void of(auto& shape, auto section) {
    section("kind", shape.kind);
    section("size", shape.size);
    section("inner", shape.inner);
    section("members", shape.members);
  }
};

template <>
struct Sections<TypeLayouts> {
  static void of(auto& shapes, auto section) {
    section("all", shapes.all);
    section("named", shapes.named);
  }
};

template <>
struct Sections<Definition> {
  static void of(auto& definition, auto section) {
    section("text", definition.text);
    section("members", definition.members);
    section("uses", definition.uses);
  }
};

template <>
struct Sections<Assembly> {
  static void of(auto& assembly, auto section) {
    section("ptx", assembly.ptx);
    section("object", assembly.object);
  }
};

template <>
struct Sections<Artifact> {
  static void of(auto& artifact, auto section) {
    section("arch", artifact.arch);
    section("image", artifact.image);
    section("kernels", artifact.kernels);
    section("variables", artifact.variables);
    section("instances", artifact.instances);
    section("templates", artifact.templates);
    section("log", artifact.log);
    section("defined", artifact.defined);
    section("undefined", artifact.undefined);
    section("constant", artifact.constant);
    section("shared", artifact.shared);
    section("callee", artifact.callee);
    section("shapes", artifact.shapes);
    section("writes_surfaces", artifact.writes_surfaces);
    section("assembly", artifact.assembly);
    section("copied", artifact.copied);
    section("can be unloaded", artifact.can_be_unloaded);
    section("definitions", artifact.definitions);
  }
};

}  // namespace cukiln::detail
