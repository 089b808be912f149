#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/text/row_parser.hpp"
#include "io/text/words.hpp"

namespace rowflock::io {
namespace {

/// A spreadsheet's row of totals would be clustered as one huge point.
void refuse_totals(const TextFile& file, const TableLayout& layout) {
  const std::string& line = file.last_line();
  Cells cells;
  split_cells(line, layout.delimiter, cells);
  if (!cells.empty() && is_one_of(cells[0], {"total", "totals", "total:", "grand total"}))
    refuse("{}: the last row, {}, holds totals; remove it", file.path(), excerpt(line));
}

/// The parser leaves the features in the order of the file.
void put_in_order(const std::vector<Index>& features, Matrix<double>& points) {
  if (std::ranges::is_sorted(features)) return;
  Buffer<Local> places = iota(points.cols);
  std::ranges::sort(places, {}, [&](Local j) { return features[j]; });
  std::vector<double> row(points.cols);
  for (Index i = 0; i < points.rows; ++i) {
    std::ranges::copy(points.row(i), row.begin());
    for (Index j = 0; j < points.cols; ++j) points(i, places[j]) = row[j];
  }
}

void describe_columns(const TableLayout& layout, Input& input) {
  std::vector<std::string> used;
  std::vector<std::string> others;
  for (std::size_t j = 0; j < layout.roles.size(); ++j) {
    const bool named = !layout.heading.names.empty() && !layout.heading.names[j].empty();
    const std::string shown =
        named ? excerpt(layout.heading.names[j]) : fmt::format("column {}", j + 1);
    if (layout.roles[j] == Role::number) {
      if (used.size() < 12) used.push_back(shown);
    } else if ((named || layout.roles[j] != Role::empty) && others.size() < 12) {
      constexpr std::array reasons{"", " (IDs)", " (text)", " (empty)", ""};
      others.push_back(shown + reasons[static_cast<int>(layout.roles[j])]);
    }
  }
  if (others.empty()) return;
  const Index more = layout.count(Role::number) - std::ssize(used);
  input.notes.push_back(fmt::format("using {}{}; not {}", fmt::join(used, ", "),
                                    more > 0 ? fmt::format(" and {} more", more) : "",
                                    fmt::join(others, ", ")));
}

void describe_lines(const Comm& comm, const Heading& heading, const RowParser::Rows& rows,
                    Input& input) {
  if (heading.numeric_row != FirstRow::data) {
    input.notes.push_back(fmt::format(
        "the first row, {}, …, is taken as a header; see `header`",
        fmt::join(std::span(heading.names).first(std::min<std::size_t>(2, heading.names.size())),
                  ", ")));
  }
  if (heading.skipped_line > 0)
    input.notes.push_back(fmt::format("line {} is not read as data", heading.skipped_line));
  if (comm.any(rows.hash_rows_kept > 0))
    input.notes.emplace_back(
        "lines that start with # and fit the table are read as rows; see `comments`");
  if (comm.any(rows.hash_rows_skipped > 0))
    input.notes.emplace_back(
        "lines that start with # are left out as comments, although some look like rows");
}

[[noreturn]] void refuse_unclear_header(const TextFile& file, const TableLayout& layout) {
  const std::vector<std::string>& cells = layout.heading.names;
  std::string cause =
      fmt::format("{} may be a header or data", excerpt(fmt::format("{}", fmt::join(cells, ", "))));
  Index column = 0;
  for (std::size_t j = cells.size(); j-- > 0;) {
    if (layout.roles[j] != Role::number || kind_of(cells[j]) != CellKind::word) continue;
    cause = excerpt(cells[j]) + " is not a number, so the row may be a header or damaged data";
    column = static_cast<Index>(j) + 1;
  }
  file.refuse_at(layout.heading.header_line,
                 LineError(cause + "; pass `header = true|false`", column));
}

RowParser::Rows parse_rows(const Source& source, TextFile& file, const TableLayout& layout) {
  const Index dim = layout.count(Role::number);
  const double expected_rows = file.size() / std::max(layout.row_bytes, 4.0 * dim);
  source.check_fits(expected_rows * 0.8, dim, sizeof(double));
  RowParser parser(layout, source.options);
  const auto start_afresh = [&] {
    // Growing by doubling would copy the rows again and again. Pages not reached cost nothing.
    const auto rows = static_cast<Index>(1.25 * expected_rows / source.comm.size());
    parser.rows = {};
    parser.rows.values.reserve(rows * dim);
    parser.rows.ids.reserve(rows * layout.count(Role::id));
  };
  source.comm.agree(start_afresh);
  file.trim_end(std::string(" \t\"\x1a") + layout.delimiter);
  file.scan_records(
      layout.heading.body, layout.delimiter, [&](std::string_view record) { parser.parse(record); },
      start_afresh);
  source.comm.agree([&] { refuse_totals(file, layout); });
  return std::move(parser.rows);
}

}  // namespace

Input read_table(const Source& source) {
  const Comm& comm = source.comm;
  TextFile file(comm, source.path);
  const TableLayout layout = find_layout(source, file);
  Input input;
  input.format = Format::csv;
  input.is_delimited_text = true;
  if (layout.roles.empty()) {
    input.choice.names = layout.heading.names;
    return input;
  }
  const FirstRow first_row = layout.heading.numeric_row;
  const std::optional<Index> expected_rows = source.options.expected_rows;
  if (first_row == FirstRow::ambiguous && !expected_rows) refuse_unclear_header(file, layout);

  RowParser::Rows rows = parse_rows(source, file, layout);
  Matrix<double> points(0, layout.count(Role::number));
  points.rows = std::ssize(rows.values) / points.cols;
  points.values = std::move(rows.values);
  if (first_row != FirstRow::data && expected_rows) {
    if (comm.sum(points.rows) + 1 == *expected_rows) {
      ReadOptions headerless = source.options;
      headerless.header = false;
      return read_table({comm, source.path, headerless, source.watch, source.memory});
    }
  } else if (first_row == FirstRow::column_numbers) {
    const auto is_fraction = [](double value) { return value > std::floor(value); };
    if (!comm.any(std::ranges::any_of(points.values, is_fraction)))
      refuse_unclear_header(file, layout);
  }

  describe_lines(comm, layout.heading, rows, input);
  describe_columns(layout, input);
  input.choice = layout.choice;
  put_in_order(layout.choice.features, points);
  input.data = Points(std::move(points));
  if (layout.count(Role::id) > 0) input.ids = std::move(rows.ids);
  source.watch.lap("read");
  return input;
}

}  // namespace rowflock::io
