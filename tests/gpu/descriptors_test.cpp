// Textures and TMA descriptors as arguments. docs/guides/descriptors.md shows lines of this file.

#include "harness/real_driver.hpp"

#include <numeric>

namespace {

struct Described : test::Project {
  cukiln::Module module = loader.load(SOURCE_DIR "/tests/kernels/descriptors.cu");
  cukiln::Buffer<float> data{64 * 32};
  cukiln::Vector<float> out = cukiln::Vector<float>(128);

  Described() {
    std::vector<float> numbers(data.size());
    std::iota(numbers.begin(), numbers.end(), 0.0F);
    data.upload(numbers);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Described, "a texture object is an argument") {
  CUDA_RESOURCE_DESC resource{};
  resource.resType = CU_RESOURCE_TYPE_LINEAR;
  resource.res.linear = {CUdeviceptr(data.data()), CU_AD_FORMAT_FLOAT, 1, data.size() * 4};
  const CUDA_TEXTURE_DESC reading{};
  CUtexObject texture = 0;
  CUDA_CALL(cuTexObjectCreate, &texture, &resource, &reading, nullptr);
  module.kernel("sample").launch({.block = 128}, texture, out);
  for (unsigned i = 0; i < 128; ++i) CHECK(out[i] == float(i));
  CUDA_CALL(cuTexObjectDestroy, texture);
}

TEST_CASE_FIXTURE(Described, "a TMA descriptor is an argument") {
  if (module.constant<int>("__CUDA_ARCH__") < 900) {
    MESSAGE("skipped: this needs sm_90");
    return;
  }
  const cuuint64_t size[] = {64, 32}, row_bytes[] = {64 * sizeof(float)};
  const cuuint32_t tile[] = {16, 8}, steps[] = {1, 1};
  CUtensorMap map;
  CUDA_CALL(cuTensorMapEncodeTiled, &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, data.data(), size,
            row_bytes, tile, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
            CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  module.kernel("load_tile").launch({.block = 128}, map, 16, 8, out);
  for (unsigned i = 0; i < 128; ++i) {
    const unsigned element = (8 + i / 16) * 64 + 16 + i % 16;
    CHECK(out[i] == float(element));
  }
}
