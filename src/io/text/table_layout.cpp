#include "io/text/table_layout.hpp"

#include "io/column_choice.hpp"
#include "io/text/fields.hpp"
#include "io/text/table_sample.hpp"

namespace rowflock::io {
namespace {

using Role = TableLayout::Role;
std::vector<Role> column_roles(const Reading& reading) {
  std::vector<std::array<Index, 2>> counts(reading.width, {0, 0});
  for (const Row& row : reading.rows) {
    if (row.fields.size() != reading.width ||
        std::ranges::none_of(row.fields, is_meant_as_number)) {
      continue;
    }
    for (std::size_t j = 0; j < reading.width; ++j) {
      if (!is_missing(row.fields[j])) ++counts[j][is_meant_as_number(row.fields[j]) ? 0 : 1];
    }
  }
  std::vector<Role> roles;
  roles.reserve(counts.size());
  for (const auto [numbers, words] : counts) {
    roles.push_back(numbers + words == 0   ? Role::empty
                    : 3 * numbers >= words ? Role::number
                                           : Role::text);
  }
  return roles;
}

Index count_in_number_columns(const Fields& fields, const std::vector<Role>& roles,
                              bool (*test)(std::string_view)) {
  Index count = 0;
  for (std::size_t j = 0; j < std::min(fields.size(), roles.size()); ++j) {
    count += roles[j] == Role::number && test(fields[j]) ? 1 : 0;
  }
  return count;
}

/// Whether the row ends in 0, 1, 2, …, as pandas names columns that have no names.
bool counts_from_zero(const Fields& fields) {
  const std::size_t skip = !fields.empty() && !is_numeric(fields[0]) ? 1 : 0;
  std::size_t j = skip;
  while (j < fields.size() && fields[j] == std::to_string(j - skip)) ++j;
  return j > skip && std::none_of(fields.begin() + j, fields.end(), is_numeric);
}

bool looks_like_header(const Fields& fields, const std::vector<Role>& roles) {
  if (fields.size() != roles.size() && fields.size() + 1 != roles.size()) return false;
  const auto is_name = [](std::string_view f) { return !is_meant_as_number(f) && !is_missing(f); };
  if (std::ranges::none_of(fields, is_meant_as_number)) return std::ranges::any_of(fields, is_name);
  // Years make numeric names, but no row of data starts with the word "id".
  return names_ids(fields[0]);
}

/// The first row of data, good or damaged. Titles and notes may come before it and its header.
std::size_t first_data_row(const Reading& reading, const std::vector<Role>& roles) {
  const auto is_data = [&](const Row& row) {
    if (row.fields.empty() || looks_like_header(row.fields, roles)) return false;
    if (std::ranges::all_of(row.fields, is_numeric)) return true;
    const bool all_missing = std::ranges::all_of(row.fields, is_missing) && !row.fields[0].empty();
    return row.fields.size() == reading.width &&
           (all_missing || count_in_number_columns(row.fields, roles, is_meant_as_number) > 0);
  };
  const auto is_whole = [&](const Row& row) {
    return is_data(row) && row.fields.size() == reading.width &&
           count_in_number_columns(row.fields, roles, is_meant_as_number) ==
               std::ranges::count(roles, Role::number);
  };
  const auto& rows = reading.rows;
  const auto first = std::ranges::find_if(rows, is_data);
  // A title such as "Year,2024" is told from a damaged row by the header that follows it.
  auto start = first;
  for (auto row = first; row != rows.end() && !is_whole(*row); ++row) {
    if (looks_like_header(row->fields, roles)) start = std::find_if(row, rows.end(), is_data);
  }
  return (start != rows.end() ? start : first) - rows.begin();
}

bool is_bare(const Fields& fields) {
  return std::ranges::count(fields, "") == std::ssize(fields);
}

/// Between a header and `first`, rows that are short or have no values, as "a,NA,NA", are data too.
std::size_t including_damaged_rows(const Reading& reading, std::size_t first,
                                   const std::vector<Role>& roles) {
  std::size_t earliest = first;
  for (std::size_t i = first; i-- > 0;) {
    const Fields& fields = reading.rows[i].fields;
    if (is_bare(fields)) continue;
    if (fields.size() >= roles.size()) {
      if (count_in_number_columns(fields, roles, is_missing) <
          std::ranges::count(roles, Role::number))
        return looks_like_header(fields, roles) ? earliest : first;
    } else if (reading.delimiter == ' ' ||
               (fields.size() > 1 && looks_like_header(fields, roles))) {
      return first;  // words of a title, or R's header
    }
    earliest = i;
  }
  return first;
}

char find_decimal_mark(const TextFile& file, const Reading& reading, std::size_t first,
                       const std::vector<Role>& roles) {
  std::optional<std::pair<Position, std::string_view>> unclear;
  for (std::size_t i = first; i < reading.rows.size(); ++i) {
    const Row& row = reading.rows[i];
    for (std::size_t j = 0; j < std::min(row.fields.size(), roles.size()); ++j) {
      const std::string_view field = row.fields[j];
      const std::size_t comma = field.find(',');
      if (roles[j] != Role::number || comma == std::string_view::npos || !is_numeric(field))
        continue;
      const bool may_group_thousands = field.size() - comma == 4 && !field.starts_with('0');
      if (reading.delimiter == ';' || !may_group_thousands) return ',';
      if (!unclear) unclear = {row.start, field};
    }
  }
  if (!unclear) return '.';
  file.refuse_at(unclear->first.line,
                 LineError(fmt::format("{} may hold a decimal comma or a thousands separator; pass "
                                       "--decimal , or save the file without the separators",
                                       excerpt(unclear->second))));
}

void take_header(const Fields& header, TableLayout& layout) {
  // R leaves the column of row names out of the header.
  if (header.size() + 1 == layout.roles.size()) layout.names.emplace_back();
  for (const std::string_view name : header) layout.names.push_back(unescape(name));
  layout.names.resize(layout.roles.size());
  for (std::size_t j = 0; j < layout.roles.size(); ++j) {
    const bool unnamed_first = j == 0 && layout.names[0].empty() && layout.roles[0] != Role::empty;
    if (!unnamed_first && !names_ids(layout.names[j])) continue;
    std::ranges::replace(layout.roles, Role::id, Role::text);
    layout.roles[j] = Role::id;
  }
}

/// Of the header-like rows that end at `last`, the names: not a title above them, or units below.
std::size_t best_header(const std::vector<Row>& rows, std::size_t last, const TableLayout& layout) {
  const auto merit = [](const Fields& fields) {
    return std::pair(std::ranges::any_of(fields, names_ids),
                     std::ssize(fields) - std::ranges::count(fields, ""));
  };
  if (last == 0 || layout.delimiter == ' ') return last;
  const Fields& upper = rows[last - 1].fields;
  const bool is_names = upper.size() == layout.roles.size() && upper.size() > 1 &&
                        rows[last - 1].start.line + 1 == rows[last].start.line &&
                        looks_like_header(upper, layout.roles) &&
                        merit(upper) > merit(rows[last].fields);
  return is_names ? last - 1 : last;
}

/// Whether the row repeats the header of an earlier file, whose names may have been numbers.
bool repeats_names(const Fields& fields, const ReadOptions& options) {
  const std::size_t count = options.like ? options.like->names.size() : 0;
  if (count < 2 || count > fields.size() || (count < fields.size() && is_numeric(fields[0])))
    return false;
  return std::equal(fields.end() - static_cast<Index>(count), fields.end(),
                    options.like->names.begin());
}

/// Overrules the roles that the columns seem to have by the user's choice.
void choose_roles(const Source& source, TableLayout& layout) {
  ColumnChoice usual{std::ssize(layout.roles)};
  for (Index j = 0; j < usual.width; ++j) {
    if (layout.roles[j] == Role::number) usual.features.push_back(j);
    if (layout.roles[j] == Role::id) usual.id = j;
  }
  if (usual.features.empty() && source.options.columns.empty())
    refuse("{} has no numbers besides its IDs", source.path);
  layout.choice = choose_columns(source, layout.names, usual);
  if (layout.choice.features.empty()) return;
  // Unless the features were named, a column that starts empty may still turn out to be one.
  const bool named = !source.options.columns.empty() || source.options.like;
  for (Role& role : layout.roles) {
    if (role != Role::text && (role != Role::empty || named)) role = Role::unused;
  }
  for (const Index j : layout.choice.features) layout.roles[j] = Role::number;
  if (layout.choice.id) layout.roles[*layout.choice.id] = Role::id;
}

TableLayout lay_out(const Source& source, const TextFile& file, const std::vector<Line>& lines) {
  const ReadOptions& options = source.options;
  const Reading reading = best_reading(lines, options);
  TableLayout layout;
  layout.delimiter = reading.delimiter;
  layout.roles = column_roles(reading);
  const auto& rows = reading.rows;
  std::size_t first = first_data_row(reading, layout.roles);
  if (layout.count(Role::number) == 0 || first == rows.size()) {
    refuse("{} has no rows of numbers among its first lines", file.path());
  }

  // Rows that are passed over as titles must not be data that is damaged.
  for (std::size_t i = 0; i < first; ++i) {
    if (!rows[i].quotes_close) file.refuse_at(rows[i].start.line, LineError(open_quote));
  }
  first = including_damaged_rows(reading, first, layout.roles);

  std::size_t above = first;
  while (above > 0 && is_bare(rows[above - 1].fields)) --above;
  std::optional<std::size_t> header;
  const bool named = above > 0 && looks_like_header(rows[above - 1].fields, layout.roles);
  if (named && options.header == false) {
    first = above - 1;
  } else if (named) {
    if (reading.delimiter == ',' && reading.width == 2 && rows[above - 1].fields.size() == 1 &&
        to_integer(rows[first].fields[0]) && to_integer(rows[first].fields.back())) {
      refuse(
          "{} has one name above what may be two columns, or one with decimal commas; "
          "name both, or pass --decimal ,",
          file.path());
    }
    const bool only_a_title = rows[above - 1].fields.size() < reading.width &&
                              (reading.delimiter == ' ' || reading.width == 2) &&
                              !lines[first].text.starts_with('"');
    if (!only_a_title) header = best_header(rows, above - 1, layout);
  } else if (options.header.value_or(counts_from_zero(rows[first].fields) ||
                                     repeats_names(rows[first].fields, options))) {
    layout.header_may_be_data = !options.header && is_numeric(rows[first].fields[0]) &&
                                counts_from_zero(rows[first].fields);
    header = first;
    if (++first == rows.size())
      refuse("{} has a header but no rows; see --header yes|no", file.path());
  }
  layout.body = rows[first].start;
  if (header) {
    take_header(rows[*header].fields, layout);
    // What stands between may be units, or a row whose values are all missing.
    if (*header + 1 == first || options.missing == Missing::drop) {
      layout.body = lines[*header].next;
    } else {
      layout.passed_over = rows[*header + 1].start.line;
    }
  }
  choose_roles(source, layout);
  for (std::size_t i = first; i < lines.size(); ++i)
    layout.line_bytes +=
        ratio(std::ssize(lines[i].text) + 1, static_cast<Index>(lines.size() - first));
  layout.decimal =
      options.decimal ? *options.decimal : find_decimal_mark(file, reading, first, layout.roles);
  return layout;
}

}  // namespace

TableLayout find_layout(const Source& source, const TextFile& file) {
  const std::vector<Line> lines = sample_lines(file);
  TableLayout layout;
  source.comm.agree([&] { layout = lay_out(source, file, lines); });
  return layout;
}

}  // namespace rowflock::io
