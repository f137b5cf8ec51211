// One launch that a JSON object describes, with memory of its own. docs/benchmarks.md has the
// format.
#pragma once

#include <cukiln/cukiln.hpp>

#include "c/tags.hpp"

#include <nlohmann/json.hpp>

#include <deque>

namespace bench {

using Json = nlohmann::json;

class DescribedLaunch {
public:
  /// `helpers` is the module of helper_source().
  DescribedLaunch(Json spec, const cukiln::KernelInfo& info, cukiln::Module helpers);
  static cukiln::Source helper_source();

  void set_variables(const cukiln::Module& module);
  void launch(const cukiln::Kernel& kernel);
  /// A checksum of all memory, after one launch on the first values.
  unsigned long long result(const cukiln::Kernel& kernel);
  void reset();

private:
  struct Memory {
    Json spec;
    cukiln::Buffer<char> bytes;
  };

  Memory& allocate(const Json& spec);
  void* pointer_to(const Json& spec);
  void append_member(const Json& member, std::string& bytes);
  cukiln_arg make(const Json& arg, const std::string& type);

  const Json spec_;
  const cukiln::Module helpers_;
  const cukiln::LaunchConfig config_;
  /// Those of types, and the bytes of structs.
  std::deque<std::string> texts_;
  std::deque<Memory> memory_;
  std::map<std::string, std::string> variables_;
  cukiln::Buffer<unsigned long long> checksum_{1};
  std::vector<cukiln_arg> args_;
  int launches_ = 0;
  cukiln::detail::SeenTypes types_;
};

}  // namespace bench
