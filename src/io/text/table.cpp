#include <fmt/format.h>
#include <fmt/ranges.h>
#include <cmath>

#include "core/text.hpp"
#include "io/column_choice.hpp"
#include "io/text/row_parser.hpp"
#include "points/stored_rows.hpp"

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
      used.push_back(shown);
    } else if (named || layout.roles[j] != Role::empty) {
      constexpr std::array reasons{"", " (IDs)", " (text)", " (empty)", ""};
      others.push_back(shown + reasons[static_cast<int>(layout.roles[j])]);
    }
  }
  if (auto note = note_on_choice(used, others)) input.notes.push_back(*std::move(note));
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

/// Takes the values from the parser: all at the end, or if they do not fit, a few at a time.
class Values {
 public:
  Values(const Source& source, const TableLayout& layout, double expected_rows)
      : source_(source), layout_(layout), dim_(layout.count(Role::number)) {
    const auto cols = static_cast<double>(dim_);
    // Too high a guess must not refuse a job that fits.
    const double fewest_rows = 0.8 * expected_rows;
    room_ = source.room_for({fewest_rows, cols, fewest_rows * cols * sizeof(double), false,
                             expected_rows * layout.id_bytes}) /
            sizeof(double);
    rows_ = static_cast<Index>(1.25 * expected_rows / source.comm.size());
  }

  void start(RowParser::Rows& rows) {
    rows = {};
    // Growing by doubling would copy the rows again and again. Pages not reached cost nothing.
    const auto expected = static_cast<double>(rows_ * dim_);
    limit_ = expected > room_ ? piece_values : std::max(expected, room_ / 3);
    rows.values.reserve(static_cast<Index>(std::min(expected, limit_)) + dim_);
    rows.ids.reserve(rows_ * layout_.count(Role::id));
    first_byte_.reset();
    spooled_ = 0;
    has_fractions = false;
  }

  void spool_if_full(Buffer<double>& values) {
    if (static_cast<double>(values.size()) >= limit_) spool(values);
  }

  void finish(Buffer<double>& values, Input& input) {
    if (!first_byte_) {
      input.data = Points(in_order(values));
      return;
    }
    spool(values);
    input.data =
        rows_in(source_.memory.scratch(), *first_byte_, {spooled_, dim_, Element::float64});
  }

  /// Looked for only under a first row that may number the columns.
  bool has_fractions = false;

 private:
  static constexpr double piece_values = 1 << 17;

  Matrix<double> in_order(Buffer<double>& values) {
    has_fractions =
        has_fractions ||
        (layout_.heading.numeric_row == FirstRow::column_numbers &&
         std::ranges::any_of(values, [](double value) { return value > std::floor(value); }));
    auto points = Matrix<double>::of(std::exchange(values, {}), dim_);
    put_in_order(layout_.choice.features, points);
    return points;
  }

  void spool(Buffer<double>& values) {
    Scratch& scratch = *source_.memory.scratch();
    first_byte_ = first_byte_.value_or(scratch.size());
    Matrix<double> points = in_order(values);
    scratch.append(as_bytes(std::span(points.values)));
    spooled_ += points.rows;
    if (std::exchange(limit_, piece_values) != piece_values) return;
    values = std::move(points.values);
    values.clear();
  }

  const Source& source_;
  const TableLayout& layout_;
  Index dim_;
  Index rows_ = 0;
  /// Both count values.
  double room_ = 0;
  double limit_ = 0;
  std::optional<Index> first_byte_;
  Index spooled_ = 0;
};

RowParser::Rows parse_rows(const Source& source, TextFile& file, const TableLayout& layout,
                           Values& values) {
  RowParser parser(layout, source.options);
  const auto start_afresh = [&] { values.start(parser.rows); };
  source.comm.agree(start_afresh);
  file.trim_end(std::string(" \t\"\x1a") + layout.delimiter);
  file.scan_records(
      layout.heading.body, layout.delimiter,
      [&](std::string_view record) {
        parser.parse(record);
        values.spool_if_full(parser.rows.values);
      },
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

  Values values(source, layout,
                file.size() / std::max(layout.row_bytes,
                                       2.0 * static_cast<double>(layout.count(Role::number))));
  RowParser::Rows rows = parse_rows(source, file, layout, values);
  comm.agree([&] { values.finish(rows.values, input); });
  if (first_row != FirstRow::data && expected_rows) {
    if (comm.sum(input.rows().rows()) + 1 == *expected_rows) {
      ReadOptions headerless = source.options;
      headerless.header = false;
      return read_table(source.with(headerless));
    }
  } else if (first_row == FirstRow::column_numbers && !comm.any(values.has_fractions)) {
    refuse_unclear_header(file, layout);
  }

  describe_lines(comm, layout.heading, rows, input);
  describe_columns(layout, input);
  input.choice = layout.choice;
  if (layout.count(Role::id) > 0) input.ids = std::move(rows.ids);
  source.watch.lap("read");
  return input;
}

}  // namespace rowflock::io
