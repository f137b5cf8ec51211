#include "harness/support.hpp"

using Names = std::vector<std::string>;
using test::signatures;

TEST_CASE_FIXTURE(test::Project, "extern \"C\" kernels have their real types, sizes and names") {
  const auto compiled = compile_text(R"(
    typedef unsigned long long u64; struct Opaque; enum class Mode : char { a };
    struct Big { double d[3]; };
    extern "C" __global__ void k(u64 n, const float* __restrict__ x, Opaque* p, Mode, const Big big,
                                 const Big& ref, float (*rows)[4], bool flag) {})");
  CHECK(signatures(compiled) == Names{"k(unsigned long long, const float*, Opaque*, Mode, Big, "
                                      "const Big&, float (*) [4], bool)"});
  const auto& params = compiled.kernels.at(0).params;
  CHECK(params.at(4).size == 24);
  CHECK(params.at(5).size == 8);
  CHECK(params.at(1).name == "x");
  CHECK(compiled.log.empty());
  CHECK(!test::has(compiled.image, "__ck"));
}

TEST_CASE_FIXTURE(test::Project, "kernels that a scan gets wrong are described all the same") {
  const auto compiled = compile_text(R"(
    #define MAKE(T) extern "C" __global__ void fill_##T(T* out) {}
    MAKE(float)
    namespace inner { MAKE(int) extern "C" __global__ void c_in_namespace(short) {} }
    #if 0
    __global__ void dead(int) {}
    #endif
    #ifdef WIDE
    extern "C" __global__ void either(double) {}
    #else
    extern "C" __global__ void either(float) {}
    #endif
    __global__ void twin(float*) {}
    __global__ void twin(const int*) {}
    template <class T> struct Id { using type = T; };
    template <class T> __global__ void made(typename Id<T>::type*, T) {}
    template __global__ void made<char>(char*, char);
    namespace { struct Local { int i; }; __global__ void hidden(Local) {} }
    static __global__ void fixed(long) {}
  )");
  CHECK(signatures(compiled) == Names{"either(float)", "fill_float(float*)", "fixed(long)",
                                      "hidden(Local)", "inner::c_in_namespace(short)",
                                      "inner::fill_int(int*)", "made<char>(char*, char)",
                                      "twin(const int*)", "twin(float*)"});
  CHECK(compiled.log.empty());
}

TEST_CASE_FIXTURE(test::Project, "many kernels in a header, and a very long signature") {
  std::string header;
  std::string types;
  std::string params;
  for (int i = 0; i < 40; ++i) {
    const std::string name = "A_rather_long_type_name_" + std::to_string(i);
    header += "extern \"C\" __global__ void k" + std::to_string(i) + "(int) {}\n";
    types += "struct " + name + " { int i; };\n";
    params += (i == 0 ? "" : ", ") + name + '*';
  }
  write("many.cuh", header);
  const auto all = signatures(compile_text("#include \"many.cuh\"\n" + types +
                                           "extern \"C\" __global__ void wide(" + params + ") {}"));
  REQUIRE(all.size() == 41);
  CHECK(all[39] == "k9(int)");
  CHECK(all[40] == "wide(" + params + ')');
}

TEST_CASE_FIXTURE(test::Project, "the user's macros and standard do not disturb the probes") {
  for (const int standard : {11, 20}) {
    CHECK(signatures(compile_text("extern \"C\" __global__ void k(int) {}\n#define type !\n#define "
                                  "T !\n#define size !\n// \\",
                                  {.standard = standard})) == Names{"k(int)"});
  }
}

TEST_CASE_FIXTURE(test::Project,
                  "an extern \"C\" kernel is not taken for another function of its name") {
  CHECK(signatures(compile_text(R"(
    #define K(name) extern "C" __global__ void name
    __device__ void step(float*, float) {}
    namespace api { K(step)(int*, int) {} }
    extern "C" __global__ void twin(int*) {}
    __global__ void twin(float*) {}
    __device__ void helped(short*) {}
    extern "C" __global__ void helped(char*) {}
  )")) == Names{"api::step(int*, int)", "helped(char*)", "twin(float*)", "twin(int*)"});

  const auto module = load(
      "#define K extern \"C\" __global__ void k\n__device__ void k(float*) {} namespace a { "
      "K(int*) {} }");
  CHECK(test::signature(module.kernel("k").info()) == "a::k(int*)");
  CHECK_ERROR(NotFoundError, load("extern \"C\" __global__ void k() {}").kernel("other::k"),
              "no kernel other::k");
}
