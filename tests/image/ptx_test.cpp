// Each text here is one that ptxas accepts. Where the toolkit has it, its cubin must say the same.

#include "harness/toolkit_nvcc.hpp"
#include "image/image.hpp"

#include <set>

using namespace cukiln;

namespace {

/// As in "k(4,8) v:16".
std::string outline_text(const detail::Artifact& artifact) {
  std::set<std::string> items;
  for (const auto& variable : artifact.variables)
    items.insert(fmt::format("{}:{}", variable.symbol, variable.size));
  for (const auto& kernel : artifact.kernels) {
    std::vector<std::uint64_t> sizes;
    sizes.reserve(kernel.params.size());
    for (const auto& param : kernel.params) sizes.push_back(param.front().size);
    items.insert(fmt::format("{}({})", kernel.symbol, detail::join(sizes, ",")));
  }
  return detail::join(items, " ");
}

}  // namespace

TEST_CASE_FIXTURE(test::Scratch, "the PTX reader agrees with ptxas") {
  const std::map<std::string, std::string> texts{
      {".global .b8 a[0x10U], b[020], c[0b11], d, e[WARP_SZ];", "a:16 b:16 c:3 d:1 e:32"},
      {".global .u32 a[2][3], b[] = {1, 2, 3}, c[][2] = {{1, 2}, {3, 4}};", "a:24 b:12 c:16"},
      {".global .u32 a = 1 + (2 * 3), b[2] = {1, 2}, c;", "a:4 b:8 c:4"},
      {".const .v2.u32 a[] = {{1, 2}, {3, 4}}; .global .v4 .f32 b;", "a:16 b:16"},
      {".global .f16x2 a; .global .f16 b; .global .b128 c; .global .texref t;", "a:4 b:2 c:16"},
      {".align 0x8 .global .u8 a[3]; .global .attribute(.managed) .s32 b;", "a:3 b:4"},
      {".global .u32 a; .global .u64 b = generic(a), c[] = {a, a + 4};", "a:4 b:8 c:16"},
      {".shared .u32 s[4]; .extern .shared .align 16 .b8 d[]; .global .u32 %a;", "%a:4"},
      {R"(.file 1 "a;{\" .file 2 "b.cu", 12, 13 .global .u32 a;)", "a:4"},
      {"#line 3 \"x\"\r\n/* { */ .global .u32 a; // ;\r\n", "a:4"},
      {".pragma \"nounroll\"; .entry k { ret; }", "k()"},
      {".entry k(.param .align 4 .b8 p[0x10], .param .u32 q[4]) { ret; }", "k(16,16)"},
      {".entry k(.param .u64 .ptr.global.align 16 p, .param.f32 q, .param .f16 r) { ret; }",
       "k(8,4,2)"},
      {".entry k(.param .texref t, .param .u32 n) { ret; }", "k(0,4)"},
      {".entry j(.param .u64 p) .maxntid 32, 1, 1 .pragma \"nounroll\"; .minnctapersm 2 { ret; }"
       ".entry k() { ret; }",
       "j(8) k()"},
      {".entry k(); .entry k() { .param .u32 a; ret; }", "k()"},
      {".func f() { ret; } .func g(); .alias g, f; .entry k() { call g; ret; }", "k()"},
      {".entry k() { ret; } .section .debug_str { L: .b8 1, 2 } .global .u32 a;", "a:4 k()"}};
  const std::string ptxas = detail::replace_all(test::toolkit_nvcc(), "/nvcc'", "/ptxas'");
  for (const auto& one : texts) {
    INFO(one.first);
    const std::string ptx = ".version 8.3 .target sm_90 .address_size 64\n" + one.first;
    const detail::Artifact read = detail::read_image("k.ptx", ptx);
    CHECK(outline_text(read) == one.second);
    CHECK_NOTHROW(detail::validate(read));
    if (ptxas.empty()) continue;
    write("k.ptx", ptx);
    REQUIRE(test::run(*this, ptxas + " -arch=sm_90 k.ptx -o k.cubin").status == 0);
    CHECK(outline_text(detail::outline_cubin(test::read(root() / "k.cubin"))) == one.second);
  }
}
