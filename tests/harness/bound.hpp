#pragma once

#include <cukiln/device_type.hpp>

#include <string>

struct Kelvin {
  float degrees;
};

/// Bound by its members, both ways.
struct Reading {
  std::string place;
  double celsius = 0;

  using device_type = Kelvin;
  [[nodiscard]] Kelvin to_device() const { return {static_cast<float>(celsius + 273)}; }
  void from_device(const Kelvin& device) { celsius = device.degrees - 273; }
};

/// Bound by the trait, one way.
struct Word {
  std::string text;
};
template <>
struct cukiln::DeviceType<Word> {
  using type = int;
  static int to_device(const Word& word) { return static_cast<int>(word.text.size()); }
};
