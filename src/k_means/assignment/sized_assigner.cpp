#include "k_means/assignment/sized_assigner.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "comm/exchange.hpp"
#include "comm/sums.hpp"

namespace rowflock::k_means {
namespace {

/// Of each cluster, a round gathers a few rows, and some for each that must leave it or pass
/// through.
constexpr Index spare_rows = 32;
constexpr Index rows_per_own_move = 4;
constexpr Index rows_per_mean_move = 12;
/// Every rank holds their costs: about so many numbers, of which each row has k and a few.
constexpr double gathered_numbers = 3e6;
constexpr Index numbers_per_row = 8;
constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<Index> gather_quotas(std::span<const Index> sizes, std::span<const double> prices,
                                 SizeBounds bounds) {
  const Index k = std::ssize(sizes);
  std::vector<Index> quotas(k);
  Index imbalance = 0;
  for (Index c = 0; c < k; ++c) {
    // A price is due only on a cluster that is at a bound.
    const Index wanted = prices[c] > 0 ? bounds.most : prices[c] < 0 ? bounds.least : sizes[c];
    quotas[c] = std::max(std::abs(sizes[c] - wanted), bounds.violation(sizes[c]));
    imbalance += quotas[c];
  }
  double total = 0;
  for (Index c = 0; c < k; ++c) {
    total += quotas[c] = std::min(
        sizes[c], spare_rows + rows_per_own_move * quotas[c] + rows_per_mean_move * imbalance / k);
  }
  const double affordable = gathered_numbers / static_cast<double>(k + numbers_per_row);
  for (Index& quota : quotas) quota = std::max<Index>(2, quota * std::min(1.0, affordable / total));
  return quotas;
}

/// This rank's part of the `quotas[c]` rows of each cluster c with the least regret, to within
/// a small part of the regret.
std::vector<Local> least_regret(const Comm& comm, std::span<const Label> labels,
                                std::span<const double> regrets, std::vector<Index> quotas) {
  // Bins are four to an octave, below the largest regret.
  constexpr Index n_bins = 128;
  const auto level = [](double regret) { return std::bit_cast<Index>(regret) >> 50; };
  const Index k = std::ssize(quotas);
  std::vector<Index> top(k, 0);
  for (std::size_t i = 0; i < labels.size(); ++i)
    top[labels[i]] = std::max(top[labels[i]], level(regrets[i]));
  comm.allreduce(top, MPI_MAX);
  const auto bin = [&](std::size_t i) {
    return std::max<Index>(0, level(regrets[i]) - top[labels[i]] + n_bins - 1);
  };
  Matrix<Index> mine(k, n_bins, 0);
  for (std::size_t i = 0; i < labels.size(); ++i) ++mine(labels[i], bin(i));
  Matrix<Index> all = mine;
  comm.allreduce(all.values);

  // The bin in which a quota runs out gives its first rows, counted over all ranks.
  std::vector<Index> last_bin(k, 0);
  std::vector<Index> earlier(k);
  for (Index c = 0; c < k; ++c) {
    Index& last = last_bin[c];
    while (last + 1 < n_bins && all(c, last) < quotas[c]) quotas[c] -= all(c, last++);
    earlier[c] = mine(c, last);
  }
  comm.sum_before(std::span(earlier));
  std::vector<Local> rows;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const Label c = labels[i];
    if (bin(i) < last_bin[c] || (bin(i) == last_bin[c] && earlier[c]++ < quotas[c])) {
      rows.push_back(static_cast<Local>(i));
    }
  }
  return rows;
}

/// For each two clusters, the least that a row not `listed` would pay to go from one to the other.
Matrix<double> cheapest_other_moves(const Dataset& data, const Centers& centers,
                                    std::span<const Label> labels, std::span<const Local> listed) {
  Matrix<double> cheapest(centers.rows, centers.rows, infinity);
  data.rows().for_each_distances(centers, [&](Local row, std::span<const double> squares) {
    if (!listed.empty() && listed.front() == row) {
      listed = listed.subspan(1);
      return;
    }
    double* least = &cheapest(labels[row], 0);
    const double own = squares[labels[row]];
    for (std::size_t c = 0; c < squares.size(); ++c)
      least[c] = std::min(least[c], squares[c] - own);
  });
  data.comm().allreduce(cheapest.values, MPI_MIN);
  return cheapest;
}

/// Lets transport() move the listed rows of all ranks.
void rebalance(const Dataset& data, const Centers& centers, std::span<const Local> rows,
               const Matrix<double>& other_moves, Buffer<Label>& labels, std::span<Index> sizes,
               std::span<double> prices, SizeBounds bounds) {
  Matrix<double> costs(std::ssize(rows), centers.rows);
  Buffer<Label> places(rows.size());
  const auto note = [&](Local i, std::span<const double> squares) {
    std::ranges::copy(squares, &costs(i, 0));
    // After a forced round a row may no longer be in its cheapest place. Making it so keeps the
    // row there unless the bounds need it, so that each round gets closer to them.
    const Label own = places[i] = labels[rows[i]];
    for (Index c = 0; c < centers.rows; ++c) {
      if (c != own) costs(i, own) = std::min(costs(i, own), squares[c] + prices[c] - prices[own]);
    }
  };
  data.rows().gather(Comm(MPI_COMM_SELF), rows, nullptr)->for_each_distances(centers, note);

  const Index first = data.comm().sum_before(std::ssize(rows));
  places = data.comm().concatenate(places);
  transport(concatenate_rows(data.comm(), costs), other_moves, places, sizes, prices, bounds);
  for (std::size_t i = 0; i < rows.size(); ++i) labels[rows[i]] = places[first + i];
}

Buffer<Label> assign_within_bounds(const Dataset& data, const Centers& centers, SizeBounds bounds,
                                   std::vector<double>& prices) {
  const auto k = static_cast<Label>(centers.rows);
  Buffer<Label> labels(data.rows().size(), -1);
  Buffer<double> regrets(labels.size());
  std::vector<Index> sizes;
  // Rounds that keep the assignment optimal can stall, among ties for one. Later rounds force the
  // gathered rows to move, and what that does to the prices is not carried on.
  constexpr int optimal_rounds = 16;
  std::vector<double> sound_prices;
  int round = 0;
  do {
    data.rows().for_each_distances(centers, [&](Local row, std::span<const double> squares) {
      double best = infinity;
      double second = infinity;
      Label cheapest = 0;
      for (Label c = 0; c < k; ++c) {
        const double cost = squares[c] + prices[c];
        if (cost >= second) continue;
        second = std::max(best, cost);
        if (cost < best) std::tie(best, cheapest) = std::pair(cost, c);
      }
      if (labels[row] < 0) labels[row] = cheapest;
      regrets[row] = labels[row] == cheapest ? second - best : 0;
    });
    sizes = count_by_label(data.comm(), labels, k);
    const auto rows =
        least_regret(data.comm(), labels, regrets, gather_quotas(sizes, prices, bounds));
    const bool optimal = round++ < optimal_rounds;
    rebalance(data, centers, rows,
              optimal ? cheapest_other_moves(data, centers, labels, rows)
                      : Matrix<double>(k, k, infinity),
              labels, sizes, prices, bounds);
    if (optimal) sound_prices = prices;
  } while (std::ranges::any_of(sizes, [&](Index size) { return bounds.violation(size) > 0; }));
  prices = std::move(sound_prices);
  return labels;
}

class SizedAssigner final : public Assigner {
 public:
  SizedAssigner(const Dataset& data, SizeBounds bounds, std::vector<double>& prices)
      : Assigner(data.rows().size()), data_(data), bounds_(bounds), prices_(prices) {}

  void reassign(const Centers& centers, const MoveSink& report) override {
    const Buffer<Label> next = assign_within_bounds(data_, centers, bounds_, prices_);
    std::vector<Move> moves;
    for (Local row = 0; row < std::ssize(next); ++row) {
      if (next[row] != labels_[row]) moves.push_back({row, labels_[row], next[row]});
    }
    labels_ = next;
    report(moves);
  }

 private:
  const Dataset& data_;
  SizeBounds bounds_;
  std::vector<double>& prices_;
};

}  // namespace

std::unique_ptr<Assigner> sized_assigner(const Dataset& data, SizeBounds bounds,
                                         std::vector<double>& prices) {
  return std::make_unique<SizedAssigner>(data, bounds, prices);
}

}  // namespace rowflock::k_means
