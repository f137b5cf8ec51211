#include "bundle/artifact_v1.hpp"

#include "support/archive.hpp"

namespace cukiln::detail::v1 {
namespace {

TypeKind kind_of(std::uint8_t number) {
  constexpr std::uint8_t kinds = 10;
  if (number >= kinds) throw CorruptData("a type makes no sense");
  return TypeKind{number};
}

TypeLevel level_of(const Type& old) {
  return {.kind = kind_of(old.kind),
          .name = old.name,
          .is_const = old.is_const,
          .size = old.size,
          .align = old.align};
}

}  // namespace

Artifact upgrade(Code old) {
  Artifact artifact{.arch = std::move(old.arch),
                    .image = std::move(old.image),
                    .instances = std::move(old.instances),
                    .templates = std::move(old.templates),
                    .log = std::move(old.log),
                    .defined = std::move(old.defined),
                    .undefined = std::move(old.undefined),
                    .constant = {kind_of(old.constant_kind), old.constant_bits}};
  for (const Kernel& one : old.kernels) {
    KernelRecord kernel{.name = one.name,
                        .symbol = one.symbol,
                        .param_names = one.param_names,
                        .described = one.described,
                        .variables = one.variables};
    for (const std::vector<Type>& param : one.params) {
      DeviceTypeInfo& levels = kernel.params.emplace_back();
      for (const Type& level : param) levels.push_back(level_of(level));
    }
    artifact.kernels.push_back(std::move(kernel));
  }
  for (const Variable& one : old.variables) {
    artifact.variables.push_back({.name = one.name,
                                  .symbol = one.symbol,
                                  .size = one.size,
                                  .type = level_of(one.type),
                                  .used = one.used});
  }
  return artifact;
}

}  // namespace cukiln::detail::v1
