#include "points/intake.hpp"

#include <cmath>

#include "comm/exchange.hpp"
#include "comm/sums.hpp"
#include "core/random.hpp"
#include "core/rows.hpp"
#include "kernels/kernels.hpp"

namespace rowflock {
namespace {

// Squared distances between such values, summed over any input, stay within a double.
constexpr double largest_value = 1e140;
constexpr double smallest_scale = 1e-140;

void refuse_first_bad_value(PointsView points, Index first_row) {
  std::vector<double> row(points.dim);
  for (Index i = 0; i < points.rows; ++i) {
    copy_row(points, i, row);
    for (Index j = 0; j < points.dim; ++j) {
      if (std::abs(row[j]) <= largest_value) continue;
      refuse("row {}, column {} (counting from 0) is {}; values must be finite and at most {:g}",
             first_row + i, j, std::isnan(row[j]) ? "NaN" : fmt::format("{}", row[j]),
             largest_value);
    }
  }
}

}  // namespace

Partition check_shape(const Comm& comm, PointsView points) {
  struct Shape {
    Index rows;
    Index dim;
    std::size_t type;
  };
  const auto shapes = comm.allgather(Shape{points.rows, points.dim, points.data.index()});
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
  if (points.dim < 1 || points.dim > kernels::Grid::max_dim) {
    refuse("the points have {} columns; 1 to {} are possible", points.dim, kernels::Grid::max_dim);
  }
  Partition layout(counts);
  if (layout.total() == 0) refuse("there are no points");
  return layout;
}

Digits check_values(const Comm& comm, PointsView points, Digits mine) {
  const Digits all = combine(comm, mine);
  if (all.largest > largest_value) {
    const Index first_row = comm.sum_before(points.rows);
    comm.agree([&] { refuse_first_bad_value(points, first_row); });
  }
  if (all.largest > 0 && all.largest < smallest_scale) {
    refuse("no value is above {:g}, too small to square; scale the data up", smallest_scale);
  }
  return all;
}

Partition check_points(const Comm& comm, PointsView points) {
  Partition layout = check_shape(comm, points);
  check_values(comm, points, kernels::active().digits(points));
  return layout;
}

Points sample_rows(const Comm& comm, PointsView points, Index count) {
  const Partition layout = comm.partition(points.rows);
  const Range mine = layout.of(comm.rank());
  count = std::min(count, layout.total());
  std::vector<Local> rows;
  for (Index i = 0; i < count; ++i) {
    const Range stratum = even_share(layout.total(), i, count);
    const Index row = stratum.begin + Random(0).below(i, stratum.size());
    if (mine.contains(row)) rows.push_back(static_cast<Local>(row - mine.begin));
  }
  return concatenate_rows(comm, take_rows(points, rows));
}

kernels::Grid shared_grid(const Comm& comm, PointsView points) {
  const Index count = std::clamp<Index>((Index{1} << 19) / points.dim, 16, 1024);
  const Points sample = sample_rows(comm, points, count);
  if (kernels::active().digits(sample).largest > largest_value) {
    check_values(comm, points, kernels::active().digits(points));
  }
  return kernels::Grid::around(sample);
}

Points unit_rows(const Comm& comm, PointsView points) {
  const Index first_row = check_points(comm, points).of(comm.rank()).begin;
  Points result;
  comm.agree([&] {
    const std::vector<double> zero(points.dim, 0.0);
    Buffer<double> squares(points.rows);
    kernels::active().distances_to_point(points, zero.data(), squares.data());
    const auto scale = [&]<class T>(const T* x) {
      Matrix<T> unit(points.rows, points.dim);
      for (Index i = 0; i < points.rows; ++i, x += points.dim) {
        if (squares[i] == 0) {
          refuse("row {} (counting from 0) is zero, and has no direction for the cosine metric",
                 first_row + i);
        }
        const double factor = 1 / std::sqrt(squares[i]);
        for (Index j = 0; j < points.dim; ++j) unit(i, j) = static_cast<T>(x[j] * factor);
      }
      result = std::move(unit);
    };
    std::visit(scale, points.data);
  });
  return result;
}

}  // namespace rowflock
