#pragma once

#include "core/random.hpp"
#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// A sample of more than this part of the rows saves too little.
constexpr Index sample_divisor = 4;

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

/// Such a sample as a dataset, unless it would be too large a part of the rows to save much.
/// Collective.
std::optional<Dataset> smaller_sample(const Dataset& data, const Fit& rough, Index size,
                                      Random random);

inline bool is_worth_sampling(const Dataset& data, Index size) {
  return size <= data.total_rows() / sample_divisor;
}

}  // namespace rowflock::k_means
