#include "neighbors/sparse_search.hpp"

#include <cmath>

#include "comm/exchange.hpp"
#include "core/counting_sort.hpp"
#include "neighbors/search.hpp"
#include "points/intake.hpp"

namespace rowflock::neighbors {
namespace {

/// An index has about so many entries, so that it stays in cache, within these numbers of rows.
constexpr Index index_entries = 200'000;
constexpr Index fewest_indexed = 64;
constexpr Index most_indexed = 2048;
/// A column that one in so many rows has is multiplied whole, by vector code.
constexpr Index common_divisor = 12;
/// A step takes about a second, and sends at most so many entries.
constexpr double step_products = 4e10;
constexpr Index step_entries = Index{4} << 20;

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

Index indexed_rows(Index rows, Index entries) {
  return std::clamp(round_up(index_entries * rows / (entries + 1), fewest_indexed), fewest_indexed,
                    most_indexed);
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
        scale_(1 / std::max(largest, 1e-150)),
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
    // Rounding in the float32 sums, and their underflow.
    const auto terms = static_cast<double>(entries.size() + 4);
    const double shrink = 1 - terms * 0x1p-22;
    const double unscale = 2 / (scale_ * scale_);
    const double own = shrink * squared_length(queries, query) - terms * 0x1p-120 * unscale;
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

/// Offers all `others` to each query. The two are called by their rows plus these numbers.
void scan_all(SparseView queries, Index first_query, SparseView others, Index first_other,
              double largest, Matrix<Neighbor>& nearest) {
  for_each_piece({0, queries.rows() > 0 ? others.rows() : 0},
                 indexed_rows(others.rows(), others.offsets.back()), [&](Range rows) {
                   InvertedIndex index(others, rows, first_other, largest);
                   for (Index i = 0; i < queries.rows(); ++i)
                     index.scan(queries, i, first_query + i, nearest.row(i));
                 });
}

class SparseSearch final : public Job<Accuracy> {
 public:
  SparseSearch(const Comm& comm, SparseView points, SearchState& state)
      : comm_(comm),
        points_(points),
        layout_(comm.partition(points.rows())),
        state_(state),
        largest_(check_values(comm, points).largest) {
    if (state.scanned == 0)
      state.nearest = Matrix<Neighbor>(points.rows(), state.nearest.cols, Neighbor{});
    const Index entries = comm.sum(points.offsets.back());
    const double affordable =
        step_products /
        static_cast<double>(comm.max(points.offsets.back() + pair_overhead * points.rows()));
    piece_ = round_up(1 + std::min(static_cast<Index>(affordable),
                                   step_entries * layout_.total() / (entries + 1)),
                      indexed_rows(layout_.total(), entries));
  }

  std::optional<Accuracy> step() override {
    const Range piece{state_.scanned, std::min(state_.scanned + piece_, layout_.total())};
    const Range mine = layout_.of(comm_.rank());
    SparsePoints candidates;
    candidates.dim = points_.dim;
    append_rows(points_, own_part(piece, mine), candidates);
    candidates = concatenate_rows(comm_, candidates);
    comm_.agree(
        [&] { scan_all(points_, mine.begin, candidates, piece.begin, largest_, state_.nearest); });
    state_.scanned = piece.end;
    if (piece.end < layout_.total()) return {};
    return Accuracy{};
  }

  Status status() const override { return {.fraction = ratio(state_.scanned, layout_.total())}; }

 private:
  const Comm& comm_;
  SparseView points_;
  Partition layout_;
  SearchState& state_;
  double largest_;
  Index piece_;
};

void append_nonzeros(DataView block, SparsePoints& to) {
  if (block.is_sparse()) return append_rows(sparse(block), {0, block.rows()}, to);
  std::vector<double> row(block.dim());
  for (Index i = 0; i < block.rows(); ++i) {
    copy_row(block, i, row);
    for (std::int32_t j = 0; j < block.dim(); ++j) {
      if (row[j] == 0) continue;
      to.columns.push_back(j);
      to.values.push_back(row[j]);
    }
    to.offsets.push_back(std::ssize(to.values));
  }
}

}  // namespace

JobPointer<Accuracy> sparse_search(const Comm& comm, SparseView points, SearchState& state) {
  return std::make_unique<SparseSearch>(comm, points, state);
}

Buffer<Label> nearest_of_sparse(const Comm& comm, DataView points, SparseView others,
                                Metric metric) {
  check_shape(comm, points);
  if (points.dim() != others.dim)
    refuse("the points have {} columns, and the run's had {}", points.dim(), others.dim);
  const Comm alone(MPI_COMM_SELF);
  RowBuffer directions;
  const Buffer<double> factors =
      metric == Metric::cosine ? unit_factors(comm, points) : Buffer<double>();
  if (metric == Metric::cosine) others = sparse(unit_rows(alone, others, directions));
  const double largest = metric == Metric::cosine ? 1
                                                  : std::max(check_values(comm, points).largest,
                                                             check_values(alone, others).largest);
  Buffer<Label> labels;
  comm.agree([&] {
    SparsePoints queries;
    queries.dim = points.dim();
    RowBuffer buffer;
    for_each_piece({0, points.rows()},
                   points.is_sparse() ? fewest_indexed : cached_rows(points.dim()),
                   [&](Range rows) {
                     append_nonzeros(read_rows(points, rows, buffer), queries);
                     if (std::ssize(queries.values) < index_entries && rows.end < points.rows())
                       return;
                     const Index count = SparseView(queries).rows();
                     if (!factors.empty())
                       scale_values(queries.offsets, &factors[labels.size()], queries.values);
                     Matrix<Neighbor> nearest(count, 1, Neighbor{});
                     scan_all(queries, -count, others, 0, largest, nearest);
                     for (const Neighbor& found : nearest.values)
                       labels.push_back(static_cast<Label>(found.row));
                     queries = {.offsets = {0}, .columns = {}, .values = {}, .dim = points.dim()};
                   });
  });
  return labels;
}

}  // namespace rowflock::neighbors
