#include "harness/programs.hpp"

using test::Programs;

TEST_CASE_FIXTURE(Programs, "the example that sorts and reduces builds with its own Makefile") {
  must("cp '" SOURCE_DIR "'/examples/sort_and_reduce/* . && make NVCC=cukiln-cc ARCH=compute_90");
  test::check_has(test::read(*this / "sort_and_reduce"),
                  {".entry _Z7measureiPf", "DeviceRadixSortOnesweepKernel", "DeviceReduceKernel"});
}

TEST_CASE_FIXTURE(Programs,
                  "a release of CCCL that is not known is named" * doctest::test_suite("slow")) {
  write("k.cu", "#include <cub/cub.cuh>\nauto* kernel = cub::detail::EmptyKernel<void>;");
  must(
      "header=$(cukiln-cc -M k.cu | grep -om1 '[^ ]*/cuda/std/__cccl/version.h') && "
      "mkdir -p own/cuda/std/__cccl && "
      "sed 's/^#define CCCL_VERSION .*/#ifdef __CUDA_ARCH__\\n#define CCCL_VERSION "
      "9000000\\n#else\\n&\\n#endif/' "
      "\"$header\" >own/cuda/std/__cccl/version.h");
  refused("-c -Iown k.cu", {"CCCL 3.0 to 3.5", "-DCUKILN_ANY_CCCL"});
}

TEST_CASE_FIXTURE(Programs, "the kernels of each algorithm compile" * doctest::test_suite("slow")) {
  must(std::string("cukiln-cc -c -arch=sm_90 --extended-lambda ") + test::programs_folder +
       "algorithms.cu");
  test::check_has(test::read(*this / "algorithms.o"),
                  {"DeviceMergeSortMergeKernel", "DeviceScanKernel", "DeviceSelectSweepKernel"});
}
