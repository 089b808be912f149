#include "kmeans/seeding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kmeans/coreset.hpp"

namespace rowflock::clustering {
namespace {

Index pool_size(const Dataset& data, Index k) {
  constexpr Index allowance = Index{16} << 20;
  const Index affordable = allowance / data.rows().row_bytes();
  return std::max({std::min(std::max<Index>(12 * k, 1024), affordable), 2 * k, Index{128}});
}

/// Greedy k-means++ on rows that every rank holds, and works through alike.
class PoolSeeder {
 public:
  PoolSeeder(const Rows& pool, std::span<const double> weights, Random random)
      : pool_(pool), weights_(weights), random_(random), squares_(pool.size(), 1.0) {}

  std::vector<Local> choose(const Comm& comm, Index k, int trials) {
    chosen_ = draw(1);
    squares_ = pool_.distances(rows(chosen_), Buffer<Label>(pool_.size(), 0));
    while (std::ssize(chosen_) < k) {
      // One pass over the pool serves several centres: they change the odds only a little.
      const Index have = std::ssize(chosen_);
      comm.report({"seeding", ratio(have, k)});
      const std::vector<Local> candidates =
          draw(std::min({k - have, 1 + have / 8, Index{64}}) * trials);
      if (candidates.empty() || !add_best_of(candidates, trials)) break;
    }
    chosen_.resize(k, chosen_[0]);
    return chosen_;
  }

  double inertia() const {
    return std::inner_product(squares_.begin(), squares_.end(), weights_.begin(), 0.0);
  }

  Centers rows(std::span<const Local> list) const {
    Centers centers(std::ssize(list), pool_.dim());
    for (Index i = 0; i < centers.rows; ++i) pool_.copy_row(list[i], centers.row(i));
    return centers;
  }

 private:
  /// Rows drawn by weight times squared distance; none if every row sits on a centre.
  std::vector<Local> draw(Index count) {
    std::vector<double> cumulative(pool_.size());
    double total = 0;
    for (Index i = 0; i < pool_.size(); ++i) cumulative[i] = total += weights_[i] * squares_[i];
    std::vector<Local> drawn;
    while (total > 0 && std::ssize(drawn) < count) {
      const auto hit = std::ranges::lower_bound(cumulative, total * random_.uniform(draws_++));
      drawn.push_back(static_cast<Local>(hit - cumulative.begin()));
    }
    return drawn;
  }

  /// From each run of `trials` candidates, adds the one that saves most.
  bool add_best_of(std::span<const Local> candidates, int trials) {
    std::vector<std::vector<Approach>> reach(candidates.size());
    for (const Approach& approach : pool_.closer(rows(candidates), squares_)) {
      reach[approach.candidate].push_back(approach);
    }
    const std::size_t before = chosen_.size();
    for (std::size_t run = 0; run < candidates.size(); run += trials) {
      std::size_t best = run;
      double best_saving = 0;
      for (std::size_t c = run; c < run + trials; ++c) {
        double saving = 0;
        for (const Approach& to : reach[c]) {
          saving += weights_[to.row] * std::max(0.0, squares_[to.row] - to.square);
        }
        if (saving > best_saving) std::tie(best, best_saving) = std::pair(c, saving);
      }
      if (best_saving == 0) continue;
      chosen_.push_back(candidates[best]);
      for (const Approach& to : reach[best])
        squares_[to.row] = std::min(squares_[to.row], to.square);
    }
    return chosen_.size() > before;
  }

  const Rows& pool_;
  std::span<const double> weights_;
  Random random_;
  Index draws_ = 0;
  Buffer<double> squares_;
  std::vector<Local> chosen_;
};

/// The centres, and their inertia as the sample has it.
std::pair<Centers, double> seed_from_sample(const Dataset& data, const Fit* rough, Index k,
                                            Random random) {
  const Sample sample = draw_sample(data, rough, pool_size(data, k), random.stream(0));
  const std::unique_ptr<Rows> pool = data.rows().gather(data.comm(), sample.rows, nullptr);
  const Buffer<double> weights = data.comm().concatenate(sample.weights);
  PoolSeeder seeder(*pool, weights, random.stream(1));
  const std::vector<Local> chosen = seeder.choose(data.comm(), k, k <= 128 ? 6 : 3);
  return {seeder.rows(chosen), seeder.inertia()};
}

}  // namespace

Seeds seed_plus_plus(const Dataset& data, Index k, Random random) {
  auto [centers, inertia] = seed_from_sample(data, nullptr, k, random.stream(0));
  // The first sample is good to a small part of the cost about the origin. If the centres leave
  // little of that, what it missed may matter, and a second sample is drawn by what they leave.
  if (inertia > data.cost_about_origin() / 8 || data.total_rows() <= pool_size(data, k)) {
    return {std::move(centers), {}};
  }
  Fit rough = assign_nearest(data, std::move(centers));
  return {seed_from_sample(data, &rough, k, random.stream(1)).first, std::move(rough)};
}

Centers seed_randomly(const Dataset& data, Index k, Random random) {
  // Each row gets an exponential clock that runs at its weight; the first k to ring are drawn.
  struct Clock {
    double time;
    Index row;
    bool operator<(const Clock& other) const {
      return std::tie(time, row) < std::tie(other.time, other.row);
    }
  };
  const auto keep_first = [k](std::vector<Clock>& clocks) {
    const auto end = clocks.begin() + std::min(k, std::ssize(clocks));
    std::nth_element(clocks.begin(), end, clocks.end());
    clocks.erase(end, clocks.end());
  };
  std::vector<Clock> clocks;
  for (Index i = 0; i < data.rows().size(); ++i) {
    if (data.weight(i) == 0) continue;
    const Index row = data.mine().begin + i;
    clocks.push_back({-std::log(random.uniform(row)) / data.weight(i), row});
    if (std::ssize(clocks) > 4 * k + 1024) keep_first(clocks);
  }
  keep_first(clocks);
  clocks = data.comm().concatenate(clocks);
  keep_first(clocks);
  std::sort(clocks.begin(), clocks.end());

  std::vector<Index> rows(k, clocks[0].row);
  std::ranges::transform(clocks, rows.begin(), &Clock::row);
  return data.rows_at(rows);
}

}  // namespace rowflock::clustering
