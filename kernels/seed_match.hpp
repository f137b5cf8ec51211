#pragma once

constexpr unsigned seed_length = 10;

/// The bases that start at one position of a sequence, in 24 bits with their quality.
struct Seed {
  unsigned bases : 2 * seed_length;  // two bits each
  unsigned quality : 3;
  unsigned repeat : 1;  // lies in a repetitive region, and so never matches
};
