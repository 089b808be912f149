// Points from the columns of a Parquet file.

#include <fmt/ranges.h>

#include "comm/strings.hpp"
#include "core/text.hpp"
#include "io/arrays/array.hpp"
#include "io/column_choice.hpp"
#include "io/graphs/edge_columns.hpp"
#include "io/id_names.hpp"
#include "io/parquet/cursor.hpp"

namespace rowflock::io {
namespace {

using parquet::Column;
using parquet::Cursor;

/// Each open column holds a page and its dictionary, so those of a wide table take turns.
constexpr Index most_open = 16;
constexpr double open_column_bytes = 3 << 20;
constexpr double library_bytes = 16 << 20;
/// A turn reads through some pages, and writes rows that stay in cache.
constexpr Index rows_per_turn = Index{1} << 18;
constexpr Index tile_rows = 256;
constexpr double string_bytes = 64;

/// The only column of lists, or else the numbers.
ColumnChoice default_choice(const parquet::File& file) {
  ColumnChoice choice{std::ssize(file.columns()), {}, file.id_column()};
  const bool has_lists = std::ranges::any_of(
      file.columns(), [](const Column& c) { return c.is_list && c.has_numbers(); });
  for (Index j = 0; j < choice.width; ++j) {
    const Column& column = file.columns()[j];
    if (column.has_numbers() && column.is_list == has_lists && j != choice.id &&
        !(has_lists ? is_id_name : names_no_feature)(column.name) &&
        !std::ranges::contains(file.index_columns, j))
      choice.features.push_back(j);
  }
  return choice;
}

Strings names_at(const parquet::File& file, std::span<const Index> places) {
  Strings names;
  for (const Index j : places) names.push_back(file.columns()[j].name);
  return names;
}

bool could_be_edges(const parquet::File& file) {
  Strings names = file.names();
  // pandas puts its index last.
  names.resize(names.size() - std::min(names.size(), file.index_columns.size()));
  return looks_like_pairs(
      names, [&](std::size_t j) { return file.columns()[j].kind == Column::Kind::integer; });
}

/// Returns the features, which `choice` lists only if they are not the usual ones.
std::vector<Index> choose(const Source& source, const parquet::File& file, ColumnChoice& choice) {
  const Strings names = file.names();
  const auto is_there = [&](const std::string& name) { return std::ranges::contains(names, name); };
  const auto is_list = [&](Index j) { return file.columns()[j].is_list; };
  const ColumnChoice usual = default_choice(file);
  ReadOptions options = source.options;
  if (!options.as && options.columns.empty() && options.id_column.empty() &&
      std::ranges::none_of(usual.features, is_list) && could_be_edges(file))
    refuse_as_unclear(source.path, "an edge list");
  if (options.like && options.columns.empty()) {
    if (std::ranges::all_of(options.like->lists, is_there)) options.columns = options.like->lists;
    // A list can stand for columns that had names elsewhere.
    if (std::ranges::any_of(usual.features, is_list) &&
        !std::ranges::any_of(options.like->names, is_there))
      options.like = {.id_name = options.like->id_name};
  }
  choice = choose_columns(source.with(options), names, usual);
  std::vector<Index> features = choice.features.empty() ? usual.features : choice.features;
  if (features.empty()) refuse("{} has no numbers besides its IDs", source.path);
  if (options.columns.empty() && std::ranges::count_if(features, is_list) > 1)
    refuse("{} has several columns of lists, {}; choose with `columns`", source.path,
           fmt::join(names_at(file, features), ", "));
  for (const Index j : features) {
    if (!file.columns()[j].has_numbers() && file.columns()[j].kind != Column::Kind::boolean &&
        file.columns()[j].kind != Column::Kind::absent)
      refuse("{}: the column {} holds neither numbers nor lists of numbers", source.path,
             excerpt(names[j]));
  }
  if (std::ranges::any_of(features, is_list)) {
    choice.lists = std::exchange(choice.names, {});
    choice.features.clear();
  }
  return features;
}

Element common_element(const parquet::File& file, std::span<const Index> features,
                       bool allows_nulls) {
  Element common = file.columns()[features[0]].element;
  for (const Index j : features) {
    const Column& column = file.columns()[j];
    if (column.element == Element::float64) return Element::float64;
    if (column.element != common || (allows_nulls && column.may_have_nulls))
      common = Element::float32;
  }
  return common;
}

std::optional<std::string> note_on_columns(const parquet::File& file,
                                           std::span<const Index> features,
                                           std::optional<Index> id) {
  Strings used;
  Strings others;
  std::vector<bool> is_used(file.columns().size(), false);
  for (const Index j : features) is_used[j] = true;
  for (Index j = 0; j < std::ssize(file.columns()); ++j)
    (is_used[j] ? used : others)
        .push_back(excerpt(file.columns()[j].name) + (j == id ? " (IDs)" : ""));
  return note_on_choice(used, others);
}

void read_points(const Source& source, const parquet::File& file, std::span<const Index> features,
                 Input& input) {
  const bool allows_nulls = source.options.missing != Missing::refuse;
  const Element element = common_element(file, features, allows_nulls);
  std::vector<Cursor> cursors;
  std::vector<Index> starts{0};
  for (const Index j : features) {
    const Index width = cursors.emplace_back(file, j).width();
    if (width == 0)
      refuse("{}: all lists in {} are empty or null", source.path, excerpt(file.columns()[j].name));
    starts.push_back(starts.back() + width);
  }
  const RowShape shape{file.rows(), starts.back(), element};
  check_columns(source, shape.dim);
  const bool take_turns = std::ssize(features) > most_open;
  const auto read = [&](Range rows, std::byte* out) {
    for_each_piece({0, std::ssize(cursors)}, most_open, [&](Range turn) {
      for_each_piece(rows, tile_rows, [&](Range tile) {
        for (Index c = turn.begin; c < turn.end; ++c)
          cursors[c].read_numbers(
              tile, element, allows_nulls,
              out + (tile.begin - rows.begin) * shape.row_bytes() + starts[c] * size_of(element),
              shape.row_bytes());
      });
      for (Index c = turn.begin; take_turns && c < turn.end; ++c) cursors[c].rest();
    });
  };
  const std::optional<Index> id = input.choice.id;
  const bool has_numbers = !id || (file.columns()[*id].kind == Column::Kind::integer &&
                                   file.columns()[*id].id_type != IdType::uint64);
  double page_bytes = 0;
  for (const Index j : features.first(std::min<std::size_t>(features.size(), most_open)))
    page_bytes += std::min(open_column_bytes, 2 * file.bytes_of(j));
  load_share(source,
             {.shape = shape,
              .read = read,
              .grain = take_turns ? rows_per_turn : 1,
              .bytes_besides = static_cast<double>(file.rows()) *
                                   (has_numbers ? 2 * sizeof(Index) : string_bytes) +
                               (has_numbers ? 0 : file.bytes_of(*id)),
              .buffers = library_bytes + page_bytes},
             input);
}

void read_row_ids(const Source& source, const parquet::File& file, Input& input) {
  const Range mine = even_share(file.rows(), source.comm.rank(), source.comm.size());
  if (const std::optional<Index> id = input.choice.id) {
    const bool are_guessed = source.options.id_column.empty() && ends_as_id(input.choice.id_name);
    input.ids = Cursor(file, *id).read_row_ids(mine, are_guessed);
    input.id_type = file.columns()[*id].id_type;
  } else if (file.index_range == std::array<Index, 2>{0, 1}) {
    input.first_position = mine.begin;
  } else if (file.index_range) {
    auto& ids = input.ids.emplace<Buffer<Index>>();
    for (Index row = mine.begin; row < mine.end; ++row)
      ids.push_back((*file.index_range)[0] + (*file.index_range)[1] * row);
  }
}

}  // namespace

Input read_parquet(const Source& source) {
  Input input;
  input.format = Format::parquet;
  source.comm.agree([&] {
    const parquet::File file(source.path);
    if (file.rows() == 0) return;
    const std::vector<Index> features = choose(source, file, input.choice);
    read_points(source, file, features, input);
    read_row_ids(source, file, input);
    if (auto note = note_on_columns(file, features, input.choice.id))
      input.notes.push_back(*std::move(note));
  });
  source.watch.lap("read");
  return input;
}

}  // namespace rowflock::io
