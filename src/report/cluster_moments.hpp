#pragma once

#include "points/blocks.hpp"
#include "report/explanation.hpp"

// Passes over the rows, for jobs that have no centres of their own.

namespace rowflock::report {

/// Calls `visit(column, value)` for a block's stored entries in one row, which for cosine has unit
/// length.
template <class Visit>
void for_each_entry(DataView block, Index row, Metric metric, Visit visit) {
  const auto visit_all = [&](auto values, auto column_of) {
    double square = 0;
    for (std::size_t e = 0; metric == Metric::cosine && e < values.size(); ++e)
      square += double{values[e]} * values[e];
    const double factor = square > 0 ? 1 / std::sqrt(square) : 1;
    for (Index e = 0; e < std::ssize(values); ++e) visit(column_of(e), factor * values[e]);
  };
  if (block.is_sparse()) {
    const SparseView rows = sparse(block);
    const Index first = rows.offsets[row];
    return visit_all(rows.values.subspan(first, rows.offsets[row + 1] - first),
                     [&](Index e) -> Index { return rows.columns[first + e]; });
  }
  std::visit(
      [&](const auto* values) {
        visit_all(std::span(values + row * block.dim(), block.dim()), std::identity());
      },
      dense(block).data);
}

/// Collective.
Matrix<double> cluster_means(const Comm& comm, const Clustering& clustering);

/// Of each own row from its centre.
Buffer<double> squared_distances(const Clustering& clustering, const Matrix<double>& centers);

}  // namespace rowflock::report
