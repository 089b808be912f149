#include "k_means/rows/sparse_rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "k_means/rows/sparse_distances.hpp"

namespace rowflock::k_means {
namespace {

void check_structure(SparseView points) {
  if (points.offsets.front() != 0 || !std::ranges::is_sorted(points.offsets) ||
      points.offsets.back() != std::ssize(points.columns) ||
      points.columns.size() != points.values.size()) {
    refuse("the sparse rows' offsets, columns and values do not fit together");
  }
  for (Index row = 0; row < points.rows(); ++row) {
    Index previous = -1;
    for (Index e = points.offsets[row]; e < points.offsets[row + 1];
         previous = points.columns[e++]) {
      if (points.columns[e] > previous && points.columns[e] < points.dim) continue;
      refuse("a sparse row's columns must ascend from 0 to {}, and {} follows {}", points.dim - 1,
             points.columns[e], previous);
    }
  }
}

DynamicRange digits_of(const Comm& comm, SparseView points) {
  const PointsView values(points.values.data(), std::ssize(points.values), 1);
  return check_values(comm, points, kernels::active().dynamic_range(values));
}

/// Screens every row each time. Sparse rows lie nearly equally far from all centres, so bounds
/// would rule little out.
class SparseAssigner final : public Assigner {
 public:
  SparseAssigner(const Comm& comm, SparseView points, DynamicRange range)
      : Assigner(points.rows()), comm_(comm), points_(points), range_(range) {}

  void reassign(const Centers& centers, const MoveSink& report) override {
    screen_ ? screen_->follow(centers) : void(screen_.emplace(comm_, points_, range_, centers));
    std::vector<Move> moves;
    for (Local row = 0; row < points_.rows(); ++row) {
      const Label label = nearest(*screen_, row);
      if (label != labels_[row]) moves.push_back({row, std::exchange(labels_[row], label), label});
    }
    // One cluster's sums at a time stay in cache.
    std::ranges::stable_sort(moves, {}, &Move::to);
    report(moves);
  }

 private:
  Label nearest(SparseScreen& screen, Local row) {
    const double error = screen.estimate(row);
    const double limit = std::ranges::min(screen.estimates()) + 2 * error;
    close_.clear();
    for (Label c = 0; c < std::ssize(screen.estimates()); ++c) {
      if (screen.estimates()[c] <= limit) close_.emplace_back(0, c);
    }
    if (close_.size() == 1) return close_[0].second;
    for (auto& [square, center] : close_) square = screen.exact()(row, center);
    return std::ranges::min(close_).second;
  }

  const Comm& comm_;
  SparseView points_;
  DynamicRange range_;
  std::optional<SparseScreen> screen_;
  std::vector<std::pair<double, Label>> close_;
};

}  // namespace

SparseRows::SparseRows(const Comm& comm, SparseView points, Metric metric) : points_(points) {
  comm.agree([&] { check_structure(points); });
  range_ = digits_of(comm, points);
  if (metric == Metric::cosine) {
    const Buffer<double> factors = unit_factors(comm, distances_to(std::vector(dim(), 0.0)));
    owned_.values.assign(points.values.begin(), points.values.end());
    for (Index row = 0; row < size(); ++row) {
      for (Index e = points.offsets[row]; e < points.offsets[row + 1]; ++e)
        owned_.values[e] *= factors[row];
    }
    points_.values = owned_.values;
    range_ = digits_of(comm, points_);
  }
  survey_ = survey(comm, points_);
  squares_ = distances_to(survey_.grid.origin);
}

SparseRows::SparseRows(SparsePoints points, const SparseRows& parent)
    : owned_(std::move(points)),
      points_(owned_),
      survey_(parent.survey_),
      range_(parent.range_),
      squares_(distances_to(survey_.grid.origin)) {}

Buffer<double> SparseRows::distances_to(std::span<const double> point) const {
  return distances(to_doubles({point.data(), 1, points_.dim}), Buffer<Label>(points_.rows(), 0));
}

void SparseRows::copy_row(Index row, std::span<double> out) const {
  rowflock::copy_row(points_, row, out);
}

Buffer<double> SparseRows::distances(const Centers& centers, std::span<const Label> labels) const {
  const SparseDistances exact(points_, centers);
  Buffer<double> squares(points_.rows());
  for (Index row = 0; row < points_.rows(); ++row) squares[row] = exact(row, labels[row]);
  return squares;
}

void SparseRows::distances(const Centers& centers, std::span<const kernels::Match> matches,
                           double* squares) const {
  const SparseDistances exact(points_, centers);
  for (const auto [row, center] : matches) *squares++ = exact(row, center);
}

void SparseRows::for_each_distances(const Centers& centers, const DistanceSink& visit) const {
  const SparseDistances exact(points_, centers);
  std::vector<double> squares(centers.rows);
  for (Local row = 0; row < size(); ++row) {
    for (Index c = 0; c < centers.rows; ++c) squares[c] = exact(row, c);
    visit(row, squares);
  }
}

void SparseRows::for_each_nearest(const Comm& comm, const Centers& centers, Index count,
                                  const DistanceSink& visit) const {
  SparseScreen screen(comm, points_, range_, centers);
  std::vector<double> least(count);
  std::vector<double> squares(centers.rows);
  for (Local row = 0; row < size(); ++row) {
    const double error = screen.estimate(row);
    std::partial_sort_copy(screen.estimates().begin(), screen.estimates().end(), least.begin(),
                           least.end());
    for (Index c = 0; c < centers.rows; ++c)
      squares[c] =
          screen.estimates()[c] <= least.back() + 2 * error ? screen.exact()(row, c) : INFINITY;
    visit(row, squares);
  }
}

std::vector<CloserCenter> SparseRows::closer(const Centers& candidates,
                                             std::span<const double> squares) const {
  const Comm alone(MPI_COMM_SELF);
  SparseScreen screen(alone, points_, range_, candidates);
  std::vector<CloserCenter> approaches;
  for (Local row = 0; row < size(); ++row) {
    const double limit = squares[row] + screen.estimate(row);
    for (Local c = 0; c < candidates.rows; ++c) {
      if (screen.estimates()[c] > limit) continue;
      const double square = screen.exact()(row, c);
      if (square < squares[row]) approaches.push_back({row, c, square});
    }
  }
  return approaches;
}

void SparseRows::accumulate(const double* weights, double unit, std::span<const Move> moves,
                            const FixedPoint& format, Matrix<double>& sums) const {
  const Index stride = kernels::limb_stride(dim());
  const auto add = [&](Local row, double weight, double* sum) {
    for (Index e = points_.offsets[row]; e < points_.offsets[row + 1]; ++e) {
      format.add(points_.values[e] * weight, sum + points_.columns[e], stride);
    }
    format.add(unit * weight, sum + dim(), stride);
  };
  for (std::size_t i = 0; i < moves.size(); ++i) {
    const double weight = weights != nullptr ? weights[i] : 1;
    // Rounding is symmetric, so the negated row cuts into the negated limbs.
    if (moves[i].from >= 0) add(moves[i].row, -weight, &sums(moves[i].from, 0));
    add(moves[i].row, weight, &sums(moves[i].to, 0));
  }
}

std::unique_ptr<Assigner> SparseRows::assigner(const Comm& comm, const Centers& /*start*/) const {
  return std::make_unique<SparseAssigner>(comm, points_, range_);
}

std::unique_ptr<Rows> SparseRows::gather(const Comm& comm, std::span<const Local> rows,
                                         const Partition* target) const {
  SparsePoints taken = take_rows(points_, rows);
  Buffer<Index> lengths = row_lengths(taken.offsets);
  if (target != nullptr) {
    lengths = repartition(comm, std::move(lengths), 1, *target);
    taken.columns = repartition(comm, std::move(taken.columns), lengths);
    taken.values = repartition(comm, std::move(taken.values), lengths);
  } else if (comm.size() > 1) {
    lengths = comm.concatenate(lengths);
    taken.columns = comm.concatenate(taken.columns);
    taken.values = comm.concatenate(taken.values);
  }
  taken.offsets = row_offsets(lengths);
  return std::make_unique<SparseRows>(std::move(taken), *this);
}

}  // namespace rowflock::k_means
