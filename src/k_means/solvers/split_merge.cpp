#include "k_means/solvers/split_merge.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "comm/exchange.hpp"
#include "comm/sharers.hpp"
#include "comm/sums.hpp"
#include "core/quantile.hpp"
#include "core/rows.hpp"
#include "k_means/seeding/coreset.hpp"
#include "k_means/seeding/split.hpp"
#include "kernels/neighbor_search.hpp"

namespace rowflock::k_means {
namespace {

/// Enough for moved centres to show what they are worth.
constexpr int settling_iterations = 10;
/// The first trial moves this part of the centres, or a few; the last, this part of that.
constexpr Index depth_divisor = 8;
constexpr Index few_centers = 6;
/// A trial that ends within this part of the inertia has come back to the same fit. Slightly
/// shallower ones would too.
constexpr double same_fit = 2e-5;
/// In few columns, data without clear clusters have many fits within some percent of the best. Up
/// to so many rows, in all and for each centre, they are searched thoroughly: trials settle for
/// longer, and one that ends near the best fit leads to further ones that move up to half of the
/// centres.
constexpr Index few_columns = 3;
constexpr Index small_rows = Index{1} << 16;
constexpr Index small_rows_per_center = 512;
constexpr int thorough_iterations = 15;
constexpr double near_the_best = 0.03;
constexpr Index further_trials = 12;
constexpr Index most_thorough_trials = 60;
constexpr Index thorough_trials_per_center = 4;
constexpr Index thorough_depths = 5;
constexpr double thorough_shallower = 0.6;
/// Clusters are clear if the usual merge costs this many times what a cluster does. In evenly
/// spread data it is under 3.
constexpr double clearly_apart = 3.5;
/// The cheapest merge of a centre is with one of so many nearest.
constexpr Index merge_partners = 4;
/// A smaller sample is too rough.
constexpr Index fewest_rows = 4096;
constexpr Index fewest_rows_per_center = 32;
/// Where C outweighs the rows, as with sparse ones, a trial costs as much as a whole fit. All
/// trials together may handle as many bytes of C as the rows have, and these.
constexpr Index free_bytes = 4 << 20;

/// Shallow trials are cheap and chancy, so they get more tries.
Index shallower(Index depth) {
  return depth > depth_divisor ? depth / 2 : depth - 1;
}

struct Merge {
  /// Ward's criterion: what the inertia gains if no other row moves.
  double cost;
  Index kept;
  Index dropped;
};

/// Merges of each centre with its nearest few, cheapest first.
std::vector<Merge> possible_merges(const Comm& comm, const Centers& centers,
                                   std::span<const double> masses) {
  const Index k = centers.rows;
  const Range mine = even_share(k, comm.rank(), comm.size());
  const Buffer<Index> names = iota<Index>(k);
  const auto nearest = kernels::nearest_among(
      {slice(centers, mine), std::span(names).subspan(mine.begin, mine.size())}, {centers, names},
      kernels::Grid::around(centers), std::min(merge_partners, k - 1));
  std::vector<Merge> merges;
  for (Index a = mine.begin; a < mine.end; ++a) {
    for (const auto [square, b] : nearest.row(a - mine.begin)) {
      const double harmonic = 1 / (1 / masses[a] + 1 / masses[b]);
      merges.push_back({harmonic * square, std::min(a, b), std::max(a, b)});
    }
  }
  merges = comm.concatenate(merges);
  std::ranges::stable_sort(merges, {}, &Merge::cost);
  return merges;
}

/// Merges the cheapest disjoint pairs until k centres are left, or no pair is.
void merge_cheapest(const Dataset& data, Fit& fit, Index k) {
  const Centers centers = std::move(fit.centers);
  std::vector<Index> partners(centers.rows, -1);
  std::vector<Index> holes;
  for (const auto [cost, kept, dropped] : possible_merges(data.comm(), centers, fit.masses)) {
    if (centers.rows - std::ssize(holes) == k) break;
    if (partners[kept] >= 0 || partners[dropped] >= 0) continue;
    partners[kept] = dropped;
    partners[dropped] = kept;
    fit.masses[kept] += fit.masses[dropped];
    holes.push_back(dropped);
  }
  const Buffer<Label> left = fill_holes(centers.rows, std::move(holes));
  fit.centers = shared_matrix(data.comm(), std::ssize(left), centers.cols,
                              [&](Index c, std::span<double> center) {
                                std::ranges::copy(centers.row(left[c]), center.begin());
                                const Index partner = partners[left[c]];
                                if (partner < 0) return;
                                const double pull = fit.masses[partner] / fit.masses[left[c]];
                                for (Index j = 0; j < centers.cols; ++j)
                                  center[j] += pull * (centers(partner, j) - center[j]);
                                data.project(center);
                              });
  for (Index c = 0; c < fit.centers.rows; ++c) fit.masses[c] = fit.masses[left[c]];
  fit.masses.resize(left.size());
}

bool has_clear_clusters(const Comm& comm, const Fit& fit) {
  std::vector<double> cheapest(fit.centers.rows, INFINITY);
  for (const auto [cost, kept, dropped] : possible_merges(comm, fit.centers, fit.masses)) {
    for (const Index c : {kept, dropped}) cheapest[c] = std::min(cheapest[c], cost);
  }
  return quantile(cheapest, 0.5) * static_cast<double>(fit.centers.rows) >
         clearly_apart * fit.inertia;
}

bool is_small(const Dataset& data, Index k) {
  return data.rows().varying_columns() <= few_columns &&
         data.total_rows() <= std::min(small_rows, small_rows_per_center * k);
}

std::optional<Dataset> sample_of(const Dataset& data, Index k, const Fit& guide,
                                 Index rows_per_center, Random random) {
  const Index size =
      std::min(std::max(rows_per_center * k, fewest_rows), data.total_rows() / sample_divisor);
  if (size < std::max(fewest_rows_per_center * k, fewest_rows)) return {};
  return smaller_sample(data, guide, size, random);
}

class SplitAndMerge final : public Job<Fit> {
 public:
  SplitAndMerge(const Dataset& all, std::optional<Dataset> sample, Index k, Iterate& iterate,
                Trials& trials, Effort effort, Stop stop, Random random)
      : sample_(std::move(sample)),
        data_(sample_ ? *sample_ : all),
        k_(k),
        deepest_(std::max(std::min(k, few_centers), k / depth_divisor)),
        iterate_(iterate),
        trials_(trials),
        effort_(std::move(effort)),
        stop_(stop),
        random_(random) {
    // A best fit without its rows, as a checkpoint of format 1 may hold, is a start.
    if (trials.best.masses.empty() && trials.best.centers.rows > 0)
      iterate = {std::exchange(trials, {}).best.centers};
    data_.redistribute(trials.best);
  }

  std::optional<Fit> step() override {
    if (iterate_.centers.rows == 0) {
      trials_.best.trials = trials_.count;
      if (!is_worth_a_trial()) return std::move(trials_.best);
      iterate_ = {split_costliest(data_, trials_.best, trials_.centers_to_move, Next::lloyd,
                                  random_.stream(trials_.count++))};
    }
    std::optional<Fit> settled = step_part(solver_, [&] {
      return effort_.solver(data_, iterate_,
                            {std::min(stop_.max_iter, trials_.is_thorough ? thorough_iterations
                                                                          : settling_iterations),
                             stop_.tol});
    });
    if (!settled) return {};
    iterate_ = {};
    if (trials_.best.centers.rows == 0) {
      const bool is_thorough = effort_.may_be_thorough && is_small(data_, k_) && !sample_ &&
                               !has_clear_clusters(data_.comm(), *settled);
      trials_ = {.best = *std::move(settled),
                 .centers_to_move = std::max(deepest_, is_thorough ? k_ / 2 : 0),
                 .is_thorough = is_thorough};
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
    return {.fraction = trials_.is_thorough
                            ? ratio(std::min(trials_.count, most_trials()), most_trials())
                            : 1 - ratio(trials_.centers_to_move, deepest_),
            .measure = trials_.best.inertia};
  }

 private:
  Index most_trials() const {
    return std::min(most_thorough_trials, thorough_trials_per_center * k_);
  }

  bool is_worth_a_trial() const {
    const Index center_bytes = Index{sizeof(double)} * k_ * data_.rows().dim();
    const Index affordable =
        (data_.total_rows() * data_.rows().row_bytes() + free_bytes) / center_bytes;
    return trials_.centers_to_move > deepest_ / depth_divisor && trials_.best.inertia > 0 &&
           trials_.count < affordable;
  }

  void judge(Fit trial) {
    const double to_beat = trials_.best.inertia;
    const double change = std::abs(trial.inertia / to_beat - 1);
    Index& depth = trials_.centers_to_move;
    if (trials_.is_thorough && change > effort_.worthwhile_gain && change < near_the_best &&
        trials_.count > 1)
      trials_.patience = std::min(trials_.count + further_trials, most_trials());
    if (trials_.count < trials_.patience) {
      depth = ceil_div(k_, 2 + trials_.count % thorough_depths);
    } else if (trial.inertia > to_beat * (1 - effort_.worthwhile_gain)) {
      depth = trials_.is_thorough
                  ? static_cast<Index>(thorough_shallower * static_cast<double>(depth))
              : change < same_fit ? depth / 2
                                  : shallower(depth);
    }
    if (trial.inertia >= to_beat) return;
    trial.loss_curve = std::move(trials_.best.loss_curve);
    trials_.best = std::move(trial);
  }

  std::optional<Dataset> sample_;
  const Dataset& data_;
  Index k_;
  Index deepest_;
  Iterate& iterate_;
  Trials& trials_;
  Effort effort_;
  Stop stop_;
  Random random_;
  JobPointer<Fit> solver_;
};

}  // namespace

JobPointer<Fit> split_and_merge(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                                const Fit& guide, Effort effort, Stop stop, Random random) {
  // A sample of small data would save little, and hide what a thorough search gains.
  std::optional<Dataset> sample =
      effort.may_be_thorough && is_small(data, k)
          ? std::nullopt
          : sample_of(data, k, guide, effort.rows_per_center, random.stream(-1));
  return std::make_unique<SplitAndMerge>(data, std::move(sample), k, iterate, trials,
                                         std::move(effort), stop, random);
}

}  // namespace rowflock::k_means
