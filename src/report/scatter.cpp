#include "report/scatter.hpp"

#include <cmath>

#include "comm/exchange.hpp"
#include "core/algebra.hpp"
#include "core/random.hpp"
#include "core/rows.hpp"
#include "points/blocks.hpp"
#include "points/principal_axes.hpp"

namespace rowflock::report {
namespace {

constexpr double sample_size = 2000;
/// Above this chance, a draw for each row costs less than gaps do.
constexpr double dense_chance = 0.1;
/// Wider rows are folded into this many columns, which keeps their leading components.
constexpr Index folded_width = 48;
constexpr int axis_steps = 12;
/// An axis is named by up to so many columns, each with this part of the largest loading.
constexpr Index most_loadings = 3;
constexpr double least_loading = 0.3;
/// Every rank holds a loading for each column, and sparse rows may have billions.
constexpr Index most_weighed_columns = Index{1} << 18;

/// Rows are drawn at random, so that no period in the input can show, and those of small clusters
/// more often.
std::vector<Local> draw_rows(const Comm& comm, Index n_rows, std::span<const Label> labels,
                             std::span<const Index> sizes) {
  const Index total = comm.sum(n_rows);
  const auto k = std::max<Index>(1, std::ssize(sizes));
  const Index used = k - std::ranges::count(sizes, 0);
  const double usual = static_cast<double>(total) / sample_size;
  std::vector<double> chances(k, 1 / usual);
  for (Index cluster = 0; cluster < std::ssize(sizes); ++cluster) {
    if (sizes[cluster] > 0)
      chances[cluster] =
          std::max(1 / usual, sample_size / 4 / static_cast<double>(sizes[cluster] * used));
  }
  const double highest = std::min(1.0, std::ranges::max(chances));
  const Random random = Random(0).stream(comm.rank());
  Index draws = 0;
  const auto gap = [&, rate = std::log1p(-highest)] {
    return highest > dense_chance ? 0
                                  : static_cast<Index>(std::log(random.uniform(draws++)) / rate);
  };
  const double visited = highest > dense_chance ? 1 : highest;
  std::vector<Local> rows;
  for (Index row = gap(); row < n_rows; row += 1 + gap()) {
    if (random.uniform(draws++) * visited < chances[labels.empty() ? 0 : labels[row]])
      rows.push_back(static_cast<Local>(row));
  }
  return rows;
}

/// Calls `visit(place among the rows, its values, column_of, factor)`, where the factor gives a row
/// unit length for the cosine metric.
template <class Visit>
void for_each_drawn(DataView points, Metric metric, std::span<const Local> rows, Visit visit) {
  RowBuffer buffer;
  for_each_piece({0, std::ssize(rows)}, cached_rows(points.dim()), [&](Range some) {
    const DataView block = read_rows(points, rows.subspan(some.begin, some.size()), buffer);
    for (Index i = 0; i < some.size(); ++i) {
      with_values(block, i, [&](auto values, auto column_of) {
        const double square =
            metric == Metric::cosine
                ? std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                        [](double x) { return x * x; })
                : 0;
        visit(some.begin + i, values, column_of, square > 0 ? 1 / std::sqrt(square) : 1);
      });
    }
  });
}

/// Adds each column, with a random sign, to one of few.
Matrix<double> fold(DataView points, Metric metric, std::span<const Local> rows) {
  Matrix<double> folded(std::ssize(rows), std::min(points.dim(), folded_width), 0.0);
  // The signs repeat, since sparse rows may have any number of columns.
  constexpr Index period = 4096;
  std::vector<double> signs(std::min(points.dim(), period));
  for (Index j = 0; j < std::ssize(signs); ++j)
    signs[j] = j < folded_width || Random(1).bits(j) % 2 == 0 ? 1 : -1;
  for_each_drawn(points, metric, rows, [&](Index i, auto values, auto column_of, double factor) {
    const std::span<double> sums = folded.row(i);
    for (Index place = 0; place < std::ssize(values); ++place) {
      const std::size_t column = column_of(place);
      sums[column % folded_width] += signs[column % period] * factor * values[place];
    }
  });
  return folded;
}

/// Centres the sample, and returns its two leading directions as rows. Collective.
Matrix<double> principal_directions(const Comm& comm, Matrix<double>& sample) {
  const Index dim = sample.cols;
  const auto count = static_cast<double>(comm.sum(sample.rows));
  std::vector<double> mean(dim, 0.0);
  for (Index i = 0; i < sample.rows; ++i) {
    for (Index j = 0; j < dim; ++j) mean[j] += sample(i, j) / count;
  }
  comm.allreduce(mean);
  Matrix<double> spread(dim, dim, 0.0);
  for (Index i = 0; i < sample.rows; ++i) {
    const std::span<double> row = sample.row(i);
    for (Index j = 0; j < dim; ++j) row[j] -= mean[j];
    for (Index j = 0; j < dim; ++j) {
      const double factor = row[j];
      for (Index l = 0; l < dim; ++l) spread(j, l) += factor * row[l];
    }
  }
  comm.allreduce(spread.values);
  const double largest = std::max(std::ranges::max(spread.values), 1e-300);
  for (double& value : spread.values) value /= largest;
  return principal_axes(spread, 2, axis_steps);
}

/// Such as ": +income, −age", from the sample's coordinates along an axis. Collective.
std::string main_columns(const Comm& comm, DataView points, Metric metric,
                         std::span<const Local> rows, std::span<const double> along,
                         const ColumnNames& names) {
  std::vector<double> loadings(points.dim(), 0.0);
  comm.agree([&] {
    for_each_drawn(points, metric, rows, [&](Index i, auto values, auto column_of, double factor) {
      for (Index place = 0; place < std::ssize(values); ++place)
        loadings[column_of(place)] += along[i] * factor * values[place];
    });
  });
  comm.allreduce(loadings);
  std::string text;
  const auto size = [](double loading) { return std::abs(loading); };
  const double largest = size(std::ranges::max(loadings, {}, size));
  for (Index named = 0; named < most_loadings; ++named) {
    const auto top = std::ranges::max_element(loadings, {}, size);
    if (size(*top) <= least_loading * largest) break;
    const bool is_positive = std::exchange(*top, 0) > 0;
    text += fmt::format("{} {}{:.18}", named == 0 ? ":" : ",", is_positive ? "+" : "−",
                        names.of(top - loadings.begin()));
  }
  return text;
}

}  // namespace

Scatter scatter_of(const Comm& comm, DataView rows, Metric metric, std::span<const Label> labels,
                   std::span<const Index> sizes, const ColumnNames& names) {
  const std::vector<Local> drawn = draw_rows(comm, rows.rows(), labels, sizes);
  const Index first = comm.sum_before(rows.rows());
  Matrix<double> sample;
  comm.agree([&] { sample = fold(rows, metric, drawn); });

  Scatter scatter{{}, {names.of(0), sample.cols == 1 ? "row" : names.of(1)}, "Points"};
  Matrix<double> directions(2, sample.cols, 0.0);
  if (sample.cols > 2) {
    directions = principal_directions(comm, sample);
    scatter.subject = "Points along their two principal components";
    const double total_square = comm.sum(dot(sample.values, sample.values));
    std::vector<double> along(sample.rows);
    for (const Index axis : {0, 1}) {
      for (Index i = 0; i < sample.rows; ++i) along[i] = dot(sample.row(i), directions.row(axis));
      const double share = total_square > 0 ? comm.sum(dot(along, along)) / total_square : 0;
      // Folding would overstate the share.
      scatter.axes[axis] = rows.dim() > folded_width
                               ? fmt::format("component {}", axis + 1)
                               : fmt::format("{:.0f}% of the variance", 100 * share);
      if (names.are_telling(rows) && rows.dim() <= most_weighed_columns)
        scatter.axes[axis] += main_columns(comm, rows, metric, drawn, along, names);
    }
  } else {
    for (Index j = 0; j < sample.cols; ++j) directions(j, j) = 1;
  }
  for (Index i = 0; i < sample.rows; ++i) {
    const double y = sample.cols == 1 ? static_cast<double>(first + drawn[i])
                                      : dot(sample.row(i), directions.row(1));
    scatter.dots.push_back(
        {dot(sample.row(i), directions.row(0)), y, labels.empty() ? 0 : labels[drawn[i]]});
  }
  scatter.dots = comm.concatenate(scatter.dots);
  return scatter;
}

}  // namespace rowflock::report

rowflock::Scatter rowflock::sample_scatter(MPI_Comm comm, DataView rows,
                                           std::span<const Label> labels,
                                           std::span<const Index> sizes,
                                           std::span<const std::string> names) {
  return report::scatter_of(Comm(comm), rows, Metric::euclidean, labels, sizes, {names});
}
