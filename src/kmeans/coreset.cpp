#include "kmeans/coreset.hpp"

#include <cmath>

namespace rowflock::clustering {

Sample draw_sample(const Dataset& data, const Fit& rough, Index size, Random random) {
  const double half = static_cast<double>(size) / 2;
  const double per_cost = rough.inertia > 0 ? half / rough.inertia : 0;
  std::vector<double> per_weight;
  for (const double mass : rough.masses) {
    per_weight.push_back(mass > 0 ? half / (mass * static_cast<double>(rough.centers.rows)) : 0);
  }
  const bool take_all = data.total_rows() <= size;

  Sample sample;
  for (Local row = 0; row < data.rows().size(); ++row) {
    const double weight = data.weight(row);
    if (weight == 0) continue;
    const double chance =
        take_all ? 1 : rough.costs[row] * per_cost + weight * per_weight[rough.labels[row]];
    const double draw = random.uniform(data.mine().begin + row);
    if (draw >= 2 * chance) continue;
    // A whole number of rows to stand for keeps the weighted sums short.
    const double stands_for = std::max(1.0, std::round(1 / chance));
    if (draw * stands_for >= 1) continue;
    sample.rows.push_back(row);
    sample.weights.push_back(weight * stands_for);
  }
  return sample;
}

}  // namespace rowflock::clustering
