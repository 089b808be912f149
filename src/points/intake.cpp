#include "points/intake.hpp"

#include <cmath>
#include <utility>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "kernels/kernels.hpp"
#include "points/directions.hpp"

namespace rowflock {
namespace {

// Squared distances between such values, summed over any input, stay within a double.
constexpr double smallest_scale = 1e-140;
/// Beyond these squared lengths, a row's values need a closer look.
constexpr double shortest = 1e-270;
constexpr double longest = largest_value * largest_value;

void refuse_first_bad_value(DataView points, Index first_row) {
  std::vector<double> row(points.dim());
  for (Index i = 0; i < points.rows(); ++i) {
    copy_row(points, i, row);
    for (Index j = 0; j < points.dim(); ++j) {
      if (std::abs(row[j]) <= largest_value) continue;
      refuse("row {}, column {} (counting from 0) is {}; values must be finite and at most {:g}",
             first_row + i, j, std::isnan(row[j]) ? "NaN" : fmt::format("{}", row[j]),
             largest_value);
    }
  }
}

}  // namespace

void check_structure(SparseView points) {
  if (points.offsets.front() != 0 || !std::ranges::is_sorted(points.offsets) ||
      points.offsets.back() != std::ssize(points.columns) ||
      points.columns.size() != points.values.size()) {
    refuse("the sparse rows' offsets, columns and values do not fit together");
  }
  for (Index row = 0; row < points.rows(); ++row) {
    Index previous = -1;
    for (Index e = points.offsets[row]; e < points.offsets[row + 1];
         previous = points.columns[e++]) {
      if (points.columns[e] > previous && points.columns[e] < points.dim) continue;
      refuse("a sparse row's columns must ascend from 0 to {}, and {} follows {}", points.dim - 1,
             points.columns[e], previous);
    }
  }
}

Partition check_shape(const Comm& comm, DataView points) {
  struct Shape {
    Index rows;
    Index dim;
    Index type;
  };
  const auto shapes =
      comm.allgather(Shape{points.rows(), points.dim(),
                           points.is_sparse() ? -1 : std::to_underlying(element_of(points))});
  std::vector<Index> counts;
  for (const Shape& shape : shapes) {
    if (shape.dim != shapes[0].dim || shape.type != shapes[0].type || shape.rows < 0) {
      refuse("rank {} gives other columns or another element type than rank 0", counts.size());
    }
    // The margin leaves room for rounding up to whole chunks.
    if (shape.rows > 2'000'000'000) {
      refuse("rank {} holds {} rows, above the limit of 2 billion; use more ranks", counts.size(),
             shape.rows);
    }
    counts.push_back(shape.rows);
  }
  if (points.dim() < 1 || points.dim() > kernels::Grid::max_dim) {
    refuse("the points have {} columns; 1 to {} are possible", points.dim(),
           kernels::Grid::max_dim);
  }
  Partition layout(counts);
  if (layout.total() == 0) refuse("there are no points");
  return layout;
}

DynamicRange check_values(const Comm& comm, DataView points, DynamicRange mine) {
  const DynamicRange all = combine(comm, mine);
  if (all.largest > largest_value) {
    const Index first_row = comm.sum_before(points.rows());
    comm.agree([&] {
      for_each_block(points, [&](DataView block, Range rows) {
        refuse_first_bad_value(block, first_row + rows.begin);
      });
    });
  }
  return all;
}

void check_scale(DynamicRange all) {
  if (all.largest > 0 && all.largest < smallest_scale)
    refuse("no value is above {:g}, too small to square; scale the data up", smallest_scale);
}

DynamicRange check_values(const Comm& comm, DataView points) {
  DynamicRange range;
  comm.agree([&] {
    for_each_block(points, [&](DataView block, Range /*rows*/) {
      if (block.is_sparse()) check_structure(sparse(block));
      range.take_in(kernels::active().dynamic_range(values_of(block)));
    });
  });
  range = check_values(comm, points, range);
  check_scale(range);
  return range;
}

Partition check_points(const Comm& comm, DataView points) {
  Partition layout = check_shape(comm, points);
  check_values(comm, points);
  return layout;
}

Checked check_rows(const Comm& comm, DataView points, Metric metric,
                   const std::function<void(PointsView, Range)>& visit) {
  const kernels::Kernels& kernel = kernels::active();
  Checked found;
  bool has_odd_length = false;
  comm.agree([&] {
    found.factors.resize(metric == Metric::cosine ? points.rows() : 0);
    Points scratch;
    for_each_block(points, [&](DataView block, Range piece) {
      PointsView rows = dense(block);
      if (metric == Metric::cosine) {
        kernels::squared_lengths(rows, &found.factors[piece.begin]);
        for (double& factor : std::span(found.factors).subspan(piece.begin, piece.size())) {
          has_odd_length = has_odd_length || !(factor >= shortest && factor <= longest);
          factor = 1 / std::sqrt(factor);
        }
        kernel.scale_rows(rows, iota(rows.rows), &found.factors[piece.begin], scratch);
        rows = scratch;
      }
      const DynamicRange seen = kernel.dynamic_range(rows);
      found.range.take_in(seen);
      if (seen.largest <= largest_value) visit(rows, piece);
    });
  });
  if (metric == Metric::cosine && comm.any(has_odd_length)) unit_factors(comm, points);
  found.range = check_values(comm, points, found.range);
  return found;
}

void check_weights(const Comm& comm, std::span<const double> weights, Index n_rows) {
  if (!comm.any(!weights.empty())) return;
  const Index first = comm.sum_before(n_rows);
  comm.agree([&] {
    if (std::ssize(weights) != n_rows)
      refuse("`weights` has {} weights for {} rows on one rank", weights.size(), n_rows);
    for (Index i = 0; i < n_rows; ++i) {
      // The limits keep weighted sums within a double, and every weight within the exact sums.
      if (weights[i] == 0 || (weights[i] >= 1e-18 && weights[i] <= 1e18)) continue;
      refuse(
          "row {} (counting from 0) has the {}weight {}; each of `weights` is 0, or from 1e-18 to "
          "1e18",
          first + i, weights[i] < 0 ? "negative " : "", weights[i]);
    }
  });
  if (sum_all(comm, weights) == 0) refuse("all weights are 0; `weights` needs one above zero");
}

}  // namespace rowflock
