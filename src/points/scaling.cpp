#include "rowflock/scaling.hpp"

#include <charconv>
#include <cmath>
#include <limits>

#include "kernels/kernels.hpp"
#include "points/intake.hpp"

namespace rowflock {
namespace {

/// A few operations round by this part of a float, and of a double.
constexpr double float_rounding = 0x1p-20;
constexpr double double_rounding = 0x1p-43;
/// What cancellation leaves of 0 is a few units in the last place of ordinary floats.
constexpr double cancelled_size = 0x1p-18;
constexpr int cancelled_bits = 8;

/// Calls `visit(block, row in it)` for every row. Collective.
template <class Visit>
void for_each_row(const Comm& comm, DataView points, Visit visit) {
  comm.agree([&] {
    for_each_block(points, [&](DataView block, Range rows) {
      for (Index i = 0; i < rows.size(); ++i) visit(block, i);
    });
  });
}

/// Each column's sum of `term(column, value)`, whose magnitude is at most 4. Collective.
template <class Term>
std::vector<double> column_sums(const Comm& comm, DataView points, Index total_rows, Term term) {
  const FixedPoint format({4, 0x1p-70}, total_rows);
  Matrix<double> limbs(format.limbs(), points.dim(), 0.0);
  std::vector<double> rest(points.dim());
  for_each_row(comm, points, [&](DataView block, Index i) {
    if (block.is_sparse()) {
      for_each_value(block, i, [&](Index j, double value) {
        format.add(term(j, value), &limbs(0, j), limbs.cols);
      });
    } else {
      for_each_value(block, i, [&](Index j, double value) { rest[j] = term(j, value); });
      format.add_each(rest, limbs.values.data());
    }
  });
  comm.allreduce(limbs.values);
  for (Index j = 0; j < limbs.cols; ++j) rest[j] = format.value(&limbs(0, j), limbs.cols);
  return rest;
}

bool has_few_bits(double value, int bits) {
  int exponent = 0;
  const double whole = std::ldexp(std::frexp(value, &exponent), bits);
  return whole == std::floor(whole);
}

bool prints_as(double value, const std::string& text) {
  double read = 0;
  std::from_chars(text.data(), text.data() + text.size(), read);
  return read == value;
}

/// Whether a value may have been computed as a float, and then widened or printed in full.
bool was_float(double value) {
  return has_few_bits(value, 24) ||
         (std::abs(value) < 1e38 && prints_as(value, fmt::format("{}", static_cast<float>(value))));
}

/// Whether a column's extremes differ by no more than a few operations would round.
bool differ_by_rounding(double low, double high, bool stored_as_float) {
  const double size = std::max(std::abs(low), std::abs(high));
  if (size < cancelled_size && has_few_bits(low, cancelled_bits) &&
      has_few_bits(high, cancelled_bits))
    return true;
  if (high - low > size * float_rounding) return false;
  // Counts and dates are exact, down to half days.
  const bool counts = 2 * low == std::floor(2 * low) && 2 * high == std::floor(2 * high) &&
                      (size < 0x1p24 || !stored_as_float);
  // Seven digits, as people type them, always survive a float.
  const auto is_short = [](double value) { return prints_as(value, fmt::format("{:.6e}", value)); };
  const bool typed = !stored_as_float && is_short(low) && is_short(high);
  return (was_float(low) && was_float(high) && !counts && !typed) ||
         high - low <= size * double_rounding;
}

void check_columns(const Scaling& scaling, Index dim) {
  if (std::ssize(scaling.scales) != dim || std::ssize(scaling.offsets) != dim)
    refuse("there are {} columns, but {} were standardized", dim, scaling.scales.size());
}

template <class T>
void scale_rows(const Scaling& scaling, Matrix<T>& rows) {
  check_columns(scaling, rows.cols);
  for (Index i = 0; i < rows.rows; ++i) {
    for (Index j = 0; j < rows.cols; ++j)
      rows(i, j) = static_cast<T>((rows(i, j) - scaling.offsets[j]) / scaling.scales[j]);
  }
}

/// Each column's finite values, put into [0, 1] so that one fixed-point format serves them all.
/// Everything is collective.
class UnitColumns {
 public:
  UnitColumns(const Comm& comm, DataView points)
      : lows(points.dim(), INFINITY),
        highs(points.dim(), -INFINITY),
        shrink(points.dim()),
        comm_(comm),
        points_(points),
        rows_(comm.sum(points.rows())),
        zeros_(points.dim(), 0),
        gaps_(points.dim(), 0) {
    for_each_row(comm, points, [&](DataView block, Index i) {
      for_each_value(block, i, [&](Index j, double value) {
        const bool counts = std::abs(value) <= largest_value;
        lows[j] = counts && value <= lows[j] ? value : lows[j];
        highs[j] = counts && value >= highs[j] ? value : highs[j];
        gaps_[j] += counts ? 0 : 1;
        --zeros_[j];
      });
    });
    comm.allreduce(lows, MPI_MIN);
    comm.allreduce(highs, MPI_MAX);
    comm.allreduce(zeros_);
    comm.allreduce(gaps_);
    for (Index j = 0; j < points.dim(); ++j) {
      if (zeros_[j] += static_cast<double>(rows_); zeros_[j] > 0) {
        lows[j] = std::min(lows[j], 0.0);
        highs[j] = std::max(highs[j], 0.0);
      }
      shrink[j] = highs[j] - lows[j] > 1e-300 ? 1 / (highs[j] - lows[j]) : 0;
    }
  }

  /// Each column's mean of `term(column, value in [0, 1])`.
  template <class Term>
  std::vector<double> mean_of(Term term) const {
    const auto of_value = [&](Index j, double value) {
      return std::abs(value) <= largest_value ? term(j, (value - lows[j]) * shrink[j]) : 0;
    };
    std::vector<double> sums = column_sums(comm_, points_, rows_, of_value);
    for (Index j = 0; j < points_.dim(); ++j)
      sums[j] = (sums[j] + (zeros_[j] > 0 ? zeros_[j] * of_value(j, 0) : 0)) /
                (static_cast<double>(rows_) - gaps_[j]);
    return sums;
  }
  std::vector<double> means() const {
    return mean_of([](Index /*column*/, double value) { return value; });
  }

  std::vector<double> lows;
  std::vector<double> highs;
  std::vector<double> shrink;

 private:
  const Comm& comm_;
  DataView points_;
  Index rows_;
  /// Those that sparse rows do not store.
  std::vector<double> zeros_;
  std::vector<double> gaps_;
};

}  // namespace

std::vector<double> column_means(MPI_Comm caller, DataView points) {
  const Comm comm(caller);
  const UnitColumns columns(comm, points);
  std::vector<double> means = columns.means();
  for (Index j = 0; j < points.dim(); ++j)
    means[j] = columns.lows[j] + means[j] * (columns.highs[j] - columns.lows[j]);
  return means;
}

Scaling standardization(MPI_Comm caller, DataView points) {
  const Comm comm(caller);
  check_shape(comm, points);
  check_values(comm, points);
  const Index dim = points.dim();
  const UnitColumns columns(comm, points);
  const std::vector<double>& lows = columns.lows;
  const std::vector<double>& highs = columns.highs;
  const std::vector<double> means = columns.means();
  const std::vector<double> variances = columns.mean_of(
      [&](Index j, double value) { return (value - means[j]) * (value - means[j]); });

  Scaling scaling{std::vector<double>(dim, 0), std::vector<double>(dim, 1)};
  for (Index j = 0; j < dim; ++j) {
    const double range = highs[j] - lows[j];
    if (!points.is_sparse()) scaling.offsets[j] = lows[j] + means[j] * range;
    if (columns.shrink[j] == 0) continue;
    scaling.scales[j] =
        differ_by_rounding(lows[j], highs[j], element_of(points) != Element::float64)
            ? std::max(1.0, std::abs(highs[j]))
            : std::sqrt(variances[j]) * range;
  }
  return scaling;
}

bool Scaling::keeps_zeros() const {
  return std::ranges::count(offsets, 0.0) == std::ssize(offsets);
}

void Scaling::apply(Points& points) const {
  std::visit([&](auto& rows) { scale_rows(*this, rows); }, points);
}

void Scaling::apply(Matrix<double>& points) const {
  scale_rows(*this, points);
}

void Scaling::apply(SparsePoints& points) const {
  check_columns(*this, points.dim);
  if (!keeps_zeros()) refuse("sparse rows cannot be shifted");
  for (std::size_t e = 0; e < points.values.size(); ++e)
    points.values[e] /= scales[points.columns[e]];
}

void Scaling::undo(Matrix<double>& points) const {
  check_columns(*this, points.cols);
  for (Index i = 0; i < points.rows; ++i) {
    for (Index j = 0; j < points.cols; ++j) points(i, j) = points(i, j) * scales[j] + offsets[j];
  }
}

}  // namespace rowflock
