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

/// Calls `visit(column, value)` for the stored values of one row. No column comes twice.
template <class Visit>
void for_each_value(DataView points, Index row, Visit visit) {
  if (const auto* sparse = std::get_if<SparseView>(&points.view)) {
    for (Index e = sparse->offsets[row]; e < sparse->offsets[row + 1]; ++e)
      visit(sparse->columns[e], sparse->values[e]);
    return;
  }
  const Index dim = points.dim();
  const auto walk = [&](const auto* data) {
#pragma omp simd
    for (Index j = 0; j < dim; ++j) visit(j, data[row * dim + j]);
  };
  std::visit(walk, std::get<PointsView>(points.view).data);
}

/// Each column's sum of `term(column, value)`, whose magnitude is at most 4. Collective.
template <class Term>
std::vector<double> column_sums(const Comm& comm, DataView points, Index total_rows, Term term) {
  const FixedPoint format({4, 0x1p-70}, total_rows);
  Matrix<double> limbs(format.limbs(), points.dim(), 0.0);
  std::vector<double> rest(points.dim());
  for (Index i = 0; i < points.rows(); ++i) {
    if (std::holds_alternative<SparseView>(points.view)) {
      for_each_value(points, i, [&](Index j, double value) {
        format.add(term(j, value), &limbs(0, j), limbs.cols);
      });
    } else {
      for_each_value(points, i, [&](Index j, double value) { rest[j] = term(j, value); });
      format.add_each(rest, limbs.values.data());
    }
  }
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

}  // namespace

Scaling standardization(MPI_Comm caller, DataView points) {
  const Comm comm(caller);
  const Index n = check_shape(comm, points).total();
  const auto* sparse = std::get_if<SparseView>(&points.view);
  const PointsView stored = sparse != nullptr
                                ? PointsView(sparse->values.data(), std::ssize(sparse->values), 1)
                                : std::get<PointsView>(points.view);
  check_values(comm, points, kernels::active().dynamic_range(stored));

  const Index dim = points.dim();
  std::vector<double> lows(dim, std::numeric_limits<double>::infinity());
  std::vector<double> highs(dim, -lows[0]);
  std::vector<double> counts(dim, 0);
  for (Index i = 0; i < points.rows(); ++i) {
    for_each_value(points, i, [&](Index j, double value) {
      lows[j] = lows[j] < value ? lows[j] : value;
      highs[j] = highs[j] > value ? highs[j] : value;
      ++counts[j];
    });
  }
  comm.allreduce(lows, MPI_MIN);
  comm.allreduce(highs, MPI_MAX);
  comm.allreduce(counts);

  // Each column is first put into [0, 1], so that one fixed-point format serves them all.
  std::vector<double> shrink(dim);
  for (Index j = 0; j < dim; ++j) {
    if (counts[j] < static_cast<double>(n)) {
      lows[j] = std::min(lows[j], 0.0);
      highs[j] = std::max(highs[j], 0.0);
    }
    shrink[j] = highs[j] - lows[j] > 1e-300 ? 1 / (highs[j] - lows[j]) : 0;
  }
  const auto unit = [&](Index j, double value) { return (value - lows[j]) * shrink[j]; };
  const auto mean_of = [&](auto term) {
    std::vector<double> sums = column_sums(comm, points, n, term);
    for (Index j = 0; j < dim; ++j) {
      const double zeros = static_cast<double>(n) - counts[j];
      sums[j] = (sums[j] + (zeros > 0 ? zeros * term(j, 0) : 0)) / static_cast<double>(n);
    }
    return sums;
  };
  const std::vector<double> means = mean_of(unit);
  const std::vector<double> variances = mean_of([&](Index j, double value) {
    const double deviation = unit(j, value) - means[j];
    return deviation * deviation;
  });

  Scaling scaling{std::vector<double>(dim, 0), std::vector<double>(dim, 1)};
  for (Index j = 0; j < dim; ++j) {
    const double range = highs[j] - lows[j];
    if (sparse == nullptr) scaling.offsets[j] = lows[j] + means[j] * range;
    if (shrink[j] == 0) continue;
    scaling.scales[j] =
        differ_by_rounding(lows[j], highs[j], std::holds_alternative<const float*>(stored.data))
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
