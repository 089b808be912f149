#include "points/intake.hpp"

#include <cmath>
#include <utility>

#include "comm/exchange.hpp"
#include "comm/sums.hpp"
#include "core/random.hpp"
#include "core/rows.hpp"
#include "kernels/kernels.hpp"

namespace rowflock {
namespace {

/// A survey shows the spread well enough from these rows, and every rank holds its values.
constexpr Index survey_rows = 1024;
constexpr Index fewest_survey_rows = 16;
constexpr Index survey_values = Index{1} << 17;

// Squared distances between such values, summed over any input, stay within a double.
constexpr double smallest_scale = 1e-140;
/// Beyond these squared lengths, a row's values need a closer look.
constexpr double shortest = 1e-270;
constexpr double longest = largest_value * largest_value;

Index count_varying(const Matrix<double>& sample) {
  constexpr double rounding = 1e-9;
  std::vector<double> spreads(sample.cols, 0.0);
  for (Index i = 1; i < sample.rows; ++i) {
    for (Index j = 0; j < sample.cols; ++j)
      spreads[j] = std::max(spreads[j], std::abs(sample(i, j) - sample(0, j)));
  }
  const double least = rounding * std::ranges::max(spreads);
  return std::max<Index>(
      1, std::ranges::count_if(spreads, [&](double spread) { return spread > least; }));
}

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
  const std::vector<double> zero(points.dim(), 0.0);
  Checked found;
  bool has_odd_length = false;
  comm.agree([&] {
    found.factors.resize(metric == Metric::cosine ? points.rows() : 0);
    Points scratch;
    for_each_block(points, [&](DataView block, Range piece) {
      PointsView rows = dense(block);
      if (metric == Metric::cosine) {
        kernel.distances_to_point(rows, zero.data(), &found.factors[piece.begin]);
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

std::vector<Local> stratified_rows(const Comm& comm, Index n_rows, Index count, Random random) {
  const Partition layout = comm.partition(n_rows);
  const Range mine = layout.of(comm.rank());
  count = std::min(count, layout.total());
  std::vector<Local> rows;
  for (Index i = 0; i < count; ++i) {
    const Range stratum = even_share(layout.total(), i, count);
    const Index row = stratum.begin + random.below(i, stratum.size());
    if (mine.contains(row)) rows.push_back(static_cast<Local>(row - mine.begin));
  }
  return rows;
}

Survey survey(const Comm& comm, DataView points, Metric metric) {
  const Index count =
      std::clamp<Index>(survey_values / points.dim(), fewest_survey_rows, survey_rows);
  const std::vector<Local> rows = stratified_rows(comm, points.rows(), count, Random(0));
  Matrix<double> sample(std::ssize(rows), points.dim());
  comm.agree([&] {
    RowBuffer buffer;
    const DataView drawn = read_rows(points, rows, buffer);
    for (Index i = 0; i < sample.rows; ++i) copy_row(drawn, i, sample.row(i));
  });
  sample = concatenate_rows(comm, sample);
  if (const DynamicRange range = kernels::active().dynamic_range(sample);
      range.largest > largest_value) {
    check_values(comm, points, range);
  }
  for (Index i = 0; metric == Metric::cosine && i < sample.rows; ++i) make_unit(sample.row(i));
  const Index nonzeros = std::ssize(sample.values) - std::ranges::count(sample.values, 0.0);
  return {kernels::Grid::around(sample), kernels::Grid::of_bytes_around(sample),
          4 * std::min(points.dim(), 1 + 3 * nonzeros / sample.rows), count_varying(sample)};
}

bool make_unit(std::span<double> point) {
  const double length = std::sqrt(kernels::exact_distance(point, std::vector(point.size(), 0.0)));
  if (length == 0) return false;
  for (double& value : point) value /= length;
  return true;
}

Buffer<double> unit_factors(const Comm& comm, Buffer<double> squares) {
  const Index first_row = comm.sum_before(std::ssize(squares));
  comm.agree([&] {
    if (const auto zero = std::ranges::find(squares, 0.0); zero != squares.end()) {
      refuse(
          "row {} (counting from 0) is zero, and has no direction for the cosine metric; `missing "
          "= drop` leaves such rows out",
          first_row + (zero - squares.begin()));
    }
  });
  for (double& square : squares) square = 1 / std::sqrt(square);
  return squares;
}

Buffer<double> unit_factors(const Comm& comm, DataView points) {
  check_shape(comm, points);
  check_values(comm, points);
  Buffer<double> squares(points.rows());
  const std::vector<double> zero(points.dim(), 0.0);
  comm.agree([&] {
    for_each_block(points, [&](DataView block, Range rows) {
      if (!block.is_sparse())
        return kernels::active().distances_to_point(dense(block), zero.data(),
                                                    &squares[rows.begin]);
      for (Index i = 0; i < rows.size(); ++i)
        squares[rows.begin + i] = squared_length(sparse(block), i);
    });
  });
  return unit_factors(comm, std::move(squares));
}

Matrix<double> as_distances(Matrix<double> squares, Metric metric) {
  for (double& square : squares.values)
    square = metric == Metric::cosine ? square / 2 : std::sqrt(square);
  return squares;
}

void scale_values(std::span<const Index> offsets, const double* factors, std::span<double> values) {
  for (Index row = 0; row + 1 < std::ssize(offsets); ++row) {
    for (Index e = offsets[row]; e < offsets[row + 1]; ++e) values[e] *= factors[row];
  }
}

DataView unit_rows(const Comm& comm, DataView points, RowBuffer& buffer) {
  const Buffer<double> factors = unit_factors(comm, points);
  comm.agree([&] {
    if (!points.is_sparse())
      return kernels::active().scale_rows(dense(points), iota(points.rows()), factors.data(),
                                          buffer.dense);
    read_rows(points, iota(points.rows()), buffer);
    scale_values(buffer.sparse.offsets, factors.data(), buffer.sparse.values);
  });
  return points.is_sparse() ? DataView(buffer.sparse) : DataView(buffer.dense);
}

}  // namespace rowflock
