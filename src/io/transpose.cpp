#include "comm/strings.hpp"
#include "io/column_choice.hpp"
#include "io/editing.hpp"
#include "io/ids.hpp"
#include "kernels/grid.hpp"

namespace rowflock::io {
namespace {

/// `layout` is that of the rows, and `target` that of the columns that become rows.
template <class T>
Matrix<T> swap_axes(const Comm& comm, Matrix<T> rows, const Partition& layout,
                    const Partition& target) {
  std::vector<Index> counts;
  for (int rank = 0; rank < comm.size(); ++rank)
    counts.push_back(target.of(rank).size() * rows.rows);
  const Exchange exchange(comm, counts);
  Buffer<T> packed;
  Buffer<T> arrivals;
  comm.agree([&] {
    packed.resize(rows.values.size());
    for_each_piece({0, rows.rows}, 16, [&](Range some) {
      for (Index j = 0; j < rows.cols; ++j) {
        for (Index i = some.begin; i < some.end; ++i) packed[j * rows.rows + i] = rows(i, j);
      }
    });
    rows = {};
    arrivals.resize(exchange.n_received());
  });
  exchange.send(packed.data(), arrivals.data());
  packed = Buffer<T>();
  comm.agree([&] { rows = Matrix<T>(target.of(comm.rank()).size(), layout.total()); });
  const T* from = arrivals.data();
  for (int rank = 0; rank < comm.size(); ++rank) {
    const Range columns = layout.of(rank);
    for (Index i = 0; i < rows.rows; ++i, from += columns.size())
      std::copy_n(from, columns.size(), rows.row(i).data() + columns.begin);
  }
  return rows;
}

}  // namespace

void transpose(const Source& source, Input& input) {
  const Comm& comm = source.comm;
  const Partition layout = comm.partition(input.rows().rows());
  const Partition target = Partition::even(input.rows().dim(), comm.size());
  if (layout.total() < 1 || layout.total() > kernels::Grid::max_dim)
    refuse("{} has {} rows; with `transpose`, 1 to {} are possible", source.path, layout.total(),
           kernels::Grid::max_dim);
  std::visit([&](auto& rows) { rows = swap_axes(comm, std::move(rows), layout, target); },
             std::get<Points>(input.data));

  Strings names = concatenate(comm, as_strings(std::move(input.ids)));
  const Range mine = target.of(comm.rank());
  const Strings& header = input.choice.names;
  input.ids =
      header.empty() ? RowIds() : Strings(header.begin() + mine.begin, header.begin() + mine.end);
  input.id_type = IdType::usual;
  input.first_position.reset();

  ReadOptions options = source.options;
  options.id_column.clear();
  input.choice = choose_columns(source.with(options), names, layout.total());
  comm.agree([&] {
    if (!input.choice.features.empty()) keep_columns(input, input.choice.features);
  });
  source.watch.lap("convert");
}

}  // namespace rowflock::io
