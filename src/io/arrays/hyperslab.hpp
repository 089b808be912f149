#pragma once

#include <span>
#include <vector>

#include "core/partition.hpp"

namespace rowflock::io {

/// A range on each axis, as HDF5 and NetCDF take them.
template <class Size>
struct Hyperslab {
  std::vector<Size> start;
  std::vector<Size> count;
  Index size = 1;

  explicit Hyperslab(std::span<const Range> box) {
    for (const Range range : box) {
      start.push_back(range.begin);
      count.push_back(range.size());
      size *= range.size();
    }
  }
};

}  // namespace rowflock::io
