#include "neighbors/sparse_search.hpp"

#include "neighbors/inverted_index.hpp"
#include "points/directions.hpp"
#include "points/intake.hpp"

namespace rowflock::neighbors {
namespace {

using kernels::Neighbor;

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
                     scan_sparse(queries, -count, others, 0, largest, nearest);
                     for (const Neighbor& found : nearest.values)
                       labels.push_back(static_cast<Label>(found.row));
                     queries = {.offsets = {0}, .columns = {}, .values = {}, .dim = points.dim()};
                   });
  });
  return labels;
}

}  // namespace rowflock::neighbors
