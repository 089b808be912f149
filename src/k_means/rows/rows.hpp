#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "comm/comm.hpp"
#include "kernels/kernels.hpp"
#include "points/survey.hpp"
#include "points/workspace.hpp"

namespace rowflock::k_means {

using kernels::Move;
using Centers = Matrix<double>;
using DistanceSink = std::function<void(Local, std::span<const double>)>;
using MoveSink = std::function<void(std::span<const Move>)>;

/// The Z step. It keeps each local row's label, and whatever lets it skip work the next time.
class Assigner {
 public:
  explicit Assigner(Index rows) : labels_(rows, -1), rows_(rows) {}
  virtual ~Assigner() = default;

  /// Gives every row its nearest centre, the lowest of equals, and reports the rows that moved.
  /// Collective.
  virtual void reassign(const Centers& centers, const MoveSink& report) = 0;

  std::span<const Label> labels() const { return std::span(labels_).first(rows_); }
  /// Ends the assigner's use.
  Buffer<Label> release_labels() {
    labels_.resize(rows_);
    return std::move(labels_);
  }

 protected:
  /// Takes on these labels.
  void move_to(std::span<const Label> next, const MoveSink& report) {
    std::vector<Move> moves;
    for (Local row = 0; row < std::ssize(next); ++row) {
      if (next[row] != labels_[row])
        moves.push_back({row, std::exchange(labels_[row], next[row]), next[row]});
    }
    report(moves);
  }

  /// −1 at first. An assigner may pad them.
  Buffer<Label> labels_;

 private:
  Index rows_;
};

/// A row, a candidate centre, and their exact squared distance.
struct CloserCenter {
  Local row;
  Local candidate;
  double square;
};

class DenseRows;

/// What is made while dense rows are first read. Lloyd's method needs them on the grid, and would
/// otherwise read them twice.
enum class Upfront { grid, nothing };

/// One rank's rows of X: all that the solvers need to know about how they are stored.
class Rows {
 public:
  virtual ~Rows() = default;

  virtual Index size() const = 0;
  virtual Index dim() const = 0;
  /// Of all ranks' values.
  virtual DynamicRange dynamic_range() const = 0;
  /// See Survey.
  virtual Index row_bytes() const = 0;
  virtual Index varying_columns() const = 0;

  virtual Workspace& workspace() const = 0;

  /// A point amid the data, and the exact squared distance of each row to it.
  virtual std::span<const double> origin() const = 0;
  virtual std::span<const double> squares_from_origin() const = 0;

  virtual void copy_row(Index row, std::span<double> out) const = 0;
  Matrix<double> take(std::span<const Local> list) const {
    Matrix<double> copies(std::ssize(list), dim());
    for (Index i = 0; i < copies.rows; ++i) copy_row(list[i], copies.row(i));
    return copies;
  }

  /// The exact squared distance of each row to centre `labels[row]`.
  virtual Buffer<double> distances(const Centers& centers, std::span<const Label> labels) const = 0;

  /// The same for each match of a row and a centre.
  virtual void distances(const Centers& centers, std::span<const kernels::Match> matches,
                         double* squares) const = 0;

  /// Shows `visit` each row from `first` on, with its exact squared distances to all centres.
  virtual void for_each_distances(Index first, const Centers& centers,
                                  const DistanceSink& visit) const = 0;

  /// The same, but those beyond the `count` nearest may be infinite. Collective.
  virtual void for_each_nearest(const Comm& /*comm*/, const Centers& centers, Index /*count*/,
                                const DistanceSink& visit) const {
    for_each_distances(0, centers, visit);
  }

  /// Each case of a candidate nearer to a row than `squares[row]`. For one candidate, rows ascend.
  virtual std::vector<CloserCenter> closer(const Centers& candidates,
                                           std::span<const double> squares) const = 0;

  /// See Kernels::accumulate.
  virtual void accumulate(const double* weights, double unit, std::span<const Move> moves,
                          const FixedPoint& format, Matrix<double>& sums) const = 0;

  /// `start` tells it how many centres there are, and roughly where.
  virtual std::unique_ptr<Assigner> assigner(const Comm& comm, const Centers& start) const = 0;

  /// Null for sparse rows.
  virtual const DenseRows* dense() const { return nullptr; }

  /// A copy of the listed rows of all ranks of `comm`, spread over them, in a scratch file if need
  /// be. Collective.
  virtual std::unique_ptr<Rows> subset(const Comm& comm, std::span<const Local> rows) const = 0;
  /// The same, but whole and in memory on each rank.
  virtual std::unique_ptr<Rows> gather(const Comm& comm, std::span<const Local> rows) const = 0;
};

}  // namespace rowflock::k_means
