#pragma once

#include "core/random.hpp"
#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// Some of this rank's rows, weighted to stand for all of them.
struct Sample {
  std::vector<Local> rows;
  Buffer<double> weights;
};

/// Draws about `size` rows over all ranks. Half of the chance goes by a row's cost under `rough`
/// and half evenly to its clusters, so that neither far rows nor small clusters are missed. If
/// `rough` is empty, all rows are one cluster about the origin. If there are no more than `size`
/// rows, it takes each one that has weight. Needs no communication.
Sample draw_sample(const Dataset& data, const Fit& rough, Index size, Random random);

}  // namespace rowflock::k_means
