#pragma once

#include "k_means/rows/dataset.hpp"
#include "k_means/rows/dense_rows.hpp"
#include "kernels/neighbor_search.hpp"

namespace rowflock::k_means {

using kernels::Neighbor;

/// Takes some consecutive local rows, and the nearest centres of each, nearest first.
using NearestSink = std::function<void(Range rows, const Matrix<Neighbor>& nearest)>;

/// Finds the nearest of many centres for dense rows, and keeps nothing for each row.
///
/// The centres are grouped into cells by k-means, as in an inverted file (Sivic and Zisserman). A
/// row looks into each cell whose middle is not much further from it than the nearest one; a sample
/// shows how much further that must be. Everything is collective, and the same on any ranks.
class CenterSearch {
 public:
  /// `centers` must outlive it.
  CenterSearch(const Dataset& data, const Centers& centers);

  /// Of 8 bits, unless the centres lie too close together for that.
  const kernels::Grid& grid() const { return *grid_; }
  /// From this distance on, the grid's is nearly right.
  double trusted_distance() const;

  /// A good centre for each local row, or none on any rank. No list ends up worse than its guess.
  using Guesses = std::optional<std::span<const Label>>;

  /// Lists that hold about this share of the few nearest centres, with distances that are nearly
  /// right.
  void rough(Index count, double recall, Guesses guesses, const NearestSink& sink) const;
  /// Lists that hold about this share of the nearest centres, with exact distances.
  void approximate(Index count, double recall, Guesses guesses, const NearestSink& sink) const;
  void exact(Index count, Guesses guesses, const NearestSink& sink) const;

 private:
  struct Cells;
  class Block;

  Cells make_cells(Index count, double recall) const;
  kernels::Candidates laid_out(const kernels::GridRows& on_grid, Buffer<Local> order) const;
  void for_each_block(Index count, Guesses guesses, const std::function<void(Block&)>& search,
                      const NearestSink& sink) const;

  const Dataset& data_;
  const DenseRows& rows_;
  const Centers& centers_;
  Buffer<Index> numbers_;
  const kernels::Grid* grid_;
  kernels::GridRows on_grid_;
};

/// The exact nearest centres of a few local rows. Not collective.
Matrix<Neighbor> nearest_of_sample(const DenseRows& rows, std::span<const Local> listed,
                                   const Centers& centers, Index count);

}  // namespace rowflock::k_means
