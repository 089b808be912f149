#include "k_means/solvers/lloyd.hpp"

#include <algorithm>
#include <map>

#include "comm/sharers.hpp"
#include "k_means/assignment/cluster_sums.hpp"
#include "k_means/assignment/nearest.hpp"
#include "k_means/assignment/sized_assigner.hpp"
#include "points/survey.hpp"

namespace rowflock::k_means {
namespace {

/// Up to `count` rows of positive cost, costliest first. Their costs differ, so that copies of one
/// row are not all chosen.
std::vector<Index> costliest_rows(const Dataset& data, std::span<const double> costs,
                                  std::size_t count) {
  struct Entry {
    double cost;
    Index row;
  };
  std::map<double, Index> costliest;
  const auto consider = [&](Entry entry) {
    if (entry.cost <= (costliest.size() < count ? 0 : costliest.begin()->first)) return;
    costliest.emplace(entry.cost, entry.row);
    if (costliest.size() > count) costliest.erase(costliest.begin());
  };
  for (Index i = 0; i < std::ssize(costs); ++i) consider({costs[i], data.mine().begin + i});
  std::vector<Entry> mine;
  mine.reserve(costliest.size());
  for (const auto& [cost, row] : costliest) mine.push_back({cost, row});
  costliest.clear();
  for (const Entry entry : data.comm().concatenate(mine)) consider(entry);

  std::vector<Index> rows;
  for (auto entry = costliest.rbegin(); entry != costliest.rend(); ++entry)
    rows.push_back(entry->second);
  return rows;
}

/// Puts the centres of empty clusters on the rows that cost most. Returns whether any moved.
bool relocate_empty(const Dataset& data, const ClusterSums& sums, std::span<const Label> labels,
                    Centers& centers) {
  std::vector<Label> empty;
  for (Label cluster = 0; cluster < centers.rows; ++cluster) {
    if (sums.masses()[cluster] <= 0) empty.push_back(cluster);
  }
  if (empty.empty()) return false;
  const Centers places = data.rows_at(
      costliest_rows(data, data.costs(data.rows().distances(centers, labels)), empty.size()));
  if (places.rows == 0) return false;
  empty.resize(places.rows);
  sums.sharers().sync();
  sums.sharers().deal(empty,
                      [&](Index i) { std::ranges::copy(places.row(i), &centers(empty[i], 0)); });
  sums.sharers().sync();
  return true;
}

class Lloyd final : public Job<Fit> {
 public:
  Lloyd(const Dataset& data, Iterate& iterate, Stop stop, std::optional<SizeBounds> bounds)
      : data_(data), state_(iterate), stop_(stop), is_bounded_(bounds.has_value()) {
    sums_ = std::make_unique<ClusterSums>(data, state_.centers.rows);
    data.redistribute(state_.labels);
    state_.prices.resize(bounds ? state_.centers.rows : 0, 0.0);
    assigner_ = bounds ? sized_assigner(data, *bounds, state_.prices, state_.labels)
                       : assigner_for(data, state_.centers, state_.labels);
    state_.centers = sums_->sharers().writable(std::move(state_.centers));
  }

  /// One round: the Z step assigns the rows, and the C step moves the centres to their means.
  std::optional<Fit> step() override {
    const bool moved = assign();
    if (state_.iterations == 0) {
      state_.shift_tolerance = stop_.tol * sums_->mean_variance();
      // With too few distinct rows, each already sits on a centre.
      const bool has_too_few_points = std::ranges::min(sums_->masses()) <= 0;
      if (has_too_few_points || stop_.max_iter == 0) return finish(has_too_few_points);
    }
    const double shift = sums_->update(state_.centers);
    // Constant columns would lower the mean variance, and so change the result.
    if (state_.iterations == 0)
      state_.shift_tolerance *= ratio(state_.centers.cols, count_varying(state_.centers));
    bool has_settled = shift <= state_.shift_tolerance;
    if (const auto loss = sums_->loss()) {
      std::vector<double>& curve = state_.loss_curve;
      has_settled = has_settled || (stop_.least_gain > 0 && !curve.empty() &&
                                    *loss > (1 - stop_.least_gain) * curve.back());
      curve.push_back(*loss);
    }
    if (++state_.iterations < stop_.max_iter && !has_settled) return {};
    const bool moved_again = moved && ((is_bounded_ && stop_.least_gain > 0) || assign());
    return finish(has_settled || !moved_again);
  }

 private:
  /// The Z step. Returns whether any row moved.
  bool assign() {
    const auto pass = [&] {
      assigner_->reassign(state_.centers,
                          [&](std::span<const Move> moves) { sums_->apply(moves); });
      return sums_->allreduce();
    };
    const bool moved = pass();
    while (relocate_empty(data_, *sums_, assigner_->labels(), state_.centers) && pass()) {
    }
    return moved;
  }

  Fit finish(bool converged) {
    // Under bounds no label is promised its nearest centre, so the centres can have the last word.
    if (is_bounded_ && state_.iterations > 0) sums_->update(state_.centers);
    Buffer<Label> labels = assigner_->release_labels();
    assigner_.reset();
    sums_->sharers().seal(state_.centers);
    return evaluate(data_, {.centers = std::move(state_.centers),
                            .labels = std::move(labels),
                            .masses = sums_->masses(),
                            .iterations = state_.iterations,
                            .converged = converged,
                            .loss_curve = std::move(state_.loss_curve),
                            .prices = std::move(state_.prices)});
  }

  const Dataset& data_;
  Iterate& state_;
  Stop stop_;
  bool is_bounded_;
  std::unique_ptr<Assigner> assigner_;
  std::unique_ptr<ClusterSums> sums_;
};

}  // namespace

JobPointer<Fit> lloyd(const Dataset& data, Iterate& iterate, Stop stop,
                      std::optional<SizeBounds> bounds) {
  return std::make_unique<Lloyd>(data, iterate, stop, bounds);
}

Fit conclude(const Dataset& data, Iterate last, std::optional<std::span<const Label>> guesses) {
  Fit fit = assign_nearest(data, std::move(last.centers), guesses);
  if (std::ranges::min(fit.masses) <= 0) {
    Iterate relocating{std::move(fit.centers)};
    fit = run_to_end(lloyd(data, relocating, {0, 0}));
  }
  fit.iterations = last.iterations;
  fit.converged = last.converged;
  fit.loss_curve = std::move(last.loss_curve);
  fit.memberships = std::move(last.memberships);
  return fit;
}

}  // namespace rowflock::k_means
