#include "points/survey.hpp"

#include "comm/repartition.hpp"
#include "kernels/kernels.hpp"
#include "points/directions.hpp"
#include "points/intake.hpp"

namespace rowflock {
namespace {

/// A survey shows the spread well enough from these rows, and every rank holds its values.
constexpr Index survey_rows = 1024;
constexpr Index fewest_survey_rows = 16;
constexpr Index survey_values = Index{1} << 17;

}  // namespace

Index count_varying(const Matrix<double>& rows) {
  constexpr double rounding = 1e-9;
  std::vector<double> spreads(rows.cols, 0.0);
  for (Index i = 1; i < rows.rows; ++i) {
    for (Index j = 0; j < rows.cols; ++j)
      spreads[j] = std::max(spreads[j], std::abs(rows(i, j) - rows(0, j)));
  }
  const double least = rounding * std::ranges::max(spreads);
  return std::max<Index>(
      1, std::ranges::count_if(spreads, [&](double spread) { return spread > least; }));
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

Matrix<double> gathered_sample(const Comm& comm, DataView points, Index count) {
  const std::vector<Local> rows = stratified_rows(comm, points.rows(), count, Random(0));
  Matrix<double> sample(std::ssize(rows), points.dim());
  comm.agree([&] {
    RowBuffer buffer;
    const DataView drawn = read_rows(points, rows, buffer);
    for (Index i = 0; i < sample.rows; ++i) copy_row(drawn, i, sample.row(i));
  });
  return concatenate_rows(comm, sample);
}

Survey survey(const Comm& comm, DataView points, Metric metric) {
  const Index count =
      std::clamp<Index>(survey_values / points.dim(), fewest_survey_rows, survey_rows);
  Matrix<double> sample = gathered_sample(comm, points, count);
  if (const DynamicRange range = kernels::active().dynamic_range(sample);
      range.largest > largest_value) {
    check_values(comm, points, range);
  }
  for (Index i = 0; metric == Metric::cosine && i < sample.rows; ++i) make_unit(sample.row(i));
  const Index nonzeros = std::ssize(sample.values) - std::ranges::count(sample.values, 0.0);
  return {kernels::Grid::around(sample), kernels::Grid::of_bytes_around(sample),
          4 * std::min(points.dim(), 1 + 3 * nonzeros / sample.rows), count_varying(sample)};
}

}  // namespace rowflock
