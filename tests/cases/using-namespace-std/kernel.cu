#include <array>
#include <cstdint>
#include <type_traits>
using namespace std;
static_assert(is_same<int64_t, long>::value, "as on the host");
extern "C" __global__ void k(int* o) {
  o[0] = sizeof(array<int, 3>);
}
