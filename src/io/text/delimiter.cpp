#include "io/text/delimiter.hpp"

#include <map>

#include "io/text/numbers.hpp"

namespace rowflock::io {
namespace {

/// How well one delimiter cuts the sample.
struct Trial {
  Delimited cut;
  /// Of the usual width; or where any text makes a row, of any.
  Index rows = 0;
  Index even_rows = 0;
  /// Whether a row of names with that width stands above them.
  bool has_header = false;
  /// The line of a row with a cell that is half a number, or several.
  std::optional<Index> broken_line{};
};

bool is_broken(std::string_view cell, CellKind kind, char delimiter) {
  // Between commas, "5 200" is more likely the rest of 1,5 and the start of 200,5.
  if (kind == CellKind::number)
    return delimiter == ',' && cell.find(' ') != std::string_view::npos && resembles_number(cell);
  if (kind == CellKind::missing) return false;
  return cell == "%" ||
         (cell.find_first_not_of("0123456789+-.eE,;| \t") == std::string_view::npos &&
          cell.find_first_of(",;| \t") != std::string_view::npos);
}

Trial try_delimiter(const TableSample& sample, char delimiter, RowsHold hold,
                    const ReadOptions& options) {
  const Records records = typical_records(sample.records(delimiter), options.comments);
  const auto is_row = [&](const Record& record) {
    const bool is_cut = record.cells.size() > 1 || delimiter == no_delimiter || options.delimiter;
    const bool any_will_do = hold == RowsHold::any_text && delimiter != no_delimiter;
    return is_cut && (any_will_do ? !record.is_bare() : record.count(CellKind::number) > 0);
  };
  Trial trial{{delimiter}};
  std::map<std::size_t, Index> rows_by_width;
  for (const Record& record : records) {
    if (!is_row(record) || ++rows_by_width[record.cells.size()] < trial.rows) continue;
    trial.cut.width = record.cells.size();
    trial.rows = rows_by_width[trial.cut.width];
  }
  trial.even_rows = trial.rows;
  if (hold == RowsHold::any_text) trial.rows = std::ranges::count_if(records, is_row);

  Index rows_seen = 0;
  Index broken_rows = 0;
  for (const Record& record : records) {
    if (record.cells.size() != trial.cut.width) continue;
    if (record.count(CellKind::number) == 0 && rows_seen == 0)
      trial.has_header =
          trial.has_header || (record.count(CellKind::word) > 0 && delimiter != no_delimiter);
    if (!is_row(record)) continue;
    ++rows_seen;
    // A quoted cell is as its writer meant it.
    const auto is_unquoted_and_broken = [&](const std::string_view& cell) {
      return is_broken(cell, record.kinds[&cell - record.cells.data()], delimiter) &&
             (cell.data() == record.text.data() || cell.data()[-1] != '"');
    };
    if (std::ranges::none_of(record.cells, is_unquoted_and_broken)) continue;
    if (broken_rows++ == 0) trial.broken_line = record.start.line;
  }
  if (2 * broken_rows < rows_seen) trial.broken_line.reset();
  return trial;
}

bool overrules(const Trial& later, const Trial& earlier, RowsHold hold) {
  // Names may hold one delimiter, and the header then shows the other.
  if (hold == RowsHold::any_text) {
    const bool cuts_header =
        later.has_header && later.even_rows > earlier.even_rows && later.cut.delimiter != blanks;
    return !later.broken_line && (cuts_header || earlier.broken_line);
  }
  return !later.broken_line && later.has_header >= earlier.has_header &&
         (later.has_header > earlier.has_header || earlier.broken_line);
}

}  // namespace

Delimited find_delimiter(const TableSample& sample, RowsHold rows, const ReadOptions& options) {
  if (options.delimiter) return try_delimiter(sample, *options.delimiter, rows, options).cut;
  std::vector<Trial> trials;
  std::array candidates{'\t', ';', '|', ',', blanks, no_delimiter};
  // Bars stand in names, such as those of genes, more often than commas do.
  if (rows == RowsHold::any_text) std::swap(candidates[2], candidates[3]);
  for (const char delimiter : candidates) {
    if (sample.contains(delimiter) || (delimiter == blanks && sample.contains('\t')))
      trials.push_back(try_delimiter(sample, delimiter, rows, options));
  }
  if (trials.empty()) return {};
  // Told of decimal commas, we take 1,5 for one number.
  if (options.decimal == ',') std::ranges::rotate(trials, trials.end() - 1);
  const Index most = std::ranges::max(trials, {}, &Trial::rows).rows;
  if (most == 0) return {no_delimiter};
  std::erase_if(trials, [&](const Trial& trial) { return 2 * trial.rows <= most; });

  const Trial* best = &trials.front();
  for (const Trial& trial : trials) {
    if (!overrules(trial, *best, rows)) continue;
    // "1⇥2⇥555 1234" is three cells or four, and only a header could tell.
    if (best->cut.delimiter == '\t' && trial.cut.delimiter == blanks &&
        (rows == RowsHold::any_text || !trial.has_header))
      return {blanks, trial.cut.width, best->broken_line};
    best = &trial;
  }
  return best->cut;
}

}  // namespace rowflock::io
