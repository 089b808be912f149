#include "cli/advice.hpp"

#include "core/highest.hpp"
#include "core/text.hpp"
#include "points/survey.hpp"

namespace rowflock::cli {
namespace {

/// Up to so many columns swamp the rest if they have this share of the variance, and each has so
/// many times that of any other.
constexpr Index most_wide_columns = 5;
constexpr double nearly_all = 0.99;
constexpr double far_wider = 25;
constexpr Index sample_values = 20'000;
constexpr Index fewest_rows = 10;

std::vector<std::string> swamping_columns(std::span<const double> variances,
                                          std::span<const std::string> names) {
  const Buffer<Index> order = highest(variances, most_wide_columns + 1);
  const double total = std::reduce(variances.begin(), variances.end());
  std::vector<std::string> wide;
  double sum = 0;
  for (Index place = 0; place + 1 < std::ssize(order); ++place) {
    wide.push_back(excerpt(names[order[place]]));
    sum += variances[order[place]];
    if (sum >= nearly_all * total &&
        variances[order[place]] >= far_wider * variances[order[place + 1]])
      return wide;
  }
  return {};
}

}  // namespace

void advise(const Input& input, bool unscaled, bool are_chosen, Run& run) {
  const DataView points = input.rows();
  if (!run.comm().any(!points.is_sparse() && input.columns.size() > 1)) return;
  const Matrix<double> sample =
      gathered_sample(run.comm(), points, std::max(fewest_rows, sample_values / points.dim()));
  if (sample.rows < fewest_rows || !run.comm().is_root()) return;
  std::vector<double> spreads(sample.cols, 0.0);
  for (Index j = 0; j < sample.cols; ++j) {
    double mean = 0;
    bool counts = true;
    for (Index i = 0; i < sample.rows; ++i) mean += sample(i, j) / static_cast<double>(sample.rows);
    for (Index i = 0; i < sample.rows; ++i) {
      spreads[j] += (sample(i, j) - mean) * (sample(i, j) - mean);
      counts =
          counts &&
          (i == 0 || (sample(i, j) > sample(i - 1, j) && sample(i, j) == std::floor(sample(i, j))));
    }
    if (!are_chosen && counts)
      run.note(fmt::format("{} counts up, and is used as a feature; see --id-column and --columns",
                           excerpt(input.columns[j])));
  }
  const std::vector<std::string> wide = swamping_columns(spreads, input.columns);
  if (unscaled && !wide.empty())
    run.note(fmt::format(
        "{} {} nearly all the variance, and will decide the clusters; see --standardize",
        fmt::join(wide, " and "), wide.size() > 1 ? "have" : "has"));
}

}  // namespace rowflock::cli
