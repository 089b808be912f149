// Files with one value for each row of another input: weights and labels.

#include <functional>
#include <set>

#include "core/exact_integer.hpp"
#include "core/rows.hpp"
#include "core/text.hpp"
#include "io/column_choice.hpp"
#include "io/ids.hpp"
#include "io/matching.hpp"
#include "io/readers.hpp"
#include "io/text/delimiter.hpp"
#include "io/text/numbers.hpp"
#include "io/text/text_file.hpp"

namespace rowflock {
namespace io {
namespace {

Buffer<Index> read_label_array(const Comm& comm, const std::string& path) {
  const Matrix<double> numbers = to_doubles(read_points(comm.raw(), path).points());
  if (numbers.cols != 1)
    refuse("{} must have one column of numbers, and has {}", path, numbers.cols);
  Buffer<Index> labels;
  comm.agree([&] {
    for (const double number : numbers.values) {
      const std::optional<Index> label = exact_integer(number);
      if (!label) refuse("{}: {} is not a label", path, number);
      labels.push_back(*label);
    }
  });
  return labels;
}

Index label_of(std::string_view cell) {
  if (const std::optional<Index> number = to_integer(cell)) return *number;
  return label_of_name(cell_text(cell));
}

struct LabelLayout {
  char delimiter = no_delimiter;
  Position body;
  /// Unset for the last.
  std::optional<std::size_t> label_column{};
  std::optional<std::size_t> id_column{};
  bool ids_are_named = false;
  /// The first row is taken for data, but is a header if that makes one row too many.
  bool may_have_header = false;
  std::vector<std::string> names{};
};

bool is_comment(std::string_view line) {
  return starts_as_comment(line) && has_lone_mark(line);
}

bool names_labels(std::string_view name) {
  return is_one_of(name, {"label", "labels", "cluster", "class", "kind", "type", "truth", "target",
                          "category", "group", "species", "community", "cell_type"});
}

bool starts_with_ids(const Records& rows) {
  std::set<std::string_view> firsts;
  for (const Record& row : rows) firsts.insert(row.cells[0]);
  return rows.size() > 3 && firsts.size() == rows.size();
}

/// numpy.savetxt writes the ID 7 as 7.000e+00.
std::string id_of(std::string_view cell) {
  const bool is_scientific = cell.find("e+") != std::string_view::npos;
  const std::optional<Index> number = is_scientific ? to_integer(cell) : std::nullopt;
  return number ? std::to_string(*number) : cell_text(cell);
}

LabelLayout find_label_layout(const TextFile& file, const TableSample& sample,
                              const std::string& id_name, bool needs_header) {
  LabelLayout layout{find_delimiter(sample, RowsHold::any_text, {}).delimiter, file.start()};
  const auto rows_at = [&](char delimiter) {
    Records records = sample.records(delimiter);
    std::erase_if(records, [](const Record& row) { return is_comment(row.text) || row.is_bare(); });
    if (records.empty()) refuse("{} is empty, or a quote in it is not closed", file.path());
    return records;
  };
  Records rows = rows_at(layout.delimiter);
  // Without another delimiter, a name may hold spaces. Names recur, and IDs do not.
  if (layout.delimiter == blanks && rows.back().kinds.back() != CellKind::number &&
      !starts_with_ids(rows))
    rows = rows_at(layout.delimiter = no_delimiter);
  const Record& top = rows[0];
  if (top.cells.size() > 1) layout.id_column = 0;
  const bool heads_ids = top.cells[0].empty() || ends_as_id(top.cells[0]);
  if (!needs_header && top.kinds.back() == CellKind::number && !heads_ids &&
      !is_id_name(top.cells[0]))
    return layout;

  auto named_ids = std::ranges::find_if(
      top.cells, [&](std::string_view name) { return is_same_id(name, id_name); });
  std::vector<std::string> unmarked = top.texts();
  if (unmarked[0].starts_with('#')) unmarked[0].erase(0, 1);
  if (const std::optional<Index> place = find_id_name(unmarked);
      place && named_ids == top.cells.end())
    named_ids = top.cells.begin() + *place;
  const bool recurs = std::any_of(rows.begin() + 1, rows.end(), [&](const Record& row) {
    return row.cells.back() == top.cells.back();
  });
  const bool above_numbers = rows.size() > 1 && rows[1].kinds.back() == CellKind::number &&
                             rows.back().kinds.back() == CellKind::number;
  const bool has_header = needs_header ||
                          (top.cells.size() > 1 && (named_ids != top.cells.end() || heads_ids)) ||
                          (!recurs && (above_numbers || names_labels(top.cells.back())));
  layout.may_have_header = !has_header;
  if (!has_header) return layout;
  layout.body = top.next;
  layout.names = top.texts();
  if (top.cells.size() > 1 && named_ids != top.cells.end()) {
    layout.id_column = named_ids - top.cells.begin();
    layout.ids_are_named = !names_row_numbers(*named_ids);
    if (named_ids + 1 == top.cells.end()) layout.label_column = top.cells.size() - 2;
  }
  return layout;
}

/// Takes the column that is named, or else returns what is to be said of the choice.
std::vector<std::string> choose_label_column(const std::string& path, const std::string& wanted,
                                             LabelLayout& layout) {
  const std::vector<std::string>& names = layout.names;
  if (wanted.empty()) {
    if (names.size() <= 2) return {};
    return {fmt::format("the labels are those in the column {}; {}:/NAME takes another",
                        excerpt(names[layout.label_column.value_or(names.size() - 1)]), path)};
  }
  layout.label_column = place_of_column(path, names, wanted);
  if (layout.id_column == layout.label_column) layout.id_column.reset();
  return {};
}

LabelledRows read_label_text(const Comm& comm, const std::string& path, const std::string& column,
                             std::optional<Index> expected_rows, const std::string& id_name) {
  TextFile file(comm, path);
  const TableSample sample(file);
  LabelLayout layout = find_label_layout(file, sample, id_name, !column.empty());
  std::vector<std::string> notes = choose_label_column(path, column, layout);
  file.trim_end(" \t,;");
  Buffer<Index> labels;
  Strings ids;
  Cells cells;
  const auto parse = [&](std::string_view record) {
    if (trim(record).empty() || is_comment(record)) return;
    if (!split_cells(record, layout.delimiter, cells)) throw LineError(open_quote);
    const std::size_t place = layout.label_column.value_or(cells.size() - 1);
    const bool is_short =
        cells.size() <= place ||
        (layout.id_column && cells.size() <= std::max<std::size_t>(1, *layout.id_column));
    if (is_short || cells[place].empty()) reject("the label is missing");
    labels.push_back(label_of(cells[place]));
    if (layout.id_column) ids.push_back(id_of(cells[*layout.id_column]));
  };
  file.scan_records(layout.body, layout.delimiter, parse, [&] { labels.clear(), ids.clear(); });

  const bool has_first_row = comm.sum_before(std::ssize(labels)) == 0 && !labels.empty();
  if (comm.sum(std::ssize(labels)) - 1 == expected_rows && layout.may_have_header &&
      has_first_row) {
    labels.erase(labels.begin());
    if (layout.id_column) ids.erase(ids.begin());
  }
  return {path,
          std::move(labels),
          layout.id_column ? RowIds(std::move(ids)) : RowIds(),
          layout.ids_are_named,
          layout.id_column && !layout.names.empty() ? layout.names[*layout.id_column] : "",
          std::move(notes)};
}

}  // namespace

Index label_of_name(const std::string& name) {
  return static_cast<Index>(std::hash<std::string>()(name) >> 2U) | Index{1} << 62;
}

}  // namespace io

Buffer<double> read_weights(MPI_Comm caller, const std::string& path, Index n_rows,
                            const RowIds& ids, const std::string& id_name) {
  const Comm comm(caller);
  const Index total = comm.sum(n_rows);
  Input file =
      read_points(caller, path,
                  {.like = ColumnChoice{.id_name = io::names_row_numbers(id_name) ? "" : id_name},
                   .expected_rows = total});
  Matrix<double> column = to_doubles(file.points());
  // The cells of a grid, such as their areas, are flattened as the points' are.
  if (column.cols != 1 && !(file.may_be_masked && comm.sum(std::ssize(column.values)) == total))
    refuse("{} must have one column of numbers, and has {}", path, column.cols);
  if (!id_name.empty() && file.choice.names == Strings{id_name} &&
      io::FileKind(path).dataset.empty())
    refuse("{} has no numbers besides its IDs", path);
  // The row numbers that pandas writes into text go only with others of their kind.
  const std::string& own_name = file.choice.id_name;
  const bool counts_rows = file.is_delimited_text && io::names_row_numbers(own_name) &&
                           !io::names_row_numbers(id_name) &&
                           io::as_integers(comm, io::as_strings(file.ids));
  if (counts_rows || column.cols != 1 || file.ids.index() == 0 || ids.index() == 0)
    return io::match_by_position(comm, path, std::move(column.values), n_rows);
  LabelledRows listed{path, Buffer<Index>(column.rows), std::move(file.ids),
                      !io::ends_as_id(own_name), own_name};
  std::ranges::transform(column.values, listed.labels.begin(),
                         [](double weight) { return std::bit_cast<Index>(weight); });
  Buffer<double> weights(n_rows);
  std::ranges::transform(match_labels(caller, listed, ids, n_rows, {}, id_name).labels,
                         weights.begin(), [](Index bits) { return std::bit_cast<double>(bits); });
  return weights;
}

LabelledRows read_labelled_rows(MPI_Comm caller, const std::string& path,
                                std::optional<Index> expected_rows, const std::string& id_name) {
  const Comm comm(caller);
  const io::FileKind kind(path);
  std::vector<std::string> notes;
  if (const Strings files = io::files_in(comm, std::span(&path, 1), notes);
      io::FileKind(files[0]).is_parquet())
    return io::read_parquet_labels(comm, path, files, id_name);
  if (kind.is_hdf5() && !kind.dataset.empty()) {
    if (std::optional<LabelledRows> found = io::read_annotation(comm, path))
      return *std::move(found);
  }
  if (kind.is_array()) return {path, io::read_label_array(comm, path)};
  return io::read_label_text(comm, kind.file, kind.column(), expected_rows, id_name);
}

Buffer<Index> read_labels(MPI_Comm caller, const std::string& path, std::optional<Index> n_rows) {
  if (!n_rows) return read_labelled_rows(caller, path).labels;
  const Comm comm(caller);
  return io::match_by_position(comm, path,
                               read_labelled_rows(caller, path, comm.sum(*n_rows)).labels, *n_rows);
}

}  // namespace rowflock
