// Labels from a column of Parquet files.

#include "comm/strings.hpp"
#include "io/column_choice.hpp"
#include "io/graphs/edge_header.hpp"
#include "io/parquet/cursor.hpp"
#include "io/text/numbers.hpp"

namespace rowflock::io {
namespace {

using parquet::Cursor;

/// The column called label, or else the only one besides the IDs.
Index find_labels(const std::string& file, const Strings& names, Index id) {
  if (const auto label = find_name(names, {"label"})) return static_cast<Index>(*label);
  if (std::ssize(names) == (id >= 0 ? 2 : 1)) return id == 0 ? 1 : 0;
  refuse("{} has no column label; name one of {}, as in {}:/NAME", file, listed(names), file);
}

LabelledRows read_labels(const std::string& path, const parquet::File& file, Range rows,
                         const std::string& id_name) {
  const FileKind kind(path);
  const Strings names = file.names();
  const auto as_in_run =
      std::ranges::find_if(names, [&](const auto& name) { return is_same_id(name, id_name); });
  Index id = as_in_run != names.end() ? as_in_run - names.begin() : file.id_column().value_or(-1);
  if (names.size() == 1) id = -1;
  const Index place = kind.dataset.empty() ? find_labels(kind.file, names, id)
                                           : place_of_column(kind.file, names, kind.column());
  if (id == place) id = -1;
  LabelledRows found{
      path,
      {},
      id >= 0 ? Cursor(file, id).read_row_ids(rows, ends_as_id(names[id])) : RowIds(),
      id >= 0 && !ends_as_id(names[id]),
      id >= 0 ? names[id] : ""};
  std::vector<Index> nulls;
  RowIds values =
      Cursor(file, place).read_ids(rows, [&](Index row) { nulls.push_back(row - rows.begin); });
  if (const auto* texts = std::get_if<Strings>(&values)) {
    const bool are_numbers = file.columns()[place].has_numbers();
    for (const std::string& text : *texts)
      found.labels.push_back(!are_numbers    ? label_of_name(text)
                             : text == "nan" ? null_label
                                             : to_integer(text).value_or(label_of_name(text)));
  } else {
    found.labels = std::get<Buffer<Index>>(std::move(values));
  }
  for (const Index row : nulls) found.labels[row] = null_label;
  return found;
}

}  // namespace

LabelledRows read_parquet_labels(const Comm& comm, const std::string& path,
                                 std::span<const std::string> files, const std::string& id_name) {
  // Each rank reads a run of all the rows.
  std::vector<Index> counts(files.size(), 0);
  std::vector<Index> id_kinds(files.size(), 0);
  LabelledRows found;
  comm.agree([&] {
    found = read_labels(files[0], parquet::File(FileKind(files[0]).file), {}, id_name);
    found.path = path;
    for (Index i = comm.rank(); i < std::ssize(files); i += comm.size()) {
      const parquet::File file(FileKind(files[i]).file);
      counts[i] = file.rows();
      id_kinds[i] = static_cast<Index>(read_labels(files[i], file, {}, id_name).ids.index());
    }
  });
  comm.allreduce(counts);
  comm.allreduce(id_kinds);
  const Partition layout(counts);
  const Range mine = even_share(layout.total(), comm.rank(), comm.size());
  if (std::ranges::min(id_kinds) != std::ranges::max(id_kinds)) found.ids = {};
  comm.agree([&] {
    for (int i = 0; i < std::ssize(files); ++i) {
      const Range rows = overlap(layout.of(i), mine);
      if (rows.size() <= 0) continue;
      const Index first = layout.of(i).begin;
      const LabelledRows part = read_labels(files[i], parquet::File(FileKind(files[i]).file),
                                            {rows.begin - first, rows.end - first}, id_name);
      found.labels.append_range(part.labels);
      if (auto* texts = std::get_if<Strings>(&found.ids))
        texts->append_range(std::get<Strings>(part.ids));
      if (auto* numbers = std::get_if<Buffer<Index>>(&found.ids))
        numbers->append_range(std::get<Buffer<Index>>(part.ids));
    }
  });
  return found;
}

}  // namespace rowflock::io
