#include "k_means/seeding/coreset.hpp"

#include <cmath>

namespace rowflock::k_means {

Sample draw_sample(const Dataset& data, const Fit& rough, Index size, Random random) {
  const bool is_guided = !rough.masses.empty();
  const double half = static_cast<double>(size) / 2;
  const double inertia = is_guided ? rough.inertia : data.cost_about_origin();
  const double per_cost = inertia > 0 ? half / inertia : 0;
  std::vector<double> per_weight = is_guided ? rough.masses : std::vector{data.total_weight()};
  for (double& mass : per_weight) mass = mass > 0 ? half / (mass * std::ssize(per_weight)) : 0;
  const bool take_all = data.total_rows() <= size;
  const std::span<const double> squares = data.rows().squares_from_origin();

  const Index first = data.mine().begin;
  Sample sample;
  for (Local row = 0; row < std::ssize(squares); ++row) {
    const double weight = data.weight(row);
    if (weight == 0) continue;
    const double cost = is_guided ? rough.costs[row] : weight * squares[row];
    const Label cluster = is_guided ? rough.labels[row] : 0;
    const double chance = take_all ? 1 : cost * per_cost + weight * per_weight[cluster];
    const double draw = random.uniform(first + row);
    if (draw >= 2 * chance) continue;
    // A whole number of rows to stand for keeps the weighted sums short.
    const double stands_for = std::max(1.0, std::round(1 / chance));
    if (draw * stands_for >= 1) continue;
    sample.rows.push_back(row);
    sample.weights.push_back(weight * stands_for);
  }
  return sample;
}

std::optional<Dataset> smaller_sample(const Dataset& data, const Fit& rough, Index size,
                                      Random random) {
  if (!is_worth_sampling(data, size)) return {};
  Sample sample = draw_sample(data, rough, size, random);
  return data.subset(sample.rows, std::move(sample.weights));
}

}  // namespace rowflock::k_means
