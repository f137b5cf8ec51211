// What reaches the driver from the C interface. tests/c has the same interface in C and in Python.

#include <cukiln/cukiln.h>

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <thread>

static_assert(sizeof(cukiln_arg) == 32 && sizeof(cukiln_config) == 104 &&
                  offsetof(cukiln_config, stream) == 32,
              "programs in other languages spell these layouts out");

namespace {

struct FromC : test::Scratch {
  fake::State& driver = fake::reset();
  cukiln_loader* loader = nullptr;
  cukiln_module* module = nullptr;
  cukiln_kernel* kernel = nullptr;
  cukiln_config config{};

  FromC() {
    config.grid[0] = config.block[0] = 1;
    REQUIRE(cukiln_create_loader(nullptr, (root() / "cache").c_str(), &loader) == CUKILN_OK);
  }
  ~FromC() {
    cukiln_destroy_kernel(kernel);
    cukiln_destroy_module(module);
    cukiln_destroy_loader(loader);
  }

  /// Empty for success.
  static std::string error(cukiln_status status) {
    return status == CUKILN_OK ? "" : cukiln_last_error();
  }
  void load(const std::string& text) {
    REQUIRE(error(cukiln_load_source(loader, nullptr, text.c_str(), nullptr, nullptr, &module)) ==
            "");
  }
  void find(const std::string& name) {
    cukiln_destroy_kernel(kernel);
    REQUIRE(error(cukiln_find_kernel(module, name.c_str(), &kernel)) == "");
  }
  [[nodiscard]] std::string launch(const std::vector<cukiln_arg>& args) const {
    return error(cukiln_launch(kernel, &config, args.data(), args.size()));
  }
};

}  // namespace

TEST_CASE_FIXTURE(FromC, "C may spell a type in any of the usual ways, and no other type passes") {
  const std::vector<std::pair<std::string, std::vector<const char*>>> spellings{
      {"const float", {"float const", " const\tfloat ", "float", "float32", "volatile float"}},
      {"unsigned long", {"long unsigned int", "unsigned  long long", "std::size_t", "uint64"}},
      {"short", {"short int", "signed short", "int16_t", "::int16_t"}},
      {"int", {"signed", "int signed", "cuda::std::int32_t"}},
      {"unsigned", {"unsigned", "uint", "int unsigned"}},
      {"char", {"char"}},
      {"signed char", {"char signed", "int8_t"}},
      {"half", {"half", "__half", "struct __half", "float16"}},
      {"const float* const", {"const float* const", "float const *", "const float*const"}},
      {"const volatile double*", {"volatile double const*", "double const volatile* volatile"}},
      {"double*", {"double *", "double* restrict"}},
      {"const n::Pair<unsigned, const short>",
       {"n::Pair<uint32_t,short const> const", "const struct ::n::Pair< unsigned, const short >"}},
      {"float2", {"cuComplex", "complex64"}},
      {"double2", {"complex128"}},
      {"__nv_fp8_e4m3", {"float8_e4m3fn"}},
      {"__nv_fp8_e5m2", {"float8_e5m2"}},
  };
  std::string text = "#include <cuda_fp8.h>\nnamespace n { template <class...> struct Pair; }\n";
  for (std::size_t i = 0; i < spellings.size(); ++i)
    text += "__global__ void k" + std::to_string(i) + "(" + spellings[i].first + "* p) {}\n";
  load(text);
  for (std::size_t i = 0; i < spellings.size(); ++i) {
    find("k" + std::to_string(i));
    for (std::size_t j = 0; j < spellings.size(); ++j) {
      for (const char* name : spellings[j].second) {
        const std::string said = launch({cukiln_pointer(nullptr, name)});
        CHECK_MESSAGE(said.empty() == (i == j), std::string(name), " for ", spellings[i].first,
                      ": ", said);
      }
    }
  }
  find("k4");
  CHECK(launch({cukiln_pointer(nullptr, "unsigned signed")}) != "");
  find("k3");
  test::check_has(launch({cukiln_pointer(nullptr, "int const")}), {"read-only"});
  for (const char* name : {"", "const", "struct", "int; int", "a\"b"})
    test::check_has(launch({cukiln_pointer(nullptr, name)}), {"argument 1", "not the name of"});
}

TEST_CASE_FIXTURE(FromC, "complex numbers suit the complex classes of their size") {
  load("#include <complex>\n__global__ void k(std::complex<float>* p) {}");
  find("k");
  CHECK(launch({cukiln_pointer(nullptr, "complex64")}).empty());
  CHECK(!launch({cukiln_pointer(nullptr, "complex128")}).empty());
}

TEST_CASE_FIXTURE(FromC, "a file's own class wins over a common name") {
  load("struct half { short bits; }; __device__ half one; __global__ void k(half*) {}");
  find("k");
  CHECK(launch({cukiln_pointer(nullptr, "half")}) == "");
  void* address = nullptr;
  CHECK(error(cukiln_find_variable(module, "one", "half", 2, &address, nullptr)) == "");
}

TEST_CASE_FIXTURE(FromC, "numbers and pointers pass by value under their own types") {
  load("__global__ void k(float, long, const int*) {}");
  find("k");
  const float gain = 1.5F;
  const signed char small = -3;
  void* device = nullptr;
  REQUIRE(cukiln_allocate(4, &device) == CUKILN_OK);
  driver.kernel = [&](void** params) {
    CHECK(fake::param<float>(params, 0) == 1.5F);
    CHECK(fake::param<long>(params, 1) == -3);
    CHECK(fake::param<void*>(params, 2) == device);
  };
  std::vector args{cukiln_value(&gain, 4, "float"), cukiln_value(&small, 1, "int8_t"),
                   cukiln_value(&device, sizeof device, "int32_t const*")};
  CHECK(launch(args) == "");
  CHECK(driver.work.size() == 1);
  args[0].value.address = nullptr;
  test::check_has(launch(args), {"argument 1 lacks"});
  args[0] = cukiln_value(&gain, 2, "float");
  test::check_has(launch(args), {"argument 1: float has 4 bytes, not 2"});
  cukiln_free(device);
  driver.kernel = nullptr;
}

TEST_CASE_FIXTURE(FromC, "a type's name is read at each launch, on any thread") {
  load("__global__ void k(int*) {}");
  find("k");
  std::atomic<int> wrong = 0;
  const auto alternate = [&] {
    std::array<char, 8> name{};
    for (int i = 0; i < 50; ++i) {
      std::memcpy(name.data(), i % 2 == 0 ? "int32" : "int16", 5);
      wrong += static_cast<int>(launch({cukiln_pointer(nullptr, name.data())}).empty() == i % 2);
    }
  };
  {
    const std::jthread other(alternate);
    alternate();
  }
  CHECK(wrong == 0);
  CHECK(driver.work.size() == 50);
}

TEST_CASE_FIXTURE(FromC, "more arguments pass than the stack has room for") {
  std::string params = "int";
  std::vector args{cukiln_int(0)};
  for (int i = 1; i < 300; ++i) {
    params += ", int";
    args.push_back(cukiln_int(i));
  }
  load("extern \"C\" __global__ void k(" + params + ") {}");
  find("k");
  int last = 0;
  driver.kernel = [&](void** values) { last = fake::param<int>(values, 299); };
  CHECK(launch(args) == "");
  CHECK(last == 299);
  driver.kernel = nullptr;
}

TEST_CASE_FIXTURE(FromC, "cluster, cooperative and programmatic launches from C") {
  load("__global__ void k() {}");
  find("k");
  CHECK(launch({}) == "");
  CHECK(driver.work.back().attributes.empty());
  config.block[0] = 1024;
  config.cluster[0] = 4;
  config.cooperative = config.programmatic = 1;
  REQUIRE(cukiln_resident_blocks(kernel, &config, config.grid) == CUKILN_OK);
  CHECK(config.grid[0] == 240);
  CHECK(launch({}) == "");
  const auto attributes = driver.work.back().attributes;
  REQUIRE(attributes.size() == 3);
  CHECK(attributes[0].value.clusterDim.x == 4);
  CHECK(attributes[0].value.clusterDim.z == 1);
  CHECK(attributes[1].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  config.grid[0] = 244;
  test::check_has(launch({}), {"244 blocks passes the 240"});
}
