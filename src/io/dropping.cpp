// Taking rows out of an input's points, while their places are remembered.

#include <cmath>

#include "core/dropped_rows.hpp"
#include "io/editing.hpp"
#include "points/views.hpp"

namespace rowflock {
namespace {

/// Moves the rows to keep to the front, and returns the others' numbers.
template <class T, class Test>
Buffer<Index> take_out(Matrix<T>& points, Test is_dropped) {
  Buffer<Index> dropped;
  for (Index i = 0; i < points.rows; ++i) {
    if (is_dropped(points.row(i))) {
      dropped.push_back(i);
    } else if (!dropped.empty()) {
      std::ranges::copy(points.row(i), &points(i - std::ssize(dropped), 0));
    }
  }
  points.rows -= std::ssize(dropped);
  points.values.resize(points.rows * points.cols);
  return dropped;
}

template <class Test>
Buffer<Index> take_out(SparsePoints& points, Test is_dropped) {
  Buffer<Index> dropped;
  Buffer<Index> offsets{0};
  for (Index i = 0; i + 1 < std::ssize(points.offsets); ++i) {
    const Range row{points.offsets[i], points.offsets[i + 1]};
    if (is_dropped(std::span(points.values).subspan(row.begin, row.size()))) {
      dropped.push_back(i);
      continue;
    }
    for (Index from = row.begin, to = offsets.back(); from < row.end; ++from, ++to) {
      points.columns[to] = points.columns[from];
      points.values[to] = points.values[from];
    }
    offsets.push_back(offsets.back() + row.size());
  }
  points.columns.resize(offsets.back());
  points.values.resize(offsets.back());
  points.offsets = std::move(offsets);
  return dropped;
}

template <class Source, class Test>
Buffer<Index> take_out(std::shared_ptr<const Source>& source, Test is_dropped) {
  Buffer<Index> dropped;
  io::for_each_values(*source, [&](Index row, auto values, auto /*column_of*/) {
    if (is_dropped(values)) dropped.push_back(row);
  });
  source = without_rows(source, dropped);
  return dropped;
}

template <class Test>
Buffer<Index> take_out(Points& points, Test is_dropped) {
  return std::visit([&](auto& rows) { return take_out(rows, is_dropped); }, points);
}

template <class Test>
Buffer<Index> take_out(Graph& /*graph*/, Test /*is_dropped*/) {
  return {};
}

template <class Test>
void drop_rows(Input& input, Test is_dropped) {
  Buffer<Index> now =
      std::visit([&](auto& data) { return take_out(data, is_dropped); }, input.data);
  // Those are numbered among the rows that were left before.
  for (Index& row : now) row = with_dropped(row, input.dropped);
  input.dropped.insert(input.dropped.end(), now.begin(), now.end());
  std::ranges::sort(input.dropped);
}

}  // namespace

void io::drop_absent_rows(Input& input) {
  drop_rows(input, [](auto row) {
    return std::ranges::all_of(row, [](auto value) { return std::isnan(value); });
  });
}

void io::drop_incomplete_rows(Input& input) {
  drop_rows(input, [](auto row) {
    return std::ranges::any_of(row, [](auto value) { return std::isnan(value); });
  });
}

void drop_zero_rows(Input& input) {
  drop_rows(input, [](auto row) { return std::ranges::count(row, 0) == std::ssize(row); });
}

}  // namespace rowflock
