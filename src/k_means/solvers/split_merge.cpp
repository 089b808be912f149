#include "k_means/solvers/split_merge.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "comm/exchange.hpp"
#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "k_means/seeding/coreset.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "kernels/neighbor_search.hpp"

namespace rowflock::k_means {
namespace {

/// A trial that lowers the inertia by less than this fraction does not pay.
constexpr double worthwhile_gain = 5e-4;
/// Enough for moved centres to show what they are worth.
constexpr int settling_iterations = 10;
/// The first trial moves this part of the centres, or a few; the last, this part of that.
constexpr Index depth_divisor = 8;
constexpr Index few_centers = 6;
/// A row at more than this many times its cluster's mean cost may belong to a cluster of its own.
constexpr double far_cost = 9;
/// A centre that is to halve a cluster starts this part of the way to one of its rows.
constexpr double nudge = 1.0 / 64;
/// The cheapest merge of a centre is with one of so many nearest.
constexpr Index merge_partners = 4;
/// A smaller sample is too rough, and one above this part of the rows saves too little.
constexpr Index fewest_rows = 4096;
constexpr Index fewest_rows_per_center = 32;
constexpr Index sample_divisor = 4;
/// Where C outweighs the rows, as with sparse ones, a trial costs as much as a whole fit. All
/// trials together may handle as many bytes of C as the rows have, and these.
constexpr Index free_bytes = 4 << 20;

/// Shallow trials are cheap and chancy, so they get more tries.
Index shallower(Index depth) {
  return depth > depth_divisor ? depth / 2 : depth - 1;
}

/// For each listed cluster, one of its rows, drawn with odds that grow with the row's cost.
std::vector<Index> draw_costly_rows(const Dataset& data, const Fit& fit,
                                    std::span<const Label> clusters, Random random) {
  std::vector<double> priority(fit.centers.rows, 0.0);
  std::vector<Index> holder(fit.centers.rows);
  for (Index i = 0; i < data.rows().size(); ++i) {
    const Index row = data.mine().begin + i;
    const double bid = fit.costs[i] / random.uniform(row);
    if (bid > priority[fit.labels[i]]) {
      priority[fit.labels[i]] = bid;
      holder[fit.labels[i]] = row;
    }
  }
  std::vector<double> highest = priority;
  data.comm().allreduce(highest, MPI_MAX);
  std::vector<Index> rows;
  for (const Label c : clusters) {
    rows.push_back(priority[c] == highest[c] ? holder[c] : std::numeric_limits<Index>::max());
  }
  data.comm().allreduce(rows, MPI_MIN);
  return rows;
}

/// Appends a centre to each of up to `count` of the costliest clusters.
Centers split_costliest(const Dataset& data, const Fit& fit, Index count, Random random) {
  const auto k = static_cast<Label>(fit.centers.rows);
  const std::vector<double> costs = sum_by_label(data.comm(), fit.costs, fit.labels, k);
  Buffer<Label> clusters = iota<Label>(k);
  std::erase_if(clusters, [&](Label c) { return costs[c] <= 0; });
  std::ranges::stable_sort(clusters, std::greater(), [&](Label c) { return costs[c]; });
  clusters.resize(std::min(count, std::ssize(clusters)));

  Centers added = data.rows_at(draw_costly_rows(data, fit, clusters, random));
  std::vector<double> squares(added.rows);
  kernels::active().distances_to_own(added, fit.centers, clusters.data(), squares.data());
  for (Index i = 0; i < added.rows; ++i) {
    // Any but a far row only gives a direction: in many dimensions, a centre that sits on a row
    // attracts no second one.
    if (squares[i] > far_cost * costs[clusters[i]] / fit.masses[clusters[i]]) continue;
    const auto center = fit.centers.row(clusters[i]);
    for (Index j = 0; j < added.cols; ++j)
      added(i, j) = center[j] + (added(i, j) - center[j]) * nudge;
    data.project(added.row(i));
  }
  Centers centers = fit.centers;
  centers.values.insert(centers.values.end(), added.values.begin(), added.values.end());
  centers.rows += added.rows;
  return centers;
}

struct Merge {
  /// Ward's criterion: what the inertia gains if no other row moves.
  double cost;
  Index kept;
  Index dropped;
};

/// Merges of each centre with its nearest few, cheapest first.
std::vector<Merge> possible_merges(const Comm& comm, const Fit& fit) {
  const Index k = fit.centers.rows;
  const Range mine = even_share(k, comm.rank(), comm.size());
  const Buffer<Index> names = kernels::rows_from(0, k);
  const auto nearest = kernels::nearest_among(
      {slice(fit.centers, mine), std::span(names).subspan(mine.begin, mine.size())},
      {fit.centers, names}, kernels::Grid::around(fit.centers), std::min(merge_partners, k - 1));
  std::vector<Merge> merges;
  for (Index a = mine.begin; a < mine.end; ++a) {
    for (const auto [square, b] : nearest.row(a - mine.begin)) {
      const double harmonic = 1 / (1 / fit.masses[a] + 1 / fit.masses[b]);
      merges.push_back({harmonic * square, std::min(a, b), std::max(a, b)});
    }
  }
  merges = comm.concatenate(merges);
  std::ranges::stable_sort(merges, {}, &Merge::cost);
  return merges;
}

/// Merges the cheapest disjoint pairs until k centres are left, or no pair is.
void merge_cheapest(const Dataset& data, Fit& fit, Index k) {
  Centers& centers = fit.centers;
  std::vector<bool> merged(centers.rows, false);
  std::vector<Index> holes;
  for (const auto [cost, kept, dropped] : possible_merges(data.comm(), fit)) {
    if (centers.rows - std::ssize(holes) == k) break;
    if (merged[kept] || merged[dropped]) continue;
    merged[kept] = merged[dropped] = true;
    fit.masses[kept] += fit.masses[dropped];
    const double pull = fit.masses[dropped] / fit.masses[kept];
    for (Index j = 0; j < centers.cols; ++j) {
      centers(kept, j) += pull * (centers(dropped, j) - centers(kept, j));
    }
    data.project(centers.row(kept));
    holes.push_back(dropped);
  }
  std::ranges::sort(holes, std::greater());
  for (const Index hole : holes) {
    const Index last = --centers.rows;
    if (hole != last) std::ranges::copy(centers.row(last), &centers(hole, 0));
    fit.masses[hole] = fit.masses[last];
  }
  centers.values.resize(centers.rows * centers.cols);
}

std::optional<Dataset> sample_of(const Dataset& data, Index k, const Fit& guide,
                                 Index rows_per_center, Random random) {
  const Index size =
      std::min(std::max(rows_per_center * k, fewest_rows), data.total_rows() / sample_divisor);
  if (size < std::max(fewest_rows_per_center * k, fewest_rows)) return {};
  Sample sample = draw_sample(data, guide, size, random);
  return data.subset(sample.rows, std::move(sample.weights));
}

class SplitAndMerge final : public Job<Fit> {
 public:
  SplitAndMerge(const Dataset& all, std::optional<Dataset> sample, Index k, Iterate& iterate,
                Trials& trials, Stop stop, Random random)
      : sample_(std::move(sample)),
        data_(sample_ ? *sample_ : all),
        k_(k),
        deepest_(std::max(std::min(k, few_centers), k / depth_divisor)),
        iterate_(iterate),
        trials_(trials),
        settling_{std::min(stop.max_iter, settling_iterations), stop.tol},
        random_(random) {
    data_.redistribute(trials.best);
  }

  std::optional<Fit> step() override {
    if (iterate_.centers.rows == 0) {
      if (!is_worth_a_trial()) return std::move(trials_.best);
      iterate_ = {split_costliest(data_, trials_.best, trials_.centers_to_move,
                                  random_.stream(trials_.count++))};
    }
    std::optional<Fit> settled =
        step_part(lloyd_, [&] { return lloyd(data_, iterate_, settling_); });
    if (!settled) return {};
    iterate_ = {};
    if (trials_.best.centers.rows == 0) {
      trials_ = {.best = *std::move(settled), .centers_to_move = deepest_};
    } else if (settled->centers.rows == k_) {
      judge(*std::move(settled));
    } else if (std::ranges::min(settled->masses) > 0) {
      while (settled->centers.rows > k_) merge_cheapest(data_, *settled, k_);
      iterate_ = {std::move(settled->centers)};
    } else {
      trials_.centers_to_move = shallower(trials_.centers_to_move);
    }
    return {};
  }

  Status status() const override {
    if (trials_.count == 0) return {};
    return {.fraction = 1 - ratio(trials_.centers_to_move, deepest_),
            .measure = trials_.best.inertia};
  }

 private:
  bool is_worth_a_trial() const {
    const Index center_bytes = Index{sizeof(double)} * k_ * data_.rows().dim();
    const Index affordable =
        (data_.total_rows() * data_.rows().row_bytes() + free_bytes) / center_bytes;
    return trials_.centers_to_move > deepest_ / depth_divisor && trials_.best.inertia > 0 &&
           trials_.count < affordable;
  }

  void judge(Fit trial) {
    const double to_beat = trials_.best.inertia;
    if (trial.inertia > to_beat * (1 - worthwhile_gain))
      trials_.centers_to_move = shallower(trials_.centers_to_move);
    if (trial.inertia < to_beat) trials_.best = std::move(trial);
  }

  std::optional<Dataset> sample_;
  const Dataset& data_;
  Index k_;
  Index deepest_;
  Iterate& iterate_;
  Trials& trials_;
  Stop settling_;
  Random random_;
  JobPointer<Fit> lloyd_;
};

}  // namespace

JobPointer<Fit> split_and_merge(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                                const Fit& guide, Index rows_per_center, Stop stop, Random random) {
  return std::make_unique<SplitAndMerge>(
      data, sample_of(data, k, guide, rows_per_center, random.stream(-1)), k, iterate, trials, stop,
      random);
}

}  // namespace rowflock::k_means
