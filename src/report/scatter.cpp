#include <fmt/format.h>

#include <cmath>

#include "comm/exchange.hpp"
#include "core/random.hpp"
#include "core/rows.hpp"
#include "points/blocks.hpp"
#include "report/cluster_moments.hpp"
#include "report/explanation.hpp"
#include "rowflock/report.hpp"

namespace rowflock {
namespace {

constexpr double sample_size = 2000;
/// Above this chance, a draw for each row costs less than gaps do.
constexpr double dense_chance = 0.1;
/// Wider rows are folded into this many columns, which keeps their leading components.
constexpr Index folded_width = 48;
/// An axis is named by up to so many columns, each with this part of the largest loading.
constexpr Index most_loadings = 3;
constexpr double least_loading = 0.3;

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

/// Adds each column, with a random sign, to one of few.
Matrix<double> fold(DataView points, std::span<const Local> rows) {
  const Index dim = points.dim();
  Matrix<double> folded(std::ssize(rows), std::min(dim, folded_width), 0.0);
  const auto sign = [&](Index j) {
    return j < folded_width || Random(1).bits(j) % 2 == 0 ? 1.0 : -1.0;
  };
  RowBuffer buffer;
  if (points.is_sparse()) {
    for (Index i = 0; i < folded.rows; ++i) {
      const SparseView row = sparse(read_rows(points, rows.subspan(i, 1), buffer));
      for (std::size_t e = 0; e < row.values.size(); ++e)
        folded(i, row.columns[e] % folded.cols) += sign(row.columns[e]) * row.values[e];
    }
    return folded;
  }
  std::vector<double> signs(dim);
  for (Index j = 0; j < dim; ++j) signs[j] = sign(j);
  std::vector<double> row(dim);
  const Index step = cached_rows(dim);
  for (Index i = 0; i < folded.rows; ++i) {
    if (i % step == 0) read_rows(points, rows.subspan(i, std::min(step, folded.rows - i)), buffer);
    copy_row(PointsView(buffer.dense), i % step, row);
    for (Index first = 0; first < dim; first += folded.cols) {
      for (Index j = 0; j < std::min(folded.cols, dim - first); ++j)
        folded(i, j) += signs[first + j] * row[first + j];
    }
  }
  return folded;
}

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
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

  Matrix<double> directions(2, dim, 0.0);
  std::vector<double> next(dim);
  for (Index axis = 0; axis < 2; ++axis) {
    for (Index j = 0; j < dim; ++j) directions(axis, j) = Random(axis).uniform(j);
    for (int step = 0; step < 24; ++step) {
      for (Index j = 0; j < dim; ++j) next[j] = dot(spread.row(j), directions.row(axis)) / largest;
      const double overlap = axis > 0 ? dot(next, directions.row(0)) : 0;
      for (Index j = 0; j < dim; ++j) next[j] -= overlap * directions(0, j);
      const double length = std::sqrt(dot(next, next));
      for (Index j = 0; j < dim; ++j) directions(axis, j) = length > 1e-14 ? next[j] / length : 0;
    }
  }
  return directions;
}

std::string name_of(std::span<const std::string> names, Index column) {
  return column < std::ssize(names) ? names[column] : fmt::format("x{}", column);
}

/// Such as "41% of the variance: +income, −age", from the sample's coordinates along an axis.
std::string make_up(const Comm& comm, DataView points, std::span<const Local> rows,
                    std::span<const double> along, double total_square,
                    std::span<const std::string> names) {
  const double square = comm.sum(dot(along, along));
  std::string text =
      fmt::format("{:.0f}% of the variance", total_square > 0 ? 100 * square / total_square : 0);
  if (names.empty() && points.dim() > report::most_unnamed_columns && !points.is_sparse())
    return text;
  std::vector<double> loadings(points.dim(), 0.0);
  comm.agree([&] {
    RowBuffer buffer;
    for_each_piece({0, std::ssize(rows)}, cached_rows(points.dim()), [&](Range some) {
      const DataView block = read_rows(points, rows.subspan(some.begin, some.size()), buffer);
      for (Index i = 0; i < some.size(); ++i)
        report::for_each_entry(block, i, Metric::euclidean, [&](Index j, double value) {
          loadings[j] += along[some.begin + i] * value;
        });
    });
  });
  comm.allreduce(loadings);
  const auto size = [](double loading) { return std::abs(loading); };
  const double largest = size(std::ranges::max(loadings, {}, size));
  for (Index named = 0; named < most_loadings; ++named) {
    const auto top = std::ranges::max_element(loadings, {}, size);
    if (size(*top) <= least_loading * largest) break;
    text +=
        fmt::format("{} {}{:.18}", named == 0 ? ":" : ",", std::exchange(*top, 0) > 0 ? "+" : "−",
                    name_of(names, top - loadings.begin()));
  }
  return text;
}

}  // namespace

Scatter sample_scatter(MPI_Comm caller, DataView rows, std::span<const Label> labels,
                       std::span<const Index> sizes, std::span<const std::string> names) {
  const Comm comm(caller);
  const std::vector<Local> drawn = draw_rows(comm, rows.rows(), labels, sizes);
  const Index first = comm.sum_before(rows.rows());
  Matrix<double> sample;
  comm.agree([&] { sample = fold(rows, drawn); });

  Scatter scatter{{}, {name_of(names, 0), sample.cols == 1 ? "row" : name_of(names, 1)}, "Points"};
  Matrix<double> directions(2, sample.cols, 0.0);
  if (sample.cols > 2) {
    directions = principal_directions(comm, sample);
    scatter.subject = "Points along their two principal components";
    const double total_square = comm.sum(dot(sample.values, sample.values));
    std::vector<double> along(sample.rows);
    for (const Index axis : {0, 1}) {
      for (Index i = 0; i < sample.rows; ++i) along[i] = dot(sample.row(i), directions.row(axis));
      scatter.axes[axis] = make_up(comm, rows, drawn, along, total_square, names);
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

}  // namespace rowflock
