// An artifact as version 1 of bundles stored it: these members in this order,
// encoded as in support/archive.hpp. Nothing writes it, and its layout never changes.
#pragma once

#include "model/artifact.hpp"

namespace cukiln::detail::v1 {

struct Type {
  std::uint8_t kind = 0;
  std::string name;
  bool is_const = false;
  std::uint64_t size = 0;
  std::uint64_t align = 0;

  static auto fields(auto& s) { return std::tie(s.kind, s.name, s.is_const, s.size, s.align); }
};

struct Kernel {
  std::string name;
  std::string symbol;
  std::vector<std::vector<Type>> params;
  std::vector<std::string> param_names;
  bool described = true;
  std::vector<std::string> variables;

  static auto fields(auto& s) {
    return std::tie(s.name, s.symbol, s.params, s.param_names, s.described, s.variables);
  }
};

struct Variable {
  std::string name;
  std::string symbol;
  std::uint64_t size = 0;
  Type type;
  bool used = false;

  static auto fields(auto& s) { return std::tie(s.name, s.symbol, s.size, s.type, s.used); }
};

struct Code {
  std::string arch;
  std::string image;
  std::vector<Kernel> kernels;
  std::vector<Variable> variables;
  std::map<std::string, std::string> instances;
  std::vector<std::string> templates;
  std::string log;
  std::map<std::string, bool> defined;
  std::vector<std::string> undefined;
  std::uint8_t constant_kind = 0;
  std::uint64_t constant_bits = 0;

  static auto fields(auto& s) {
    return std::tie(s.arch, s.image, s.kernels, s.variables, s.instances, s.templates, s.log,
                    s.defined, s.undefined, s.constant_kind, s.constant_bits);
  }
};

/// Throws CorruptData.
Artifact upgrade(Code old);

}  // namespace cukiln::detail::v1
