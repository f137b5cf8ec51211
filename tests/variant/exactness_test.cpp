// The steps that keep a variant's bytes, as far as they show without a GPU.

#include "harness/support.hpp"
#include "image/image.hpp"
#include "pipeline/pipeline.hpp"
#include "support/elf.hpp"
#include "support/text.hpp"
#include "variant/guard.hpp"
#include "worker/variant/machine_lines.hpp"
#include "worker/variant/registers.hpp"

using namespace cukiln;

namespace {

struct Exactness : test::Scratch {
  detail::Pipeline pipeline{options()};
  detail::Recipe recipe;
  bool fast_math = false;

  /// Of a kernel `k(T* p, T a)` with that body.
  detail::Artifact plain(const std::string& type, const std::string& body,
                         const char* arch = "sm_90") {
    const Source source{.text =
                            fmt::format("#include <cassert>\n#include <cstdio>\n#include "
                                        "<cuda_fp16.h>\n__global__ void k({0}* p, {0} a) {{ {1} }}",
                                        type, body)};
    recipe = pipeline.resolve(source, {.arch = arch, .fast_math = fast_math});
    return *pipeline.build(recipe).result.artifact;
  }
  /// With `a` baked.
  std::string variant(const detail::Artifact& code, std::uint64_t a = 0x40000000) {
    void* p = nullptr;
    std::array block{32U, 1U, 1U};
    const std::array<void*, 3> values{&p, &a, block.data()};
    return pipeline
        .variant(
            recipe, code,
            detail::requested_folding(*detail::kernels_named(code, "k").at(0), {1}, values.data()),
            {})
        ->image;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Exactness, "the roundings of usual arithmetic are pinned") {
  for (const auto& [type, body] : std::initializer_list<std::pair<const char*, const char*>>{
           {"float", "p[0] = p[1] - p[2] * a; p[3] = 0.5f - p[4] * p[5]; p[6] = p[7] - 4 * p[8];"},
           {"float", "p[0] = p[1] * p[2] - p[3] * a + p[4] / a;"},
           {"float",
            "p[0] = p[1] * p[2] + __fdividef(p[4], p[5]); p[7] = __fdividef(p[8], a) - p[9];"},
           {"float",
            "assert(*p > 0); *p *= a; }\n__global__ void other(int n) { printf(\"%d\", n); "
            "assert(n);"},
           {"double", "p[0] = pow(p[1], 6.0) - p[2] * a;"},
           {"__half2", "p[0] = p[1] * a + p[2];"},
       }) {
    const std::string text = body;
    INFO(text);
    CHECK_NOTHROW(variant(plain(type, text)));
  }
}

TEST_CASE_FIXTURE(Exactness, "PTX that rounds otherwise than the machine code gives no variant") {
  for (const char* body : {"p[0] = p[1] - p[2] * a;", "p[0] = p[1] * a;"}) {
    detail::Artifact code = plain("float", body);
    std::string& ptx = code.assembly.at(0).ptx;
    REQUIRE(test::has(ptx, "mul.f32"));
    ptx = detail::replace_all(ptx, "mul.f32",
                              test::has(ptx, "sub.f32") ? "mul.rn.f32" : "mul.rz.f32");
    CHECK_ERROR(CompileError, variant(code), "machine code");
  }
}

TEST_CASE_FIXTURE(Exactness, "a shift by the full width keeps the meaning that PTX gives it") {
  CHECK(test::has(variant(plain("unsigned", "*p = 77 & ((1u << a) - 1);", "compute_90"), 32),
                  ", 77;"));
}

TEST_CASE_FIXTURE(Exactness, "the device computes an approximation, even of a baked value") {
  const auto count = [&](const char* type, const char* body, unsigned a) {
    const detail::Artifact code = plain(type, body);
    return detail::count_approximations(variant(code, a), code.kernels[0].symbol);
  };
  for (const unsigned bits : {0x40000000U, 0x618216b1U, 0xbf7fffffU})
    CHECK(count("float", "*p = __cosf(a);", bits) == 1);
  CHECK(count("int", "*(float*)p = __sinf(1.2f + __dp4a(*p, a, 0));", 0) == 1);
  CHECK(count("int", "*(float*)p = __sinf(1.2f + (*p << a));", 32) == 1);
  CHECK(count("int",
              "float s = 0; for (int i = 0; i < a; ++i) s += p[i] * __expf(-0.5f * i * i); "
              "*(float*)p = s;",
              3) == 3);
}

TEST_CASE_FIXTURE(Exactness, "two reciprocals cancel in both kernels or in neither") {
  fast_math = true;
  CHECK_ERROR(
      CompileError,
      variant(plain("float", "const float inverse = 1 / a; p[0] /= inverse; p[1] = inverse;")),
      "otherwise than the device");
  const detail::Artifact code =
      plain("int", "float s = *(float*)p; if (a) s = 1 / s; *(float*)p = 1 / s;");
  CHECK(detail::count_approximations(variant(code, 1), code.kernels[0].symbol) == 2);
}

TEST_CASE_FIXTURE(Exactness,
                  "a baked value leaves floating comparisons as the plain kernel has them") {
  // The instructions that compare, and those that take a minimum or a maximum.
  const auto comparisons = [](std::string_view image, const std::string& symbol) {
    const std::string_view code = detail::machine_code(image, symbol);
    std::multiset<unsigned> found;
    for (std::size_t at = 0; at < code.size(); at += 16) {
      if (const unsigned opcode = detail::read_at<std::uint16_t>(code, at) & 0x1ffU;
          opcode == 0x0b || opcode == 0x09)
        found.insert(opcode);
    }
    return found;
  };
  for (const bool is_fast : {false, true}) {
    fast_math = is_fast;
    for (const auto& [body, value] : std::initializer_list<std::pair<const char*, float>>{
             {"if (__sinf(*p) < a) p[1] = 1;", 5},
             {"if (fabsf(*p) >= a) p[1] = 1;", 0},
             {"if (fabsf(*p) * a >= 0) p[1] = 1;", 1},
             {"*p = fmaxf(fminf(*p, a), 0);", 1},
             {"*p = fmaxf(fminf(*p, 1) * a, 0);", 1},
             {"*p = *p > a ? a : *p;", 6},
             {"*p = *p > 0 ? *p : a;", 0},
             {"const float x = __expf(*p) * a + p[1]; *p = x < 6 ? 6 : x;", 3},
         }) {
      const std::string text = body;
      INFO(text, is_fast);
      const detail::Artifact code = plain("float", text);
      const std::string& symbol = code.kernels[0].symbol;
      REQUIRE(!comparisons(code.image, symbol).empty());
      CHECK(comparisons(variant(code, std::bit_cast<unsigned>(value)), symbol) ==
            comparisons(code.image, symbol));
    }
  }
}

TEST_CASE("a limit on registers is never above the user's") {
  const auto limit = [](const char* directives, const std::vector<std::string>& flags) {
    const std::string text = detail::with_registers(
        fmt::format(".target sm_90\n.entry k() {} {{ ret; }}", directives), 168, flags);
    return detail::leading_number(text.substr(text.rfind(".maxnreg ") + std::strlen(".maxnreg ")));
  };
  CHECK(limit("", {}) == 168);
  CHECK(limit("", {"--maxrregcount=50"}) == 50);
  CHECK(limit(".maxnreg 72", {}) == 72);
  CHECK(limit(".maxntid 1024, 1, 1", {}) == 64);
  CHECK(limit(".maxntid 128, 2, 1\n.minnctapersm 3", {}) == 80);
}

TEST_CASE_FIXTURE(Exactness, "an array whose loops become known moves to registers") {
  const detail::Artifact code = plain("unsigned", R"(unsigned m[8][8];
    for (unsigned i = 0; i < a; ++i) for (unsigned j = 0; j < a; ++j) m[i][j] = p[i * a + j];
    for (unsigned k = 0; k < a; ++k) for (unsigned i = k + 1; i < a; ++i) for (unsigned j = k; j < a; ++j) m[i][j] -= m[i][k] / m[k][k] * m[k][j];
    *p = m[a - 1][a - 1];)",
                                      "compute_90");
  REQUIRE(test::has(code.image, ".local"));
  CHECK(!test::has(variant(code, 7), ".local"));
}
