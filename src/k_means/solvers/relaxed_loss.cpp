#include "k_means/solvers/relaxed_loss.hpp"

#include "comm/sums.hpp"

namespace rowflock::k_means {
namespace {

/// So many moves are summed at once, while their rows are still in cache.
constexpr std::size_t batch = 64;

}  // namespace

RelaxedLoss::RelaxedLoss(const Dataset& data, Index k)
    : data_(data), sums_(data, k, {1, share_unit}) {}

double RelaxedLoss::evaluate(const Matrix<float>& memberships, const Centers& centers,
                             const DistanceSink& visit) {
  Buffer<double> costs(memberships.rows);
  std::vector<Move> moves;
  std::vector<double> shares;
  sums_.clear();
  data_.rows().for_each_distances(centers, [&](Local row, std::span<const double> squares) {
    visit(row, squares);
    double cost = 0;
    for (Label c = 0; c < centers.rows; ++c) {
      if (memberships(row, c) == 0) continue;
      cost += memberships(row, c) * squares[c];
      moves.push_back({row, -1, c});
      shares.push_back(memberships(row, c));
    }
    costs[row] = cost * data_.weight(row);
    if (moves.size() < batch && row + 1 < memberships.rows) return;
    sums_.apply(moves, shares);
    moves.clear();
    shares.clear();
  });
  sums_.allreduce();
  return sum_all(data_.comm(), costs);
}

Centers RelaxedLoss::center_gradient(const Centers& centers) const {
  Centers gradient(centers.rows, centers.cols, 0.0);
  for (Index c = 0; c < centers.rows; ++c) {
    sums_.add_sum(c, gradient.row(c));
    const double mass = sums_.mass(c);
    for (Index j = 0; j < centers.cols; ++j)
      gradient(c, j) = 2 * (mass * centers(c, j) - gradient(c, j));
  }
  return gradient;
}

}  // namespace rowflock::k_means
