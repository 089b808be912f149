#include "io/arrays/array.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "core/exact_integer.hpp"
#include "io/arrays/flatten.hpp"
#include "io/column_choice.hpp"
#include "kernels/grid.hpp"
#include "kernels/kernels.hpp"
#include "points/views.hpp"
#include "storage/file_bytes.hpp"

namespace rowflock::io {
namespace {

constexpr Index step_bytes = Index{4} << 20;

Index to_id(const Source& source, Index row, double value, Element element) {
  if (const auto id = exact_integer(value, element == Element::float64 ? 0x1p53 : 0x1p24))
    return *id;
  refuse("{}: row {} (counting from 0) has the ID {}, which is no exact integer", source.path, row,
         value);
}

/// Two grids with as many cells may still have their axes swapped.
std::vector<Index> grid_of(const Source& source, const Array& array) {
  std::vector<Index> grid = array.shape;
  if (array.is_reversed) std::ranges::reverse(grid);
  grid.erase(grid.begin());
  std::erase(grid, 1);
  if (const auto& like = source.options.like; like && !like->grid.empty() && like->grid != grid)
    refuse("{} has a grid of {}, and the run had {}", source.path, fmt::join(grid, " × "),
           fmt::join(like->grid, " × "));
  return grid;
}

/// Reads whole rows, and passes on the chosen columns.
RowReader choosing(const Source& source, const RowReader& whole, Input& input) {
  const std::vector<Index>& features = input.choice.features;
  RowReader chosen = whole;
  chosen.shape.dim = std::ssize(features);
  chosen.read = [&](Range rows, std::byte* out) {
    for_each_piece(
        rows, round_up(ceil_div(step_bytes, whole.shape.row_bytes()), whole.grain),
        [&](Range piece) {
          Buffer<std::byte> block(piece.size() * whole.shape.row_bytes());
          whole.read(piece, block.data());
          const DensePointer all =
              borrow_rows(block.data(), piece.size(), whole.shape.dim, whole.shape.element);
          const DensePointer some = only_columns(all, features);
          some->read(0, piece.size(), out + (piece.begin - rows.begin) * some->row_bytes());
          if (!input.choice.id) return;
          RowBuffer buffer;
          const Matrix<double> ids = to_doubles(dense(read_rows(
              *only_columns(all, std::array{*input.choice.id}), Range{0, piece.size()}, buffer)));
          for (Index i = 0; i < ids.rows; ++i)
            std::get<Buffer<Index>>(input.ids).push_back(
                to_id(source, piece.begin + i, ids.values[i], all->element()));
        });
  };
  chosen.buffers += static_cast<double>(whole.grain * whole.shape.row_bytes());
  if (input.choice.id) {
    input.ids = Buffer<Index>();
    chosen.stream = nullptr;
    chosen.bytes_besides += 3.0 * sizeof(Index) * static_cast<double>(whole.shape.rows);
  } else if (whole.stream) {
    chosen.stream = [&](Range rows) { return only_columns(whole.stream(rows), features); };
  }
  return chosen;
}

}  // namespace

Element element_for(char kind, Index item_bytes) {
  if (kind == 'f')
    return item_bytes == 2   ? Element::float16
           : item_bytes <= 4 ? Element::float32
                             : Element::float64;
  if (item_bytes == 1) return kind == 'i' ? Element::int8 : Element::uint8;
  if (item_bytes == 2) return kind == 'i' ? Element::int16 : Element::uint16;
  return Element::float64;
}

void check_columns(const Source& source, Index count) {
  if (count < 1 || count > kernels::Grid::max_dim)
    refuse("{} has {} columns; 1 to {} are possible", source.path, count, kernels::Grid::max_dim);
}

void load_share(const Source& source, const RowReader& reader, Input& input) {
  const RowShape& shape = reader.shape;
  const Range mine = even_share(shape.rows, source.comm.rank(), source.comm.size());
  const Element element =
      source.options.storage == Storage::plain ? widened(shape.element) : shape.element;
  const RowShape share{mine.size(), shape.dim, element};
  const auto rows = static_cast<double>(shape.rows);
  const auto row_bytes = static_cast<double>(share.row_bytes());
  const double room = source.room_for({rows, static_cast<double>(shape.dim), rows * row_bytes,
                                       false, reader.bytes_besides, reader.buffers});
  const bool holds = std::ceil(rows / source.comm.size()) * row_bytes <= room;
  if (reader.stream && (!holds || source.options.storage == Storage::streamed)) {
    input.data = reader.stream(mine);
    return;
  }

  Index step = round_up(ceil_div(step_bytes, shape.row_bytes()), reader.grain);
  // Without room for a whole grain, its chunks are unpacked more than once.
  if (!holds)
    step =
        std::min(step, ceil_div(std::max(step_bytes, static_cast<Index>(room)), shape.row_bytes()));
  DenseWriter writer(share, holds ? nullptr : source.memory.scratch());
  Buffer<std::byte> narrow;
  for (Range piece{mine.begin, mine.begin}; piece.end < mine.end;) {
    piece = {piece.end, std::min((piece.end / step + 1) * step, mine.end)};
    source.comm.report({"reading", ratio(piece.begin - mine.begin, mine.size())});
    std::byte* const out = writer.next(piece.size());
    narrow.resize(element == shape.element ? 0 : piece.size() * shape.row_bytes());
    reader.read(piece, narrow.empty() ? out : narrow.data());
    if (!narrow.empty())
      kernels::active().widen(shape.element, narrow.data(), piece.size() * shape.dim,
                              reinterpret_cast<float*>(out));
  }
  if (writer.holds_points()) {
    input.data = std::move(writer).points();
  } else {
    input.data = std::move(writer).source();
  }
}

Input read_array(const Source& source, const Array& array) {
  if (array.shape.empty())
    refuse("{} is a single number; points need at least one axis", source.path);
  if (std::ranges::fold_left(array.shape, 1.0, [](double size, Index extent) {
        return size * static_cast<double>(std::max<Index>(extent, 1));
      }) > 1e18)
    refuse("{} has the shape ({}), which is more than a file can hold", source.path,
           fmt::join(array.shape, ", "));
  const RowReader whole = flatten(array, source.options.transpose);
  const Index cols = whole.shape.dim;
  if (whole.shape.rows == 0 && (array.shape.size() == 1 || cols == 0)) return {};
  check_columns(source, cols);
  Input input;
  input.may_be_masked = array.marks_gaps || array.shape.size() > 2;
  source.comm.agree([&] {
    input.choice = choose_columns(source, array.column_names, cols);
    if (!source.options.transpose && array.shape.size() > 2)
      input.choice.grid = grid_of(source, array);
    load_share(source, input.choice.features.empty() ? whole : choosing(source, whole, input),
               input);
  });
  source.watch.lap("read");
  return input;
}

std::function<DensePointer(Range)> stream_from(const std::string& path, Index offset,
                                               const Array& array) {
  return [=, shape = array.shape, element = array.element](Range rows) {
    const RowShape share{
        rows.size(), std::accumulate(shape.begin() + 1, shape.end(), Index{1}, std::multiplies()),
        element};
    return rows_in(streamed(File::open(path)), offset + rows.begin * share.row_bytes(), share);
  };
}

}  // namespace rowflock::io
