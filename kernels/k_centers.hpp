#pragma once

#include "common/host_device.hpp"

struct Point {
  float x, y, z;
};

HOST_DEVICE inline float squared_distance(Point a, Point b) {
  const float x = a.x - b.x, y = a.y - b.y, z = a.z - b.z;
  return x * x + y * y + z * z;
}
