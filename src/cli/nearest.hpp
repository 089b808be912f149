#pragma once

#include "cli/run.hpp"

// What kmeans and predict share: how each row's centres are found, and what is written of them.

namespace rowflock::cli {

struct NearestOptions {
  Search search = Search::exact;
  std::optional<Index> count;

  void declare(Options& options);
  /// 0 if none are asked for. Throws InputError.
  Label n_nearest() const;
};

void write_nearest(const KMeansResult& result, Run& run);

/// Of any search for centres or neighbours. An exact one has none.
void tell_recall(std::optional<double> recall, const std::string& label, Run& run);

}  // namespace rowflock::cli
