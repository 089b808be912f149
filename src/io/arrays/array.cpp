#include "io/arrays/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <limits>

#include "io/column_choice.hpp"
#include "kernels/grid.hpp"

namespace rowflock::io {
namespace {

template <class T>
Index to_id(const Source& source, Index row, T value) {
  if (value == std::floor(value) &&
      std::abs(value) < std::ldexp(1.0, std::numeric_limits<T>::digits))
    return static_cast<Index>(value);
  refuse("{}: row {} (counting from 0) has the ID {}, which is no exact integer", source.path, row,
         value);
}

template <class T>
void refuse_gaps(const Source& source, const Matrix<T>& points, Index first_row,
                 std::span<const Index> features) {
  const Index at = std::ranges::find_if(points.values, [](T value) { return std::isnan(value); }) -
                   points.values.begin();
  if (at == std::ssize(points.values)) return;
  refuse(
      "{}: row {}, column {} (counting from 0) holds a fill value or NaN; `missing = drop` leaves "
      "such rows out",
      source.path, first_row + at / points.cols,
      features.empty() ? at % points.cols : features[at % points.cols]);
}

template <class T>
void read_share(const Source& source, const ArrayLayout& layout,
                const std::function<void(Range, ArrayDestination)>& read_rows, Input& input) {
  const std::vector<Index>& features = input.choice.features;
  const Index width = layout.cols();
  const Index cols = features.empty() ? width : std::ssize(features);
  source.check_fits(layout.shape[0], cols, sizeof(T));
  const Range mine = even_share(layout.shape[0], source.comm.rank(), source.comm.size());
  const Index step = round_up(ceil_div(4 << 20, width), layout.grain);
  Matrix<T> points(mine.size(), cols);
  Matrix<T> block(features.empty() ? 0 : std::min(step, mine.size()), width);
  Buffer<Index> ids;
  for (Range rows{mine.begin, mine.begin}; rows.end < mine.end;) {
    rows = {rows.end, std::min((rows.end / step + 1) * step, mine.end)};
    const Index done = rows.begin - mine.begin;
    source.comm.report({"reading", ratio(done, mine.size())});
    read_rows(rows, features.empty() ? &points(done, 0) : block.values.data());
    source.watch.lap("read");
    if (features.empty()) continue;
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index j = 0; j < cols; ++j) points(done + i, j) = block(i, features[j]);
      if (input.choice.id) ids.push_back(to_id(source, rows.begin + i, block(i, *input.choice.id)));
    }
    source.watch.lap("convert");
  }
  if (layout.marks_gaps && source.options.missing != Missing::drop)
    refuse_gaps(source, points, mine.begin, features);
  input.data = Points(std::move(points));
  if (input.choice.id) input.ids = std::move(ids);
}

}  // namespace

Input read_array(const Source& source, const ArrayLayout& layout,
                 const std::function<void(Range, ArrayDestination)>& read_rows) {
  if (layout.shape.empty() || layout.shape.size() > 2) {
    refuse("{} has the shape ({}); points need one or two axes, so save it with .reshape(n, -1)",
           source.path, fmt::join(layout.shape, ", "));
  }
  if (layout.shape[0] == 0 && (layout.shape.size() == 1 || layout.cols() == 0)) return {};
  if (layout.cols() < 1 || layout.cols() > kernels::Grid::max_dim)
    refuse("{} has {} columns; 1 to {} are possible", source.path, layout.cols(),
           kernels::Grid::max_dim);
  Input input;
  source.comm.agree([&] {
    input.choice = choose_columns(source, {}, {layout.cols()});
    (layout.as_float ? read_share<float> : read_share<double>)(source, layout, read_rows, input);
  });
  source.watch.lap("read");
  return input;
}

}  // namespace rowflock::io
