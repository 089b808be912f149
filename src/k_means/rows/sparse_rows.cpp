#include "k_means/rows/sparse_rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "comm/repartition.hpp"
#include "core/rows.hpp"
#include "k_means/rows/sparse_distances.hpp"
#include "points/directions.hpp"
#include "points/survey.hpp"
#include "points/views.hpp"

namespace rowflock::k_means {
namespace {

constexpr Index moves_at_once = Index{1} << 16;

/// Screens every row each time. Sparse rows lie nearly equally far from all centres, so bounds
/// would rule little out.
class SparseAssigner final : public Assigner {
 public:
  SparseAssigner(const Comm& comm, const SparseRows& rows)
      : Assigner(rows.size()), comm_(comm), rows_(rows) {}

  void reassign(const Centers& centers, const MoveSink& report) override {
    screen_ ? screen_->follow(centers)
            : void(screen_.emplace(comm_, rows_.dynamic_range(), centers));
    std::vector<Move> moves;
    rows_.for_each_row([&](const SparseView& block, Index i, Local row) {
      const Label label = nearest(*screen_, block, i);
      if (label != labels_[row]) moves.push_back({row, std::exchange(labels_[row], label), label});
      if (std::ssize(moves) < moves_at_once && row + 1 < rows_.size()) return;
      // One cluster's sums at a time stay in cache.
      std::ranges::stable_sort(moves, {}, &Move::to);
      report(moves);
      moves.clear();
    });
  }

 private:
  static Label nearest(SparseScreen& screen, const SparseView& block, Index row) {
    const std::span<const Label> close = screen.contenders(block, row, 1);
    if (close.size() == 1) return close[0];
    std::pair<double, Label> best{INFINITY, close[0]};
    for (const Label c : close) best = std::min(best, {screen.exact()(block, row, c), c});
    return best.second;
  }

  const Comm& comm_;
  const SparseRows& rows_;
  std::optional<SparseScreen> screen_;
};

}  // namespace

template <class Visit>
void SparseRows::for_each_row(Visit visit) const {
  RowBuffer buffer;
  for_each_range(points_, [&](Range rows) {
    const SparseView block = sparse(workspace_->read(points_, rows, buffer));
    for (Index i = 0; i < rows.size(); ++i) visit(block, i, static_cast<Local>(rows.begin + i));
  });
}

template <class Item, class Visit>
void SparseRows::for_each_of(std::span<const Item> items, Visit visit) const {
  if (points_.source() == nullptr) {
    for (Index i = 0; i < std::ssize(items); ++i) visit(sparse(points_), items[i].row, i);
    return;
  }
  RowBuffer buffer;
  for_each_piece({0, std::ssize(items)}, moves_at_once, [&](Range some) {
    std::vector<Local> rows;
    for (Index i = some.begin; i < some.end; ++i) rows.push_back(items[i].row);
    for_each_range(points_, rows, [&](Range piece) {
      const SparseView block = sparse(workspace_->read(
          points_, std::span<const Local>(rows).subspan(piece.begin, piece.size()), buffer));
      for (Index i = 0; i < piece.size(); ++i) visit(block, i, some.begin + piece.begin + i);
    });
  });
}

SparseRows::SparseRows(const Comm& comm, DataView points, Metric metric, WorkspacePointer workspace)
    : workspace_(std::move(workspace)), points_(points) {
  if (metric == Metric::cosine) scale_to_unit_length(comm);
  range_ = check_values(comm, points_);
  survey_ = survey(comm, points_);
  squares_ = distances_to(survey_.grid.origin);
}

void SparseRows::scale_to_unit_length(const Comm& comm) {
  Buffer<double> factors = unit_factors(comm, points_);
  comm.agree([&] {
    if (points_.source() == nullptr) {
      SparseView scaled = sparse(points_);
      owned_.values.assign_range(scaled.values);
      scale_values(scaled.offsets, factors.data(), owned_.values);
      scaled.values = owned_.values;
      points_ = scaled;
      return;
    }
    source_ = changed(SparsePointer(SparsePointer(), std::get<const SparseSource*>(points_.view)),
                      [factors = std::move(factors)](SparsePoints& block, Index first) {
                        scale_values(block.offsets, &factors[first], block.values);
                      });
    points_ = *source_;
  });
}

SparseRows::SparseRows(SparsePoints points, const SparseRows& parent)
    : workspace_(parent.workspace_),
      claim_(*workspace_, sparse_entry_bytes * static_cast<double>(points.values.size())),
      owned_(std::move(points)),
      points_(owned_),
      survey_(parent.survey_),
      range_(parent.range_),
      squares_(distances_to(survey_.grid.origin)) {}

SparseRows::SparseRows(SparsePointer source, const SparseRows& parent)
    : workspace_(parent.workspace_),
      source_(std::move(source)),
      points_(*source_),
      survey_(parent.survey_),
      range_(parent.range_),
      squares_(distances_to(survey_.grid.origin)) {}

Buffer<double> SparseRows::distances_to(std::span<const double> point) const {
  return distances(to_doubles({point.data(), 1, dim()}), Buffer<Label>(size(), 0));
}

void SparseRows::copy_row(Index row, std::span<double> out) const {
  RowBuffer buffer;
  rowflock::copy_row(workspace_->read(points_, Range{row, row + 1}, buffer), 0, out);
}

Buffer<double> SparseRows::distances(const Centers& centers, std::span<const Label> labels) const {
  const SparseDistances exact(centers);
  Buffer<double> squares(size());
  for_each_row([&](const SparseView& block, Index i, Local row) {
    squares[row] = exact(block, i, labels[row]);
  });
  return squares;
}

void SparseRows::distances(const Centers& centers, std::span<const kernels::Match> matches,
                           double* squares) const {
  const SparseDistances exact(centers);
  for_each_of(matches, [&](const SparseView& block, Index row, Index i) {
    squares[i] = exact(block, row, matches[i].other);
  });
}

void SparseRows::for_each_distances(Index first, const Centers& centers,
                                    const DistanceSink& visit) const {
  const SparseDistances exact(centers);
  std::vector<double> squares(centers.rows);
  for_each_row([&](const SparseView& block, Index i, Local row) {
    if (row < first) return;
    for (Index c = 0; c < centers.rows; ++c) squares[c] = exact(block, i, c);
    visit(row, squares);
  });
}

void SparseRows::for_each_nearest(const Comm& comm, const Centers& centers, Index count,
                                  const DistanceSink& visit) const {
  SparseScreen screen(comm, range_, centers);
  std::vector<double> squares(centers.rows);
  for_each_row([&](const SparseView& block, Index i, Local row) {
    std::ranges::fill(squares, INFINITY);
    for (const Label c : screen.contenders(block, i, count))
      squares[c] = screen.exact()(block, i, c);
    visit(row, squares);
  });
}

std::vector<CloserCenter> SparseRows::closer(const Centers& candidates,
                                             std::span<const double> squares) const {
  const Comm alone(MPI_COMM_SELF);
  SparseScreen screen(alone, range_, candidates);
  std::vector<CloserCenter> approaches;
  for_each_row([&](const SparseView& block, Index i, Local row) {
    const double limit = squares[row] + screen.estimate(block, i);
    for (Local c = 0; c < candidates.rows; ++c) {
      if (screen.estimates()[c] > limit) continue;
      const double square = screen.exact()(block, i, c);
      if (square < squares[row]) approaches.push_back({row, c, square});
    }
  });
  return approaches;
}

void SparseRows::accumulate(const double* weights, double unit, std::span<const Move> moves,
                            const FixedPoint& format, Matrix<double>& sums) const {
  const Index stride = kernels::limb_stride(dim());
  for_each_of(moves, [&](const SparseView& block, Index row, Index i) {
    const auto add = [&](double weight, double* sum) {
      for (Index e = block.offsets[row]; e < block.offsets[row + 1]; ++e)
        format.add(block.values[e] * weight, sum + block.columns[e], stride);
      format.add(unit * weight, sum + block.dim, stride);
    };
    const double weight = weights != nullptr ? weights[i] : 1;
    // Rounding is symmetric, so the negated row cuts into the negated limbs.
    if (moves[i].from >= 0) add(-weight, &sums(moves[i].from, 0));
    add(weight, &sums(moves[i].to, 0));
  });
}

std::unique_ptr<Assigner> SparseRows::assigner(const Comm& comm, const Centers& /*start*/) const {
  return std::make_unique<SparseAssigner>(comm, *this);
}

std::unique_ptr<Rows> SparseRows::subset(const Comm& comm, std::span<const Local> rows) const {
  // A rank's rows grow by doubling, and then those of others arrive.
  constexpr double copies = 3;
  const Partition even = evened(comm, std::ssize(rows));
  Index entries = 0;
  for (const Local row : rows) entries += entries_in(points_, {row, row + 1});
  const Index all = comm.sum(entries);
  RowBuffer buffer;
  if (comm.any(sparse_entry_bytes * (copies * static_cast<double>(entries) +
                                     static_cast<double>(std::min(all, 2 * comm.max(entries)))) >
               workspace_->spare())) {
    std::unique_ptr<Rows> sample;
    comm.agree([&] {
      SparseSpool spool(dim(), workspace_->scratch());
      for_each_range(points_, rows, [&](Range piece) {
        spool.append(sparse(read_rows(points_, rows.subspan(piece.begin, piece.size()), buffer)));
      });
      sample = std::make_unique<SparseRows>(std::move(spool).source(), *this);
    });
    return sample;
  }
  workspace_->read(points_, rows, buffer);
  return std::make_unique<SparseRows>(repartition(comm, std::move(buffer.sparse), even), *this);
}

std::unique_ptr<Rows> SparseRows::gather(const Comm& comm, std::span<const Local> rows) const {
  RowBuffer buffer;
  workspace_->read(points_, rows, buffer);
  return std::make_unique<SparseRows>(concatenate_rows(comm, buffer.sparse), *this);
}

}  // namespace rowflock::k_means
