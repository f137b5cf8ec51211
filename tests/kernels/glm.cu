#include <glm/glm.hpp>
#include <glm/gtc/matrix_transform.hpp>

#include "expect.cuh"

__global__ void check(int* failed, int one) {
  const glm::mat4 shift = glm::translate(glm::mat4(1.0f), glm::vec3(one, 2, 3));
  EXPECT(glm::vec3(glm::inverse(shift) * glm::vec4(0, 0, 0, 1)) == glm::vec3(-1, -2, -3));
  EXPECT(glm::length(glm::cross(glm::vec3(3 * one, 0, 0), glm::vec3(0, 4, 0))) == 12);
}
