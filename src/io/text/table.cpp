#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "io/readers.hpp"
#include "io/text/digits.hpp"
#include "io/text/fields.hpp"
#include "io/text/table_layout.hpp"
#include "io/text/table_sample.hpp"

namespace rowflock::io {
namespace {

using Role = TableLayout::Role;

class RowParser {
 public:
  RowParser(const TableLayout& layout, Missing missing)
      : layout_(layout), dim_(layout.count(Role::number)), drops_(missing == Missing::drop) {}

  Buffer<double> values;
  std::vector<std::string> ids;

  void parse(std::string_view line) {
    const std::size_t n_values = values.size();
    const std::size_t n_ids = ids.size();
    const auto undo = [&] {
      values.resize(n_values);
      ids.resize(n_ids);
    };
    if (parse_plain(line)) return;
    undo();
    const bool is_row_of_tabs = layout_.delimiter == '\t' &&
                                std::ranges::count(line, '\t') + 1 == std::ssize(layout_.roles);
    if (trim(line).empty() && !is_row_of_tabs) return;
    const bool may_be_comment = is_comment(line);
    try {
      parse_any(line, drops_ && !may_be_comment);
    } catch (const LineError&) {
      if (!may_be_comment) throw;
      undo();
    }
  }

 private:
  /// The usual row, in one pass: no padding after a field, and nothing wrong.
  bool parse_plain(std::string_view line) {
    const char* at = line.data();
    const char* const end = at + line.size();
    values.resize(values.size() + dim_);
    double* out = values.data() + values.size() - dim_;
    const char delimiter = layout_.delimiter;
    const char decimal = layout_.decimal;
    if (dim_ == std::ssize(layout_.roles) && decimal != delimiter) {
      const char* next = take_number(at, end, decimal, *out);
      Index j = 1;
      for (; j < dim_ && next != nullptr && *next == delimiter; ++j)
        next = take_number(next + 1, end, decimal, out[j]);
      if (j == dim_ && next == end) return true;
    }
    for (const Role& role : layout_.roles) {
      if (&role != layout_.roles.data() && *at++ != delimiter) return false;
      while (*at == ' ') ++at;
      const bool quoted = *at == '"';
      if (quoted) ++at;
      if (role == Role::number) {
        at = take_number(at, end, decimal, *out++);
        if (at == nullptr || (decimal == delimiter && !quoted)) return false;
      } else {
        const char* const start = at;
        const char stop = quoted ? '"' : delimiter;
        while (at != end && *at != stop && *at != '\t') ++at;
        if (role == Role::empty ? at != start : at == start && delimiter == ' ') return false;
        if (role == Role::id) add_id({start, at});
      }
      if (quoted && *at++ != '"') return false;
    }
    return at == end;
  }

  void add_id(std::string_view field) {
    field.find('"') == std::string_view::npos ? ids.emplace_back(trim(field))
                                              : ids.emplace_back(unescape(trim(field)));
  }

  /// With `gaps`, a missing value becomes NaN.
  void parse_any(std::string_view line, bool gaps) {
    if (!split_fields(line, layout_.delimiter, fields_)) {
      throw LineError(open_quote);
    }
    const std::size_t width = layout_.roles.size();
    while (fields_.size() > width && fields_.back().empty()) fields_.pop_back();
    while (fields_.size() < width && (gaps || layout_.roles[fields_.size()] == Role::empty)) {
      fields_.emplace_back();
    }
    if (fields_.size() != width) {
      throw LineError(
          fmt::format("the row has {} fields, and the others have {}", fields_.size(), width),
          static_cast<Index>(std::min(fields_.size(), width)) + 1);
    }
    for (std::size_t j = 0; j < width; ++j) {
      const auto column = static_cast<Index>(j) + 1;
      if (layout_.roles[j] == Role::number) values.push_back(number(fields_[j], column, gaps));
      if (layout_.roles[j] == Role::id) add_id(fields_[j]);
      if (layout_.roles[j] == Role::empty && to_number(fields_[j], layout_.decimal)) {
        throw LineError(
            "a number stands in a column that starts with empty cells; choose with --columns",
            column);
      }
    }
  }

  double number(std::string_view field, Index column, bool gaps) const {
    const std::optional<double> value = to_number(field, layout_.decimal);
    if (value && std::isfinite(*value)) return *value;
    if (gaps && (value ? std::isnan(*value) : !is_meant_as_number(field))) return NAN;
    if (field.empty() || (value && std::isnan(*value))) {
      const std::string name =
          layout_.names.empty() ? "" : " in " + excerpt(layout_.names[column - 1]);
      throw LineError(fmt::format("{}{}; --missing drop leaves such rows out",
                                  value ? "the value is NaN" : "the cell is empty", name),
                      column);
    }
    const bool could_be_name = !value && layout_.names.empty() && values.size() < fields_.size();
    throw LineError(
        fmt::format("{} is not a {}number{}{}", excerpt(field), value ? "finite " : "",
                    layout_.decimal == ',' ? " with a decimal comma" : "",
                    could_be_name ? "; if this row names the columns, pass --header yes" : ""),
        column);
  }

  const TableLayout& layout_;
  Index dim_;
  bool drops_;
  std::vector<std::string_view> fields_;
};

/// A spreadsheet's row of totals would be clustered as one huge point.
void refuse_totals(const TextFile& file, const TableLayout& layout) {
  const std::string& line = file.last_line();
  std::vector<std::string_view> fields;
  split_fields(line, layout.delimiter, fields);
  const std::string label = fields.empty() ? "" : lower_case(fields[0]);
  for (const char* word : {"total", "totals", "total:", "grand total"}) {
    if (label == word)
      refuse("{}: the last row, {}, holds totals; remove it", file.path(), excerpt(line));
  }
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
    const bool named = !layout.names.empty() && !layout.names[j].empty();
    const std::string shown = named ? excerpt(layout.names[j]) : fmt::format("column {}", j + 1);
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

}  // namespace

Input read_table(const Source& source) {
  const Comm& comm = source.comm;
  TextFile file(comm, source.path);
  const TableLayout layout = find_layout(source, file);
  file.trim_end(std::string(" \t\"\x1a") + layout.delimiter);
  const Index dim = layout.count(Role::number);
  const double expected_rows = file.size() / std::max(layout.line_bytes, 4.0 * dim);
  source.check_fits(expected_rows * 0.8, dim, sizeof(double));

  RowParser parser(layout, source.options.missing);
  // Growing by doubling would copy the rows again and again. Pages not reached cost nothing.
  comm.agree([&] {
    const auto rows = static_cast<Index>(1.25 * expected_rows / comm.size());
    parser.values.reserve(rows * dim);
    parser.ids.reserve(rows * layout.count(Role::id));
  });
  file.scan(layout.body, [&](std::string_view line) { parser.parse(line); });
  comm.agree([&] { refuse_totals(file, layout); });

  Input input;
  input.format = Format::csv;
  input.choice = layout.choice;
  if (layout.header_may_be_data) {
    const auto is_fraction = [](double value) { return value > std::floor(value); };
    if (!comm.any(std::ranges::any_of(parser.values, is_fraction))) {
      refuse("{}: the first row, 0, 1, …, may be a header or data; pass --header yes|no",
             source.path);
    }
    input.notes.emplace_back("the first row, 0, 1, …, is taken as a header; see --header");
  }
  if (layout.passed_over > 0)
    input.notes.push_back(fmt::format(
        "line {} is not read as data; with --missing drop it counts as a row", layout.passed_over));
  describe_columns(layout, input);
  Matrix<double> points(0, dim);
  points.rows = std::ssize(parser.values) / points.cols;
  points.values = std::move(parser.values);
  put_in_order(layout.choice.features, points);
  input.data = Points(std::move(points));
  if (layout.count(Role::id) > 0) input.ids = std::move(parser.ids);
  source.watch.lap("read");
  return input;
}

}  // namespace rowflock::io
