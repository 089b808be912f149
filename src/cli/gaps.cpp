#include "cli/gaps.hpp"

#include <cmath>
#include <limits>

#include "comm/exchange.hpp"
#include "core/dropped_rows.hpp"
#include "core/rows.hpp"

namespace rowflock::cli {
namespace {

template <class T>
Buffer<T> spread(const T* rows, Index count, Index width, std::span<const Index> gaps, T fill) {
  Buffer<T> all((count + std::ssize(gaps)) * width, fill);
  for (Index i = 0; i < count; ++i)
    std::copy_n(rows + i * width, width, all.data() + with_dropped(i, gaps) * width);
  return all;
}

}  // namespace

WithGaps::WithGaps(const ArrayView& array, std::span<const Index> dropped) : view_(array) {
  if (dropped.empty()) return;
  const auto widen = [&]<class T>(const T* rows) {
    const T fill = std::is_integral_v<T> ? T{-1} : std::numeric_limits<T>::quiet_NaN();
    view_.data =
        values_.emplace<Buffer<T>>(spread(rows, array.rows, array.cols.value_or(1), dropped, fill))
            .data();
  };
  std::visit(widen, array.data);
  view_.rows += std::ssize(dropped);
}

Matrix<double> with_masked_columns(const Matrix<double>& rows, std::span<const Index> masked) {
  Matrix<double> wide(rows.rows, rows.cols + std::ssize(masked));
  for (Index i = 0; i < rows.rows; ++i)
    std::ranges::copy(spread<double>(&rows(i, 0), rows.cols, 1, masked, NAN), &wide(i, 0));
  return wide;
}

Matrix<double> without_masked_columns(const Matrix<double>& rows, std::span<const Index> masked) {
  Matrix<double> narrow(rows.rows, rows.cols - std::ssize(masked));
  for (Index i = 0; i < rows.rows; ++i)
    std::ranges::copy(without(Buffer<double>(std::from_range, rows.row(i)), masked), &narrow(i, 0));
  return narrow;
}

void number_as_input(const Comm& comm, std::span<const Index> dropped, NeighborGraph& found) {
  if (!comm.any(!dropped.empty())) return;
  Graph& graph = found.graph;
  const Index first = comm.sum_before(graph.rows() + std::ssize(dropped));
  Buffer<Index> input_rows = without(iota<Index>(graph.rows() + std::ssize(dropped)), dropped);
  for (Index& row : input_rows) row += first;
  const Partition layout = comm.partition(graph.rows());
  graph.neighbors = fetch(comm, layout, input_rows.data(), graph.neighbors);
  found.neighbors.values = fetch(comm, layout, input_rows.data(), found.neighbors.values);
  graph.offsets =
      row_offsets(spread<Index>(row_lengths(graph.offsets).data(), graph.rows(), 1, dropped, 0));
  graph.first_copies.clear();
}

}  // namespace rowflock::cli
