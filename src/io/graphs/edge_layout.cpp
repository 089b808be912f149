#include "io/graphs/edge_layout.hpp"

#include <fmt/ranges.h>

#include "io/text/delimiter.hpp"
#include "io/text/words.hpp"

namespace rowflock::io {
namespace {

void adopt_columns(EdgeColumns columns, EdgeLayout& layout) {
  layout.ends = columns.ends;
  layout.weight = columns.weight;
  if (columns.note) layout.notes.push_back(*std::move(columns.note));
}

/// Words above words may be a header or an edge, unless a weight tells.
ColumnNames doubtful_names(const ColumnNames& first_row, const Records& edges,
                           const EdgeLayout& layout) {
  const auto [source, target] = layout.ends;
  const bool has_weights = layout.weight && *layout.weight < edges[0].cells.size();
  if (has_weights || edges.size() < 2 || first_row.size() <= std::max(source, target) ||
      std::ranges::any_of(first_row, is_number))
    return {};
  return {first_row[source], first_row[target]};
}

EdgeLayout lay_out(const Source& source, const TextFile& file, const TableSample& sample) {
  const ReadOptions& options = source.options;
  EdgeLayout layout;
  layout.delimiter = find_delimiter(sample, RowsHold::any_text, options).delimiter;
  const Records all = sample.records(layout.delimiter);
  Records rows = typical_records(all, options.comments);
  std::erase_if(rows, [](const Record& row) { return row.is_bare(); });
  auto [names, has_header, first] = find_edge_header(all, rows, layout.delimiter, options);
  if (first == rows.size()) refuse("{} holds no edges", source.path);
  layout.has_header = has_header;
  // Lines with # at the top are the parser's to judge: they may be edges between hashtags.
  layout.body = names.empty() ? file.start() : rows[0].start;
  if (first > 0) layout.body = rows[first - 1].next;
  rows.erase(rows.begin(), rows.begin() + static_cast<Index>(first));

  const std::size_t width = std::max(names.size(), rows[0].cells.size());
  if (!names.empty()) names.resize(width);
  if (!names.empty() || !options.columns.empty()) layout.width = width;
  if (!options.columns.empty()) {
    adopt_columns(chosen_edge_columns(source, names, width), layout);
  } else if (!names.empty()) {
    const Roles types = column_types(rows, width);
    adopt_columns(
        named_edge_columns(source, names, [&](std::size_t j) { return types[j] == Role::number; }),
        layout);
  }
  layout.has_vertex_names = options.vertex_names || has_vertex_names(rows, layout.ends);
  if (layout.has_vertex_names && !options.header)
    layout.doubtful_names = doubtful_names(has_header ? names : rows[0].texts(), rows, layout);
  Roles roles(layout.weight.value_or(0) + 1, Role::unused);
  if (layout.weight) roles.back() = Role::number;
  layout.style =
      find_number_style(file, rows, layout.body, roles, layout.delimiter, options.decimal);
  return layout;
}

}  // namespace

EdgeLayout find_edge_layout(const Source& source, const TextFile& file) {
  bool has_attributes = false;
  const TableSample sample(file, edge_comment_marks, [&](std::string_view line) {
    const std::string_view edge = without_attributes(line);
    has_attributes = has_attributes || edge.size() < line.size();
    return edge;
  });
  EdgeLayout layout;
  source.comm.agree([&] { layout = lay_out(source, file, sample); });
  if (has_attributes) layout.doubtful_names.clear();
  return layout;
}

std::string_view without_attributes(std::string_view line) {
  if (!trim(line).ends_with('}')) return line;
  for (std::size_t at = line.find('{', 1); at != std::string_view::npos;
       at = line.find('{', at + 1)) {
    const bool starts_cell =
        std::string_view(" \t,;|").find(line[at - 1]) != std::string_view::npos;
    if (starts_cell && line.find_first_of("'\"}", at) == at + 1) return line.substr(0, at - 1);
  }
  return line;
}

bool could_be_edge_table(const ColumnNames& names, const Roles& types, const Records& rows) {
  const bool pairs_of_names = types.size() == 3 && types[0] == Role::text && types[1] == Role::text;
  const std::optional<Ends> ends = find_ends(names);
  const auto holds_integers = [&](std::size_t j) {
    return j < types.size() && types[j] == Role::number &&
           std::ranges::none_of(
               rows,
               [&](const Record& row) {
                 return j < row.cells.size() && row.kinds[j] == CellKind::number &&
                        !to_integer(row.cells[j]);
               });
  };
  // u and v are as often the parts of a wind, and V1 and V2 any columns from R.
  return pairs_of_names || looks_like_pairs(names, holds_integers) ||
         (ends && types[ends->source] == types[ends->target] && names[ends->source].size() > 2);
}

}  // namespace rowflock::io
