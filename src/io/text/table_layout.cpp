#include "io/text/table_layout.hpp"

#include "io/column_choice.hpp"
#include "io/graphs/edge_layout.hpp"

namespace rowflock::io {
namespace {

/// Overrules the types that the columns seem to have by the header, and that by the user's choice.
void choose_roles(const Source& source, TableLayout& layout) {
  const std::vector<std::string>& names = layout.heading.names;
  ColumnChoice by_default{std::ssize(layout.roles), {}, find_id_column(names)};
  if (by_default.id == 0 && layout.roles[0] == Role::empty && !is_id_name(names[0]))
    by_default.id.reset();
  for (Index j = 0; j < by_default.width; ++j) {
    const bool is_id =
        !names.empty() && (names_no_feature(names[j]) || (j == 0 && names[0].empty()));
    if (is_id && layout.roles[j] != Role::empty) layout.roles[j] = Role::unused;
    if (layout.roles[j] == Role::number) by_default.features.push_back(j);
  }
  const bool follows_names =
      source.options.like && !source.options.like->names.empty() && !names.empty();
  if (by_default.features.empty() && source.options.columns.empty() && !follows_names)
    refuse("{} has no numbers besides its IDs", source.path);
  layout.choice = choose_columns(source, names, by_default);
  // Unless the features were named, a column that starts empty may still turn out to be one.
  const bool named = !source.options.columns.empty() || source.options.like;
  const bool as_usual = layout.choice.features.empty();
  for (Role& role : layout.roles) {
    if (role == Role::number || (role == Role::empty && named && !as_usual)) role = Role::unused;
  }
  for (const Index j : as_usual ? by_default.features : layout.choice.features)
    layout.roles[j] = Role::number;
  if (layout.choice.id) layout.roles[*layout.choice.id] = Role::id;
}

/// Without a header, the lines with # just above the rows may be rows too, if # starts an ID.
void include_marked_rows(const Records& records, TableLayout& layout) {
  for (auto record = records.rbegin(); record != records.rend(); ++record) {
    if (record->start.line >= layout.heading.body.line) continue;
    if (!record->marked_as_comment || record->cells.size() != layout.roles.size() ||
        classify_marked(*record, layout.roles, layout.delimiter) == Marked::comment)
      return;
    layout.heading.body = record->start;
  }
}

/// A shard may hold a header and no rows. Its names are kept, to be compared with the others'.
TableLayout without_rows(const Source& source, const TextFile& file, const TableSample& sample) {
  const char delimiter = find_delimiter(sample, RowsHold::any_text, source.options).delimiter;
  const Records records = typical_records(sample.records(delimiter), source.options.comments);
  for (const Record& record : records) {
    if (!record.quotes_close) file.refuse_at(record.start.line, LineError(open_quote));
  }
  if (!sample.is_whole_file() || (!source.is_shard && records.size() > 1)) {
    refuse("{} has no rows of numbers among its first lines{}", source.path,
           source.options.as ? "" : "; if it lists edges, pass `as = edges`");
  }
  TableLayout layout;
  if (!records.empty() && !records.back().marked_as_comment && !records.back().is_bare())
    layout.heading.names = records.back().texts();
  return layout;
}

double mean_bytes(const Records& records, Position body) {
  const auto rows = std::ranges::count_if(
      records, [&](const Record& record) { return record.start.line >= body.line; });
  return rows > 0 ? ratio(records.back().next.offset - body.offset, rows) : 0;
}

/// A short text lies within its string, and a longer one in a block of its own.
double string_bytes(const Records& records, Index column) {
  constexpr double block_overhead = 24;
  double sum = 0;
  for (const Record& record : records) {
    const std::size_t size = column < std::ssize(record.cells) ? record.cells[column].size() : 0;
    sum += size > std::string().capacity() ? static_cast<double>(size) + block_overhead : 0;
  }
  return sizeof(std::string) + sum / static_cast<double>(records.size());
}

TableLayout lay_out(const Source& source, const TextFile& file, const TableSample& sample) {
  const ReadOptions& options = source.options;
  const auto [delimiter, width, ambiguous_line] =
      find_delimiter(sample, RowsHold::numbers, options);
  if (width == 0) return without_rows(source, file, sample);
  if (ambiguous_line) {
    file.refuse_at(*ambiguous_line,
                   LineError("the blanks may part cells, as the tabs do, or belong to them; pass "
                             "`delimiter = tab` or `delimiter = blanks`"));
  }
  const Records records = sample.records(delimiter);
  const Roles types = column_types(typical_records(records, options.comments), width);
  const std::optional<Heading> heading = find_heading(file, records, delimiter, types, options);
  if (!heading) return without_rows(source, file, sample);
  if (!options.as && options.columns.empty() && options.id_column.empty() &&
      could_be_edge_table(heading->names, types, records))
    refuse_as_unclear(source.path, "an edge list");

  TableLayout layout{delimiter, types, *heading, {}, {}, mean_bytes(records, heading->body)};
  choose_roles(source, layout);
  if (layout.choice.id) layout.id_bytes = string_bytes(records, *layout.choice.id);
  if (heading->names.empty()) include_marked_rows(records, layout);
  layout.style = find_number_style(file, typical_records(records, options.comments),
                                   layout.heading.body, layout.roles, delimiter, options.decimal);
  return layout;
}

}  // namespace

TableLayout find_layout(const Source& source, const TextFile& file) {
  const TableSample sample(file);
  TableLayout layout;
  source.comm.agree([&] { layout = lay_out(source, file, sample); });
  return layout;
}

}  // namespace rowflock::io
