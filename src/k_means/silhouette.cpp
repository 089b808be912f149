#include "k_means/silhouette.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "comm/sums.hpp"
#include "points/survey.hpp"

namespace rowflock::k_means {
namespace {

/// Rows are made dense a few at a time: about so many values, and enough rows for the kernel.
constexpr Index dense_values = 1 << 20;
constexpr Index fewest_at_once = 8;
constexpr Index most_at_once = 64;

}  // namespace

double silhouette(const Dataset& data, std::span<const Label> labels, Label k, Index sample_size,
                  Random random) {
  const Comm& comm = data.comm();
  const std::vector<Local> rows = stratified_rows(comm, data.rows().size(), sample_size, random);
  Buffer<Label> drawn;
  for (const Local row : rows) drawn.push_back(labels[row]);
  const std::vector<Index> sizes = count_by_label(comm, drawn, k);
  drawn = comm.concatenate(drawn);
  const std::unique_ptr<Rows> sample = data.rows().gather(comm, rows);

  const Index at_once =
      std::clamp<Index>(ceil_div(dense_values, sample->dim()), fewest_at_once, most_at_once);
  const Range mine = even_share(sample->size(), comm.rank(), comm.size());
  std::vector<double> scores;
  for (Index first = mine.begin; first < mine.end; first += at_once) {
    Centers subjects(std::min(at_once, mine.end - first), sample->dim());
    for (Index i = 0; i < subjects.rows; ++i) sample->copy_row(first + i, subjects.row(i));
    Matrix<double> totals(k, subjects.rows, 0.0);
    sample->for_each_distances(subjects, [&](Local row, std::span<const double> squares) {
      double* total = &totals(drawn[row], 0);
      if (data.spherical()) {
        for (const double square : squares) *total++ += square / 2;
      } else {
        for (const double square : squares) *total++ += std::sqrt(square);
      }
    });
    for (Index i = 0; i < subjects.rows; ++i) {
      const Label own = drawn[first + i];
      double apart = std::numeric_limits<double>::infinity();
      for (Label c = 0; c < k; ++c) {
        if (c != own && sizes[c] > 0) apart = std::min(apart, totals(c, i) / sizes[c]);
      }
      const double within = totals(own, i) / (sizes[own] - 1);
      const double score = (apart - within) / std::max(apart, within);
      // Alone in its cluster, or with no other cluster, a row scores 0.
      scores.push_back(std::isfinite(score) ? score : 0);
    }
  }
  return sum_all(comm, scores) / static_cast<double>(sample->size());
}

}  // namespace rowflock::k_means
