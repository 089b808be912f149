#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "points/intake.hpp"
#include "rowflock/spectral.hpp"
#include "spectral_clustering/labels.hpp"

namespace rowflock {
namespace {

/// Every rank holds the landmarks, and compares each new point with all.
constexpr Index most_rows = 50'000;
constexpr Index most_values = 16'000'000;
constexpr Index most_entries = 2'000'000;
/// This part of them is dealt out equally, so that small clusters are kept whole.
constexpr Index equal_divisor = 4;

}  // namespace

Landmarks choose_landmarks(MPI_Comm caller, DataView points, std::span<const Label> labels) {
  const Comm comm(caller);
  const Index n = check_shape(comm, points).total();
  const auto is_label = [&](Label label) { return label >= 0 && label < n; };
  if (comm.any(std::ssize(labels) != points.rows() || !std::ranges::all_of(labels, is_label)))
    refuse("a rank's labels are not one from 0 to n − 1 for each of its rows");
  const Label k = 1 + comm.max(labels.empty() ? 0 : std::ranges::max(labels));
  const Index entries = points.is_sparse() && points.source() == nullptr
                            ? comm.sum(sparse(points).offsets.back())
                            : 0;
  const Index budget = std::min(most_rows, entries > 0 ? ceil_div(most_entries * n, entries)
                                                       : ceil_div(most_values, points.dim()));
  const Index equal = ceil_div(budget, equal_divisor * k);
  std::vector<Index> shares = count_by_label(comm, labels, k);
  for (Index& share : shares) {
    if (n > budget) share = equal + std::max<Index>(0, budget - equal * k) * share / n;
  }
  const std::vector<Local> rows = spectral_clustering::sample_clusters(comm, labels, shares);
  RowBuffer taken;
  comm.agree([&] { read_rows(points, rows, taken); });
  return {std::move(taken.dense), take_rows(labels.data(), 1, rows).values,
          std::move(taken.sparse)};
}

}  // namespace rowflock
