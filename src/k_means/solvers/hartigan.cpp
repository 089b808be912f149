#include "k_means/solvers/hartigan.hpp"

#include <cmath>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/cluster_sums.hpp"
#include "k_means/assignment/shared_grid.hpp"
#include "k_means/seeding/split.hpp"

namespace rowflock::k_means {
namespace {

constexpr Index n_listed_centers = 6;
constexpr double list_recall = 0.94;
/// Rows of one batch do not see each other's moves.
constexpr Index batches = GridCache::interleaving;
/// Sweeps end once fewer than this share of the rows move.
constexpr double settled_share = 0.02;
/// Sums keep the digits down to this part of the usual distance from a row to a centre.
constexpr double finest_share = 0x1p-16;
/// A cluster counts as empty with less than this part of the least weight.
constexpr double no_weight = 1e-6;
/// A cluster may be dissolved ahead of its turn if that costs no more than this part more.
constexpr double dearer = 0.5;
constexpr Index rows_at_once = 128;

}  // namespace

Hartigan::Hartigan(const Dataset& data, Centers centers,
                   std::optional<std::span<const Label>> labels)
    : data_(data),
      rows_(*data.rows().dense()),
      lists_(rows_.size(), std::min(n_listed_centers, centers.rows)),
      is_dissolved_(centers.rows, false),
      masses_(centers.rows, 0.0),
      sharers_(data.comm(), centers),
      lengths_(centers.rows) {
  Buffer<double> squares(rows_.size());
  {
    const CenterSearch search(data, centers);
    grid_ = &search.grid();
    trusted_ = kernels::half_square_limit(search.trusted_distance() * grid_->scale, 0);
    search.rough(lists_.cols, list_recall, labels,
                 [&](Range rows, const Matrix<Neighbor>& nearest) {
                   for (Index i = 0; i < nearest.rows; ++i) {
                     for (Index j = 0; j < lists_.cols; ++j)
                       lists_(rows.begin + i, j) = static_cast<Label>(nearest(i, j).row);
                     squares[rows.begin + i] = nearest.row(i).back().square;
                   }
                 });
  }
  cache_ = &rows_.on_grid(*grid_);
  sums_.emplace(data, DynamicRange{1, 1},
                finest_share * std::sqrt(weighted_median(data.comm(), squares,
                                                         Buffer<double>(squares.size(), 1.0))));
  squares = Buffer<double>();
  means_ = sharers_.writable(std::move(centers));
  means_on_grid_ = shared_on_grid(sharers_, means_, *grid_);
  sharers_.share(lengths_);
  apply(joining(take_columns(lists_, {0, 1}).values));
}

double Hartigan::change(Label cluster, double weight, double square) const {
  const double mass = masses_[cluster];
  const double after = mass + weight;
  // One row could join an empty cluster for nothing, but all of a batch would.
  if (mass == 0) return weight * square / 2;
  if (after < no_weight * std::abs(weight)) return 0;
  if (!data_.spherical()) return weight * mass / after * square;
  // The loss of a cluster on the sphere is twice its mass less the length of its sum.
  const double length = lengths_[cluster];
  const double straight = weight + mass * length;
  const double bent =
      std::sqrt(std::max(0.0, after * (mass * length * length + weight) - mass * weight * square));
  // The first form is the second without its cancellation.
  return straight > 0
             ? 2 * mass * weight * (square - (1 - length) * (1 - length)) / (straight + bent)
             : 2 * (straight - bent);
}

double Hartigan::to_center(Label cluster, double square) const {
  if (!data_.spherical()) return square;
  const double length = lengths_[cluster];
  return length > 0 ? (square - (1 - length) * (1 - length)) / length : 2;
}

template <class Visit>
void Hartigan::for_each_list(Index first, Index stride, Visit visit) const {
  const Index width = lists_.cols;
  const double from_grid = 2 / (grid_->scale * grid_->scale);
  std::vector<Local> needed;
  std::vector<kernels::Match> matches;
  std::vector<std::int32_t> half_squares(rows_at_once * width + kernels::block);
  std::vector<double> squares(rows_at_once * width);
  std::vector<kernels::Match> doubtful;
  std::vector<Index> places;
  std::vector<double> exact;
  for_each_piece({first, lists_.rows}, rows_at_once * stride, [&](Range piece) {
    matches.clear();
    needed.clear();
    for (Index row = piece.begin; row < piece.end; row += stride) {
      if (data_.weight(row) == 0) continue;
      needed.push_back(static_cast<Local>(row));
      for (const Label cluster : lists_.row(row))
        matches.push_back({static_cast<Local>(row), cluster});
    }
    const kernels::GridRows& on_grid = cache_->covering(piece, needed);
    kernels::active().screen_matches(on_grid, means_on_grid_, matches, half_squares.data());
    doubtful.clear();
    places.clear();
    for (Index e = 0; e < std::ssize(matches); ++e) {
      squares[e] = from_grid * half_squares[e];
      if (half_squares[e] > trusted_ && !on_grid.is_clipped(matches[e].row) &&
          !means_on_grid_.is_clipped(matches[e].other))
        continue;
      doubtful.push_back(matches[e]);
      places.push_back(e);
    }
    exact.resize(doubtful.size());
    rows_.distances(means_, doubtful, exact.data());
    for (std::size_t i = 0; i < exact.size(); ++i) squares[places[i]] = exact[i];
    for (Index e = 0; e < std::ssize(matches); e += width)
      visit(matches[e].row, std::span(squares).subspan(e, width));
  });
}

std::pair<Index, double> Hartigan::best_other(Local row, std::span<const double> squares) const {
  std::pair<Index, double> best{0, INFINITY};
  for (Index place = 1; place < lists_.cols; ++place) {
    const Label cluster = lists_(row, place);
    const double cost = change(cluster, data_.weight(row), squares[place]);
    if (cost < best.second && !is_dissolved_[cluster]) best = {place, cost};
  }
  return best;
}

Move Hartigan::move_to(Local row, Index place) {
  std::swap(lists_(row, 0), lists_(row, place));
  return {row, lists_(row, place), lists_(row, 0)};
}

Index Hartigan::apply(std::span<const Move> moves) {
  const double least_mass = no_weight * data_.weight_range().finest;
  sharers_.sync();
  sums_->allreduce(moves, {}, sums_->touched(moves, means_.rows), means_.rows,
                   [&](std::span<const Label> some, const Matrix<double>& sums) {
                     sharers_.deal(some, [&](Index i) {
                       const double mass = masses_[some[i]] + sums_->mass(sums.row(i));
                       if (mass < least_mass) return;
                       const std::span<double> mean = means_.row(some[i]);
                       const double before = masses_[some[i]];
                       for (double& value : mean) value *= before;
                       sums_->add_columns(sums.row(i), mean);
                       for (double& value : mean) value *= 1 / mass;
                       means_on_grid_.put({mean.data(), 1, means_.cols}, *grid_, some[i]);
                       if (data_.spherical()) lengths_[some[i]] = kernels::exact_length(mean);
                     });
                     for (Index i = 0; i < std::ssize(some); ++i) {
                       double& mass = masses_[some[i]] += sums_->mass(sums.row(i));
                       if (mass < least_mass) mass = 0;
                     }
                   });
  sharers_.sync();
  return data_.comm().sum(std::ssize(moves));
}

void Hartigan::settle(int most_sweeps) {
  std::vector<Move> moves;
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    Index moved = 0;
    for (Index batch = 0; batch < batches; ++batch) {
      moves.clear();
      for_each_list((batch + batches - data_.mine().begin % batches) % batches, batches,
                    [&](Local row, std::span<const double> squares) {
                      const auto [place, cost] = best_other(row, squares);
                      if (cost + change(lists_(row, 0), -data_.weight(row), squares[0]) < 0)
                        moves.push_back(move_to(row, place));
                    });
      moved += apply(moves);
    }
    if (ratio(moved, data_.total_rows()) < settled_share) return;
  }
}

Hartigan::Losses Hartigan::losses_if_dissolved() const {
  const auto k = static_cast<Label>(means_.rows);
  const Buffer<Label> labels = take_columns(lists_, {0, 1}).values;
  Buffer<double> extras(lists_.rows, 0.0);
  Buffer<Label> seconds(lists_.rows, k);
  double dearest_row = 0;
  std::vector<double> least(k, INFINITY);
  for_each_list(0, 1, [&](Local row, std::span<const double> squares) {
    const auto [place, cost] = best_other(row, squares);
    // With nothing left on its list, a row will have to go further than that reaches.
    extras[row] = place == 0 ? data_.weight(row) * std::ranges::max(squares)
                             : cost - data_.weight(row) * to_center(labels[row], squares[0]);
    dearest_row = std::max(dearest_row, data_.weight(row) * squares[0]);
    if (place == 0) return;
    seconds[row] = lists_(row, place);
    least[labels[row]] = std::min(least[labels[row]], extras[row]);
  });
  data_.comm().allreduce(least, MPI_MIN);
  std::vector<Label> heirs(k, k);
  for (Index row = 0; row < lists_.rows; ++row) {
    if (extras[row] == least[labels[row]])
      heirs[labels[row]] = std::min(heirs[labels[row]], seconds[row]);
  }
  data_.comm().allreduce(heirs, MPI_MIN);
  // Beside the loss of a very far row, the others would be rounded away.
  const double beyond_any_gain =
      data_.comm().max(dearest_row) * static_cast<double>(data_.total_rows());
  for (double& extra : extras)
    extra = beyond_any_gain > 0 ? std::min(extra, beyond_any_gain) : extra;
  return {sum_by_label(data_.comm(), extras, labels, k), std::move(heirs)};
}

Index Hartigan::dissolve_cheapest(Index count) {
  const auto k = static_cast<Label>(means_.rows);
  const Losses losses = losses_if_dissolved();
  Buffer<Label> order = iota<Label>(k);
  std::erase_if(order, [&](Label c) { return is_dissolved_[c] || losses.heirs[c] == k; });
  if (order.empty()) return 0;
  std::ranges::stable_sort(order, {}, [&](Label c) { return losses.costs[c]; });
  const double fair = losses.costs[order[std::min(count, std::ssize(order)) - 1]];
  // Two centres in one clump both look cheap, so an heir must stay for now. What is much dearer
  // than the cheapest `count` waits for its turn.
  std::vector<bool> must_stay(k, false);
  Index dissolved = 0;
  for (const Label c : order) {
    if (dissolved == count || losses.costs[c] > fair + dearer * std::abs(fair)) break;
    if (must_stay[c] || is_dissolved_[losses.heirs[c]]) continue;
    is_dissolved_[c] = must_stay[losses.heirs[c]] = true;
    ++dissolved;
  }

  std::vector<Move> moves;
  for_each_list(0, 1, [&](Local row, std::span<const double> squares) {
    if (!is_dissolved_[lists_(row, 0)]) return;
    const Index place = best_other(row, squares).first;
    if (place == 0) lists_(row, 1) = losses.heirs[lists_(row, 0)];
    moves.push_back(move_to(row, std::max<Index>(place, 1)));
  });
  apply(moves);
  return dissolved;
}

void Hartigan::dissolve(Index count) {
  for (Index c = 0; c < means_.rows && count > 0; ++c) {
    if (masses_[c] > 0) continue;
    is_dissolved_[c] = true;
    --count;
  }
  for (Index dissolved = 1; count > 0 && dissolved > 0; count -= dissolved)
    dissolved = dissolve_cheapest(count);
}

Fit Hartigan::conclude() && {
  std::vector<Index> holes;
  for (Index c = 0; c < means_.rows; ++c) {
    if (is_dissolved_[c]) holes.push_back(c);
  }
  const Buffer<Label> old_numbers = fill_holes(means_.rows, std::move(holes));
  // Only a row without weight can be left in a dissolved cluster.
  Buffer<Label> numbers(means_.rows, 0);
  for (Label c = 0; c < std::ssize(old_numbers); ++c) numbers[old_numbers[c]] = c;
  Fit fit{shared_matrix(data_.comm(), std::ssize(old_numbers), means_.cols,
                        [&](Index c, std::span<double> center) {
                          std::ranges::copy(means_.row(old_numbers[c]), center.begin());
                          if (!data_.project(center)) center[0] = 1;
                        })};
  means_ = {};
  for (const Label c : old_numbers) fit.masses.push_back(masses_[c]);
  fit.labels.resize(lists_.rows);
  for (Index row = 0; row < lists_.rows; ++row) fit.labels[row] = numbers[lists_(row, 0)];
  // The means have gathered rounding as rows came and went.
  Buffer<Label> filled = iota<Label>(fit.centers.rows);
  std::erase_if(filled, [&](Label c) { return fit.masses[c] == 0; });
  RowSums(data_).update_centers(
      joining(fit.labels), {}, filled, fit.centers,
      [&](Label /*cluster*/, double mass, std::span<double> mean, std::span<double> center) {
        if (mass > 0 && data_.project(mean)) std::ranges::copy(mean, center.begin());
      });
  return evaluate(data_, std::move(fit));
}

}  // namespace rowflock::k_means
