#pragma once

#include "core/random.hpp"
#include "k_means/assignment/transport.hpp"
#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// Whether rows choose among a few of the centres under size bounds, rather than among all.
constexpr bool chooses_among_few(Index k) {
  return k > 100;
}

/// The clusters that each local row may join under size bounds.
class RowChoices {
 public:
  using Sink = std::function<void(Local row, std::span<const Label> clusters,
                                  std::span<const double> squares)>;

  /// All of them, measured whenever they are asked for.
  RowChoices(const Dataset& data, const Centers& centers);
  /// Its nearest few, and its cluster in `labels`, unless that is −1. Collective.
  RowChoices(const Dataset& data, const Centers& centers, std::span<const Label> labels);
  /// Its cluster in `labels`, its nearest few among `targets`, and one of those at random.
  /// Collective.
  RowChoices(const Dataset& data, const Centers& centers, std::span<const Label> labels,
             std::span<const Label> targets, Random random);

  bool are_all() const { return lists_.clusters.cols == 0; }
  Index width() const { return are_all() ? centers_.rows : lists_.clusters.cols; }

  void for_each(const Sink& visit) const;
  Choices of(std::span<const Local> rows) const;

 private:
  /// Puts each row's cluster of these at a place on its list, unless it is on the list already.
  void include(std::span<const Label> clusters, Index place);

  const Dataset& data_;
  const Centers& centers_;
  Choices lists_;
};

}  // namespace rowflock::k_means
