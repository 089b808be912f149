// PETSc's binary sparse matrix, read without PETSc. It is big-endian: a class number, the rows,
// columns and entries, then the row lengths, the column numbers, and the values. Integers have
// the width that the writing PETSc was built with.

#include "io/readers.hpp"
#include "storage/file.hpp"

namespace rowflock::io {
namespace {

constexpr Index matrix_class = 1211216;

template <class Stored, class T>
Buffer<T> read_numbers(const File& file, Index offset, Index count) {
  Buffer<std::byte> raw(count * sizeof(Stored));
  file.read(offset, raw);
  Buffer<T> numbers(count);
  for (Index i = 0; i < count; ++i)
    numbers[i] = load<Stored>(&raw[i * sizeof(Stored)], std::endian::big);
  return numbers;
}

struct Layout {
  Index width = 4;
  Index rows = 0;
  Index entries = 0;

  Buffer<Index> integers(const File& file, Index first, Index count) const {
    return width == 4 ? read_numbers<std::int32_t, Index>(file, 4 * first, count)
                      : read_numbers<std::int64_t, Index>(file, 8 * first, count);
  }
};

Layout read_layout(const File& file) {
  Layout layout;
  const auto fits = [&] {
    return file.size() >= 4 * layout.width && layout.integers(file, 0, 1)[0] == matrix_class;
  };
  if (!fits()) layout.width = 8;
  if (!fits()) refuse("{} does not start with a PETSc binary matrix", file.path());
  const Buffer<Index> header = layout.integers(file, 0, 4);
  layout.rows = header[1];
  layout.entries = header[3];
  if (layout.rows < 0 || layout.rows != header[2] || layout.entries < 0) {
    refuse("{} must hold a square matrix in sparse (AIJ) form, and this is {} × {}{}", file.path(),
           header[1], header[2], layout.entries < 0 ? " and dense" : "");
  }
  const double bytes = (4.0 + layout.rows + layout.entries) * layout.width + 8.0 * layout.entries;
  if (bytes > static_cast<double>(file.size())) {
    refuse(
        "{} is shorter than its header says: {} rows and {} float64 entries need {:.0f} bytes, "
        "and it has {}",
        file.path(), layout.rows, layout.entries, bytes, file.size());
  }
  if (layout.entries > 0 && bytes + 8.0 * layout.entries == static_cast<double>(file.size())) {
    refuse("{} has the size of a complex matrix, and W must be real", file.path());
  }
  return layout;
}

}  // namespace

Input read_petsc(const Source& source) {
  const Comm& comm = source.comm;
  const File file = open_everywhere(comm, source.path);
  Layout layout;
  Graph graph;
  comm.agree([&] {
    layout = read_layout(file);
    source.check_graph_fits(layout.rows, layout.entries);
    const Range mine = even_share(layout.rows, comm.rank(), comm.size());
    for (const Index length : layout.integers(file, 4 + mine.begin, mine.size())) {
      if (length < 0 || length > layout.entries - graph.offsets.back()) {
        refuse("{}: row {} claims {} entries", source.path, mine.begin + graph.rows(), length);
      }
      graph.offsets.push_back(graph.offsets.back() + length);
    }
  });
  const Index count = graph.offsets.back();
  if (const Index found = comm.sum(count); found != layout.entries) {
    refuse("{} promises {} entries and its rows hold {}", source.path, layout.entries, found);
  }
  const Index first = comm.sum_before(count);
  comm.agree([&] {
    graph.neighbors = layout.integers(file, 4 + layout.rows + first, count);
    const Index values = (4 + layout.rows + layout.entries) * layout.width;
    graph.weights = read_numbers<double, double>(file, values + 8 * first, count);
  });
  source.watch.lap("read");
  Input input;
  input.data = accept_similarity(source, std::move(graph), 0);
  source.watch.lap("assemble");
  return input;
}

}  // namespace rowflock::io
