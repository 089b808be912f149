#include "eigen/interpolation.hpp"

#include "core/counting_sort.hpp"
#include "core/row_sums.hpp"
#include "core/with_width.hpp"
#include "graph/assemble.hpp"

namespace rowflock::eigen {
namespace {

/// The Jacobi step's damping.
constexpr double damping = 0.67;
/// A smaller share of a row is not worth what it adds to the coarse matrix.
constexpr double least_share = 0.05;

}  // namespace

Interpolation::Interpolation(const LocalGraph& graph, const Aggregates& aggregates)
    : rows_(graph.rows()), shares_(graph.halo.n_local(), row_entries, 0.0) {
  // A smoothed graph has more ghosts than the one whose aggregates these are.
  Buffer<Index> numbers(rows_);
  for (Index v = 0; v < rows_; ++v) numbers[v] = aggregates.halo.global(aggregates.parents[v]);
  const auto [parents, known] = Aggregates(graph, numbers, aggregates.halo.layout());

  Matrix<Index> columns(shares_.rows, row_entries);
  RowSums sums(known.n_local());
  std::vector<std::pair<double, Local>> others;
  for (Index v = 0; v < rows_; ++v) {
    double pull = 0;
    graph.for_each_edge(v, [&](Local u, double weight) {
      pull += std::max(weight, 0.0);
      sums.add(parents[u], std::max(weight, 0.0));
    });
    others.clear();
    sums.drain([&](Local aggregate, double sum) {
      if (aggregate != parents[v] && damping * sum >= least_share * pull)
        others.emplace_back(-damping * sum / pull, aggregate);
    });
    std::ranges::sort(others);
    std::ranges::fill(columns.row(v), numbers[v]);
    shares_(v, 0) = 1;
    for (Index i = 1; i < row_entries && i <= std::ssize(others); ++i) {
      columns(v, i) = known.global(others[i - 1].second);
      shares_(v, i) = -others[i - 1].first;
      shares_(v, 0) -= shares_(v, i);
    }
  }
  graph.halo.update(columns.values.data(), row_entries);
  graph.halo.update(shares_.values.data(), row_entries);
  halo_.emplace(graph.comm(), known.layout(), columns.values, aggregates_);
}

LocalGraph Interpolation::coarse_graph(const LaplacianRows& fine) const {
  const LocalGraph& graph = fine.graph();
  const Index n_known = halo_->n_local();
  Buffer<Edge> entries;
  graph.comm().agree([&] {
    RowSums sums(n_known);
    const auto add_row = [&](Index v, double factor) {
      for (Index e = v * row_entries; e < (v + 1) * row_entries && shares_.values[e] > 0; ++e)
        sums.add(aggregates_[e], factor * shares_.values[e]);
    };
    // The rows of −B·P.
    Buffer<Index> offsets{0};
    Buffer<Local> columns;
    Buffer<double> values;
    for (Index v = 0; v < rows_; ++v) {
      add_row(v, -fine.diagonal()[v]);
      graph.for_each_edge(v, add_row);
      sums.drain([&](Local column, double sum) {
        columns.push_back(column);
        values.push_back(sum);
      });
      offsets.push_back(std::ssize(columns));
    }
    Buffer<Index> by_aggregate(rows_ * row_entries);
    const Buffer<Index> starts = counting_sort(
        rows_ * row_entries, n_known + 1,
        [&](Index e) { return shares_.values[e] > 0 ? aggregates_[e] : n_known; },
        [&](Index e, Index position) { by_aggregate[position] = e; });
    for (Index aggregate = 0; aggregate < n_known; ++aggregate) {
      for (Index i = starts[aggregate]; i < starts[aggregate + 1]; ++i) {
        const Index v = by_aggregate[i] / row_entries;
        const double share = shares_.values[by_aggregate[i]];
        for (Index e = offsets[v]; e < offsets[v + 1]; ++e) sums.add(columns[e], share * values[e]);
      }
      // One half gives the other, so that rounding leaves the matrix symmetric.
      const Index row = halo_->global(aggregate);
      sums.drain([&](Local column, double sum) {
        if (halo_->global(column) < row) entries.push_back({row, halo_->global(column), sum});
      });
    }
    mirror(entries);
  });
  LocalGraph coarse(graph.comm(),
                    compress(graph.comm(), halo_->layout(), std::move(entries), Repeats::add));
  coarse.sort_rows();
  return coarse;
}

void Interpolation::sum_up(const double* fine, Index width, Buffer<double>& coarse) const {
  coarse.assign(halo_->n_local() * width, 0.0);
  with_width(width, [&](auto w) {
    for (Index e = 0; e < rows_ * row_entries; ++e) {
      const double share = shares_.values[e];
#pragma omp simd
      for (Index j = 0; j < w; ++j)
        coarse[aggregates_[e] * w + j] += share * fine[e / row_entries * w + j];
    }
  });
  halo_->accumulate(coarse.data(), width);
  coarse.resize(halo_->n_own() * width);
}

void Interpolation::add_down(Buffer<double>& coarse, Index width, double* fine) const {
  coarse.resize(halo_->n_local() * width);
  halo_->update(coarse.data(), width);
  with_width(width, [&](auto w) {
    for (Index v = 0; v < rows_; ++v) {
#pragma omp simd
      for (Index j = 0; j < w; ++j) {
        double sum = fine[v * w + j];
        for (Index i = 0; i < row_entries; ++i)
          sum += shares_.values[v * row_entries + i] *
                 coarse[aggregates_[v * row_entries + i] * w + j];
        fine[v * w + j] = sum;
      }
    }
  });
}

}  // namespace rowflock::eigen
