#include "worker/source/scan.hpp"

#include "harness/support.hpp"

using Names = std::vector<std::string>;

TEST_CASE("the scan finds kernels, templates and variables through scopes") {
  cukiln::detail::Scan scan;
  scan.add(R"src(
    // __global__ void commented() {}
    #define M __global__ void in_macro() { \
      }
    const char* text = R"x(__global__ void quoted() {)x";
    extern "C" { __global__ void __launch_bounds__(256, 2) c(int n, float* __restrict__ out) {} }
    namespace a::b { namespace { static __global__ void deep(const S, unsigned int, P<int, 2> p = {}) {} } }
    __global__ void declared(int);
    template <class T = void (*)(int)> __global__ void pattern(T x[]) {}
    __device__ int helper(int x) { static __device__ int local; return x; }
    __constant__ float table[2] = {1, 2}, gain = f(1, other);
    namespace a { __device__ P<int, long> pair{}; }
  )src");
  CHECK(scan.kernels.size() == 2);
  CHECK(scan.kernels["c"] == Names{"int n , float * __restrict__ out "});
  CHECK(scan.templates == std::set<std::string>{"pattern"});
  CHECK(scan.variables.contains("table"));
  CHECK(scan.variables.contains("a::pair"));
  CHECK(!scan.variables.contains("local"));
  CHECK(!scan.variables.contains("helper"));
  CHECK(scan.param_names["c"] == Names{"n", "out"});
  CHECK(scan.param_names["a::b::deep"] == Names{"", "", "p"});
  CHECK(scan.param_names["pattern"] == Names{"x"});
}
