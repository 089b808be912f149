#include "io/hdf5/sparse.hpp"

#include "io/sparse_matrix.hpp"

namespace rowflock::io::hdf5 {
namespace {

struct Parts {
  Handle values;
  Handle indices;
  Handle offsets;
  Index rows = 0;
  Index cols = 0;
  Index entries = 0;
  /// Whether the offsets are those of rows (CSR) or of columns (CSC).
  bool by_rows = false;
};

bool is_matlabs(hid_t group) {
  return H5Aexists(group, "MATLAB_sparse") > 0;
}

Index length_of_part(hid_t dataset, const std::string& path) {
  if (dataset < 0) return 0;
  check_readable(dataset, path);
  const std::vector<Index> shape = shape_of(dataset, path);
  if (shape.size() != 1) refuse("{} is damaged: the parts of a sparse matrix have one axis", path);
  return shape[0];
}

Parts open_parts(hid_t group, const std::string& path) {
  const bool matlab = is_matlabs(group);
  Parts parts{open_dataset(group, "data"), open_dataset(group, matlab ? "ir" : "indices"),
              open_dataset(group, matlab ? "jc" : "indptr")};
  const Index lines = length_of_part(parts.offsets, path) - 1;
  std::vector<double> shape = numbers_in(group, matlab ? "MATLAB_sparse" : "shape");
  if (matlab) {
    shape.push_back(static_cast<double>(lines));
  } else {
    if (shape.empty()) shape = numbers_in(group, "h5sparse_shape");
    const std::string format =
        text_in(group, "encoding-type").value_or(text_in(group, "h5sparse_format").value_or(""));
    parts.by_rows = format.starts_with("csr");
    if (!parts.by_rows && !format.starts_with("csc"))
      refuse(
          "{} is a sparse matrix that does not say whether it is CSR or CSC; save it as .h5ad or "
          ".mtx",
          path);
  }
  const auto is_extent = [](double extent) { return extent >= 0 && extent < 0x1p53; };
  if (shape.size() != 2 || !std::ranges::all_of(shape, is_extent))
    refuse("{} is a sparse matrix without a shape", path);
  parts.rows = static_cast<Index>(shape[0]);
  parts.cols = static_cast<Index>(shape[1]);
  parts.entries = std::min(length_of_part(parts.values, path), length_of_part(parts.indices, path));
  if (lines != (parts.by_rows ? parts.rows : parts.cols))
    refuse("{} is damaged: its offsets do not fit its shape", path);
  return parts;
}

template <class T>
Buffer<T> read_part(hid_t dataset, const std::string& path, Range range) {
  Buffer<T> values(range.size());
  read_slab(dataset, path, range, std::is_integral_v<T> ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE,
            values.data());
  return values;
}

/// The entries of these rows, or for CSC, columns.
Buffer<Edge> read_entries(const Parts& parts, const std::string& path, Range lines) {
  const Buffer<Index> offsets = read_part<Index>(parts.offsets, path, {lines.begin, lines.end + 1});
  const Range stored{offsets.front(), offsets.back()};
  if (!std::ranges::is_sorted(offsets) || stored.begin < 0 || stored.end > parts.entries ||
      (lines.begin == 0 && stored.begin != 0))
    refuse("{} is damaged: its offsets do not fit its {} entries", path, parts.entries);
  const Buffer<Index> indices = read_part<Index>(parts.indices, path, stored);
  const Buffer<double> values = read_part<double>(parts.values, path, stored);
  const Range allowed{0, parts.by_rows ? parts.cols : parts.rows};
  Buffer<Edge> entries(stored.size());
  for (Index line = lines.begin, e = 0; line < lines.end; ++line) {
    for (; e < offsets[line - lines.begin + 1] - stored.begin; ++e) {
      if (!allowed.contains(indices[e]))
        refuse("{} is damaged: entry {} has the index {}, outside its shape", path,
               stored.begin + e, indices[e]);
      entries[e] =
          parts.by_rows ? Edge{line, indices[e], values[e]} : Edge{indices[e], line, values[e]};
    }
  }
  return entries;
}

/// A few entries at a time, however they are spread over the lines.
void read_pieces(const Parts& parts, const std::string& path, Range lines,
                 const ListedMatrix::Sink& sink) {
  for_each_piece(lines, ListedMatrix::piece_entries, [&](Range window) {
    const Buffer<Index> offsets =
        read_part<Index>(parts.offsets, path, {window.begin, window.end + 1});
    for (Index first = 0, end = 1; first < window.size(); first = end++) {
      while (end < window.size() &&
             offsets[end + 1] - ListedMatrix::piece_entries <= offsets[first])
        ++end;
      const Range some{window.begin + first, window.begin + end};
      sink(some, read_entries(parts, path, some));
    }
  });
}

}  // namespace

bool is_sparse_group(hid_t object) {
  return H5Iget_type(object) == H5I_GROUP &&
         (is_matlabs(object) ||
          (open_dataset(object, "indptr") >= 0 && open_dataset(object, "indices") >= 0));
}

Input read_sparse_group(const Source& source, hid_t group, const Labelling& labelling) {
  const Comm& comm = source.comm;
  Parts parts;
  comm.agree([&] { parts = open_parts(group, source.path); });
  if (source.options.transpose) {
    std::swap(parts.rows, parts.cols);
    parts.by_rows = !parts.by_rows;
  }
  const std::optional<Content> as = source.options.as;
  const bool is_graph = as && as != Content::points;
  if (!as && parts.rows == parts.cols && labelling.column_names.empty())
    refuse_as_unclear(source.path, "a similarity matrix");
  ListedMatrix matrix(source, {.rows = parts.rows,
                               .cols = parts.cols,
                               .entries = static_cast<double>(parts.entries),
                               .is_graph = is_graph,
                               .column_names = labelling.column_names,
                               .id_bytes = labelling.id_bytes});
  const Range mine = even_share(parts.by_rows ? parts.rows : parts.cols, comm.rank(), comm.size());
  Index own_entries = 0;
  comm.agree([&] {
    for (const auto& [line, sign] : {std::pair(mine.begin, -1), {mine.end, 1}})
      own_entries += sign * std::clamp<Index>(
                                read_part<Index>(parts.offsets, source.path, {line, line + 1})[0],
                                0, parts.entries);
  });
  if (parts.by_rows && matrix.stays_sparse())
    return matrix.assemble_in_order(own_entries, [&](const ListedMatrix::Sink& sink) {
      read_pieces(parts, source.path, mine, sink);
    });

  Buffer<Edge> entries;
  comm.agree([&] {
    matrix.reserve(entries, own_entries);
    read_pieces(parts, source.path, mine, [&](Range /*lines*/, const Buffer<Edge>& some) {
      entries.append_range(some);
      matrix.spill(entries);
    });
  });
  source.watch.lap("read");
  return matrix.assemble(std::move(entries), Repeats::add, 0);
}

}  // namespace rowflock::io::hdf5
