// Makes a variant by editing, in memory, the start of the kernel's own definition. So it has the
// kernel's name, attributes and statics, and differs in nothing but what it knows.
//
//     __global__ void k(float* p, int n) { ... }
//     __global__ void k(float* p, int __ck_1) { int n = /* __ck_1 with its known bits set */; ... }
#pragma once

#include "image/ptx.hpp"
#include "model/job.hpp"
#include "worker/source/edits.hpp"

#include <map>

namespace cukiln::detail {

constexpr std::string_view folding_header = "/__cukiln__/folding.h";

class Injector {
public:
  /// `task` has a folding, and must outlive this.
  Injector(const CompileTask& task, std::string_view target);

  /// What `folding_header` holds.
  [[nodiscard]] const std::string& header() const { return header_; }
  /// A file's text with the edits. Its lines stay where they are.
  std::string_view serve(const std::string& path, std::string_view text);

  /// Finding a definition among macros is guesswork, so the edits leave marks in the code. This
  /// gives the variant's entry if they are just where they must be. Throws CompileError if not.
  [[nodiscard]] const PtxItem& verify(const Ptx& ptx) const;

private:
  void edit(const TokenRun& tokens, bool in_macro, Edits& edits);
  [[nodiscard]] std::string fold(const std::vector<TokenRun>& params, const TokenRun& list,
                                 Edits& edits) const;

  const CompileTask& task_;
  /// Unqualified, and without template arguments.
  std::string name_;
  /// The compiler for targets before sm_100 stops using read-only loads through a __restrict__
  /// pointer once it is told its alignment.
  bool aligns_restricted_;
  std::string header_;
  std::map<std::string, std::string> texts_;
};

}  // namespace cukiln::detail
