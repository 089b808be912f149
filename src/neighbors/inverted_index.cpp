#include "neighbors/inverted_index.hpp"

#include "core/counting_sort.hpp"
#include "core/rows.hpp"

namespace rowflock::neighbors {
namespace {

using kernels::Neighbor;

constexpr Index most_indexed = 2048;
/// A column that one in so many rows has is multiplied whole, by vector code.
constexpr Index common_divisor = 12;

/// Summed in the order of the columns, so that it is the same both ways, and 0 for a copy.
double exact_square(const SparseView& a, Index i, const SparseView& b, Index j) {
  double square = 0;
  for (Index e = a.offsets[i], f = b.offsets[j]; e < a.offsets[i + 1] || f < b.offsets[j + 1];) {
    const Index in_a = e < a.offsets[i + 1] ? a.columns[e] : a.dim;
    const Index in_b = f < b.offsets[j + 1] ? b.columns[f] : a.dim;
    const double difference =
        (in_a <= in_b ? a.values[e++] : 0) - (in_b <= in_a ? b.values[f++] : 0);
    square += difference * difference;
  }
  return square;
}

/// An inverted index of some rows: for each column, the rows that have it. It screens by products
/// in float32, and exact distances decide.
class InvertedIndex {
 public:
  /// Row i of `points` is called `first_name + i`. No value of them or a query is above `largest`.
  InvertedIndex(SparseView points, Range rows, Index first_name, double largest)
      : points_(points),
        rows_(rows),
        first_name_(first_name),
        scale_(kernels::float_scale(largest)),
        slots_(points.dim, -1),
        squares_(rows.size()),
        dots_(round_up(rows.size(), kernels::block)) {
    const Range entries{points.offsets[rows.begin], points.offsets[rows.end]};
    Buffer<Local> row_of(entries.size());
    for (Local i = 0; i < rows.size(); ++i) {
      squares_[i] = squared_length(points, rows.begin + i);
      for (Index e = points.offsets[rows.begin + i]; e < points.offsets[rows.begin + i + 1]; ++e)
        row_of[e - entries.begin] = i;
    }
    postings_.resize(entries.size());
    starts_ = counting_sort(
        entries.size(), points.dim, [&](Index e) { return points.columns[entries.begin + e]; },
        [&](Index e, Index place) {
          postings_[place] = {row_of[e],
                              static_cast<float>(points.values[entries.begin + e] * scale_)};
        });
    Local common = 0;
    for (Index j = 0; j < points.dim; ++j) {
      if (common_divisor * (starts_[j + 1] - starts_[j]) > rows.size()) slots_[j] = common++;
    }
    common_ = Matrix<float>(common, std::ssize(dots_), 0);
    for (Index e = entries.begin; e < entries.end; ++e) {
      if (const Local slot = slots_[points.columns[e]]; slot >= 0)
        common_(slot, row_of[e - entries.begin]) = static_cast<float>(points.values[e] * scale_);
    }
  }

  /// Offers its rows, but for the one called `name`, to the list of a query.
  void scan(const SparseView& queries, Index query, Index name, std::span<Neighbor> nearest) {
    const Range entries{queries.offsets[query], queries.offsets[query + 1]};
    multiply(queries, entries);
    const kernels::DotError error(entries.size());
    const double shrink = 1 - error.relative;
    const double unscale = 2 / (scale_ * scale_);
    const double own = shrink * squared_length(queries, query) - error.absolute * unscale;
    for (Index i = 0; i < rows_.size(); ++i) {
      if (own + shrink * squares_[i] - unscale * dots_[i] > nearest.back().square) continue;
      if (const Index row = rows_.begin + i; first_name_ + row != name)
        kernels::offer(nearest, {exact_square(queries, query, points_, row), first_name_ + row});
    }
  }

 private:
  struct Posting {
    Local row;
    float value;
  };

  void multiply(const SparseView& queries, Range entries) {
    query_slots_.resize(entries.size());
    query_values_.resize(entries.size());
    rare_.resize(entries.size());
    std::size_t n_common = 0;
    std::size_t n_rare = 0;
    for (Index e = entries.begin; e < entries.end; ++e) {
      const Local slot = query_slots_[n_common] = slots_[queries.columns[e]];
      query_values_[n_common] = queries.values[e];
      rare_[n_rare] = e;
      n_common += slot >= 0 ? 1 : 0;
      n_rare += slot >= 0 ? 0 : 1;
    }
    kernels::active().sparse_dots(std::span(query_slots_).first(n_common), query_values_.data(),
                                  scale_, common_, dots_.data());
    for (const Index e : std::span(rare_).first(n_rare)) {
      const auto value = static_cast<float>(queries.values[e] * scale_);
      for (Index p = starts_[queries.columns[e]], end = starts_[queries.columns[e] + 1]; p < end;
           ++p)
        dots_[postings_[p].row] += value * postings_[p].value;
    }
  }

  SparseView points_;
  Range rows_;
  Index first_name_;
  double scale_;
  Buffer<Index> starts_;
  Buffer<Posting> postings_;
  /// For each common column, its row in `common_`.
  Buffer<Local> slots_;
  Matrix<float> common_;
  Buffer<double> squares_;
  Buffer<float> dots_;
  Buffer<Local> query_slots_;
  Buffer<double> query_values_;
  Buffer<Index> rare_;
};

}  // namespace

Index indexed_rows(Index rows, Index entries) {
  return std::clamp(round_up(index_entries * rows / (entries + 1), fewest_indexed), fewest_indexed,
                    most_indexed);
}

void scan_sparse(SparseView queries, Index first_query, SparseView others, Index first_other,
                 double largest, Matrix<Neighbor>& nearest) {
  for_each_piece({0, queries.rows() > 0 ? others.rows() : 0},
                 indexed_rows(others.rows(), others.offsets.back()), [&](Range rows) {
                   InvertedIndex index(others, rows, first_other, largest);
                   for (Index i = 0; i < queries.rows(); ++i)
                     index.scan(queries, i, first_query + i, nearest.row(i));
                 });
}

}  // namespace rowflock::neighbors
