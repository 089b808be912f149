#include "k_means/assignment/sized_assigner.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "comm/repartition.hpp"
#include "comm/sums.hpp"
#include "k_means/assignment/choices.hpp"

namespace rowflock::k_means {
namespace {

/// Of each cluster, a round gathers a few rows, and some for each that must leave it or pass
/// through.
constexpr Index spare_rows = 32;
constexpr Index rows_per_own_move = 4;
constexpr Index rows_per_mean_move = 12;
/// Every rank holds their costs: about so many numbers, of which each row has one for each choice,
/// and a few.
constexpr double gathered_numbers = 3e6;
constexpr Index numbers_per_row = 8;
/// Rounds that keep the assignment optimal can stall, among ties for one. Later rounds force the
/// gathered rows to move.
constexpr int optimal_rounds = 16;
constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<Index> gather_quotas(std::span<const Index> sizes, std::span<const double> prices,
                                 SizeBounds bounds, Index width) {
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
  const double affordable = gathered_numbers / static_cast<double>(width + numbers_per_row);
  for (Index& quota : quotas) quota = std::max<Index>(2, quota * std::min(1.0, affordable / total));
  return quotas;
}

/// This rank's part of the `quotas[c]` rows of each cluster c with the least regret, to within
/// a small part of the regret.
std::vector<Local> least_regret(const Comm& comm, std::span<const Label> labels,
                                std::span<const double> regrets, std::vector<Index> quotas) {
  // Bins are four to an octave, below the largest regret, or one where there are many clusters.
  const Index k = std::ssize(quotas);
  const bool is_fine = k <= 4096;
  const Index n_bins = is_fine ? 128 : 8;
  const auto level = [&](double regret) {
    return std::bit_cast<Index>(regret) >> (is_fine ? 50 : 52);
  };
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

/// The Z step under way.
class Assignment {
 public:
  Assignment(const Dataset& data, const Centers& centers, SizeBounds bounds)
      : data_(data),
        comm_(data.comm()),
        centers_(centers),
        bounds_(bounds),
        labels_(data.rows().size(), -1) {}

  Buffer<Label> among_all(std::vector<double>& prices) && {
    const RowChoices choices(data_, centers_);
    for (int round = 0; round < optimal_rounds; ++round) {
      if (rebalance(choices, prices, true) == 0) return std::move(labels_);
    }
    // What forcing does to the prices is not carried on.
    for (std::vector<double> forced = prices; rebalance(choices, forced, false) > 0;) {
    }
    return std::move(labels_);
  }

  Buffer<Label> among_few(std::vector<double>& prices, std::span<const Label> previous) && {
    const RowChoices nearest(data_, centers_, previous);
    Index violation = rebalance(nearest, prices, false);
    for (Index before = 2 * violation + 1;
         violation > 0 && !gathers_all(nearest) && violation < before - before / 8;)
      before = std::exchange(violation, rebalance(nearest, prices, false));
    // No chain of near clusters leads on from here. Once rows have gone further, the centres
    // follow.
    for (Index round = 0; violation > 0; ++round) {
      std::vector<double> none(prices.size(), 0.0);
      violation =
          rebalance(RowChoices(data_, centers_, labels_, targets(), Random(round)), none, false);
    }
    return std::move(labels_);
  }

 private:
  bool gathers_all(const RowChoices& choices) const {
    return !choices.are_all() &&
           static_cast<double>(data_.total_rows() * (choices.width() + numbers_per_row)) <=
               gathered_numbers;
  }

  /// The clusters that are too small, or if there are none, those with room.
  std::vector<Label> targets() const {
    const Index limit = std::ranges::min(sizes_) < bounds_.least ? bounds_.least : bounds_.most;
    std::vector<Label> clusters;
    for (Label c = 0; c < centers_.rows; ++c) {
      if (sizes_[c] < limit) clusters.push_back(c);
    }
    return clusters;
  }

  /// Gives each row without a cluster its cheapest. Returns what each would lose in its second
  /// best.
  Buffer<double> find_regrets(const RowChoices& choices, std::span<const double> prices) {
    Buffer<double> regrets(labels_.size());
    choices.for_each(
        [&](Local row, std::span<const Label> clusters, std::span<const double> squares) {
          double best = infinity;
          double second = infinity;
          Label cheapest = 0;
          for (std::size_t j = 0; j < clusters.size(); ++j) {
            const double cost = squares[j] + prices[clusters[j]];
            second = std::min(second, std::max(best, cost));
            cheapest = cost < best ? clusters[j] : cheapest;
            best = std::min(best, cost);
          }
          if (labels_[row] < 0) labels_[row] = cheapest;
          regrets[row] = labels_[row] == cheapest ? second - best : 0;
        });
    return regrets;
  }

  /// For each two clusters, the least that a row not `listed` would pay to go from one to the
  /// other.
  Matrix<double> cheapest_other_moves(std::span<const Local> listed) const {
    Matrix<double> cheapest(centers_.rows, centers_.rows, infinity);
    data_.rows().for_each_distances(0, centers_, [&](Local row, std::span<const double> squares) {
      if (!listed.empty() && listed.front() == row) {
        listed = listed.subspan(1);
        return;
      }
      double* least = &cheapest(labels_[row], 0);
      const double own = squares[labels_[row]];
      for (std::size_t c = 0; c < squares.size(); ++c)
        least[c] = std::min(least[c], squares[c] - own);
    });
    comm_.allreduce(cheapest.values, MPI_MIN);
    return cheapest;
  }

  /// Lets transport() move the rows of all ranks that lose least by it. Returns by how many rows
  /// the bounds are still broken.
  Index rebalance(const RowChoices& choices, std::span<double> prices, bool stays_optimal) {
    const Buffer<double> regrets = find_regrets(choices, prices);
    sizes_ = count_by_label(comm_, labels_, static_cast<Label>(centers_.rows));
    const std::vector<Local> rows = least_regret(
        comm_, labels_, regrets,
        gathers_all(choices) ? sizes_ : gather_quotas(sizes_, prices, bounds_, choices.width()));
    Choices some = choices.of(rows);
    Buffer<Label> places(rows.size());
    for (Index i = 0; i < some.costs.rows; ++i) {
      // After a forced round a row may no longer be in its cheapest place. Making it so keeps the
      // row there unless the bounds need it, so that each round gets closer to them.
      const std::span<const Label> clusters = some.clusters.row(i);
      const Label own = places[i] = labels_[rows[i]];
      double& own_cost = some.costs(i, std::ranges::find(clusters, own) - clusters.begin());
      for (Index j = 0; j < std::ssize(clusters); ++j) {
        if (clusters[j] != own)
          own_cost = std::min(own_cost, some.costs(i, j) + prices[clusters[j]] - prices[own]);
      }
    }
    const Matrix<double> other_moves =
        stays_optimal ? cheapest_other_moves(rows) : Matrix<double>();
    const Index first = comm_.sum_before(std::ssize(rows));
    places = comm_.concatenate(places);
    transport({concatenate_rows(comm_, some.clusters), concatenate_rows(comm_, some.costs)},
              other_moves, places, sizes_, prices, bounds_);
    for (std::size_t i = 0; i < rows.size(); ++i) labels_[rows[i]] = places[first + i];
    return std::transform_reduce(sizes_.begin(), sizes_.end(), Index{0}, std::plus(),
                                 [&](Index size) { return bounds_.violation(size); });
  }

  const Dataset& data_;
  const Comm& comm_;
  const Centers& centers_;
  SizeBounds bounds_;
  Buffer<Label> labels_;
  std::vector<Index> sizes_;
};

class SizedAssigner final : public Assigner {
 public:
  SizedAssigner(const Dataset& data, SizeBounds bounds, std::vector<double>& prices,
                Buffer<Label>& previous)
      : Assigner(data.rows().size()),
        data_(data),
        bounds_(bounds),
        prices_(prices),
        previous_(previous) {}

  void reassign(const Centers& centers, const MoveSink& report) override {
    Assignment assignment(data_, centers, bounds_);
    const Buffer<Label> next = chooses_among_few(centers.rows)
                                   ? std::move(assignment).among_few(prices_, previous_)
                                   : std::move(assignment).among_all(prices_);
    if (chooses_among_few(centers.rows)) previous_ = next;
    move_to(next, report);
  }

 private:
  const Dataset& data_;
  SizeBounds bounds_;
  std::vector<double>& prices_;
  Buffer<Label>& previous_;
};

}  // namespace

std::unique_ptr<Assigner> sized_assigner(const Dataset& data, SizeBounds bounds,
                                         std::vector<double>& prices, Buffer<Label>& previous) {
  return std::make_unique<SizedAssigner>(data, bounds, prices, previous);
}

}  // namespace rowflock::k_means
