#include "k_means/seeding/for_bounds.hpp"

#include <cmath>
#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/center_groups.hpp"
#include "k_means/assignment/nearest.hpp"
#include "k_means/seeding/split.hpp"

namespace rowflock::k_means {
namespace {

/// What each cluster's rows would lose at the nearest other centre.
std::vector<double> losses_without(const Comm& comm, const Fit& fit) {
  const Dataset centers = Dataset::of_centers(comm, fit.centers);
  const Buffer<double> squares = comm.concatenate(
      take_columns(find_close(centers, fit.centers, 2, INFINITY).squares, {1, 2}).values);
  std::vector<double> losses(squares.size());
  std::ranges::transform(squares, fit.masses, losses.begin(), std::multiplies());
  return losses;
}

/// How many centres each cluster should have, in fractions that it may share with its neighbours.
std::vector<double> centers_due(const Comm& comm, const Fit& fit, SizeBounds bounds) {
  const auto k = static_cast<Label>(fit.centers.rows);
  const auto most = [&](Label c) { return fit.masses[c] / static_cast<double>(bounds.least); };
  std::vector<double> due(k);
  double spare = k;
  for (Label c = 0; c < k; ++c) spare -= due[c] = fit.masses[c] / static_cast<double>(bounds.most);

  // Those that lie furthest from others are the first to get whole centres.
  const std::vector<double> losses = losses_without(comm, fit);
  Buffer<Label> order = iota<Label>(k);
  std::ranges::stable_sort(order, std::greater(),
                           [&](Label c) { return losses[c] / std::max(1.0, due[c] * due[c]); });
  for (const Label c : order) {
    const double added = std::min(spare, std::min(std::ceil(due[c]), most(c)) - due[c]);
    due[c] += added;
    spare -= added;
  }
  // What the least size leaves over goes to the clusters that can fill it.
  double room = 0;
  for (Label c = 0; c < k; ++c) room += most(c) - due[c];
  for (Label c = 0; room > 0 && c < k; ++c) due[c] += (most(c) - due[c]) * spare / room;
  return due;
}

}  // namespace

Centers fit_to_bounds(const Dataset& data, const Fit& fit, SizeBounds bounds, Random random) {
  const auto k = static_cast<Label>(fit.centers.rows);
  const std::vector<double> due = centers_due(data.comm(), fit, bounds);
  // Each cluster's rounding is made up for by the next, which lies near it.
  Buffer<Label> order = iota<Label>(k);
  order_by_place(fit.centers, order, 1);
  std::vector<Index> shares(k, 0);
  std::vector<Index> holes;
  double owed = 0;
  Index dealt = 0;
  for (const Label c : order) {
    owed += due[c];
    const Index count = (c == order.back() ? k : std::min<Index>(k, std::llround(owed))) - dealt;
    dealt += count;
    if (count == 0) holes.push_back(c);
    shares[c] = std::max<Index>(0, count - 1);
  }
  return with_splits(data, fit, fill_holes(k, std::move(holes)),
                     sum_by_label(data.comm(), fit.costs, fit.labels, k), shares, Next::other,
                     random);
}

}  // namespace rowflock::k_means
