// Points, labels and edges from the columns of a Parquet file.

#include <fmt/ranges.h>

#include "comm/strings.hpp"
#include "graph/assemble.hpp"
#include "io/arrays/array.hpp"
#include "io/column_choice.hpp"
#include "io/graphs/edge_header.hpp"
#include "io/parquet/cursor.hpp"
#include "io/text/words.hpp"
#include "kernels/grid.hpp"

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
constexpr Index tile_rows = 2048;
constexpr double string_bytes = 64;

std::optional<Index> named_id(const parquet::File& file) {
  const Strings names = file.names();
  if (const auto id = find_name(names, {"id"}); id && is_id_name(names[*id])) return *id;
  if (file.index_columns.size() == 1) return file.index_columns[0];
  const auto named = std::ranges::find_if(names, is_id_name);
  return named != names.end() ? std::optional(named - names.begin()) : std::nullopt;
}

std::optional<Index> default_id(const parquet::File& file) {
  const std::optional<Index> id = named_id(file);
  return id && !file.columns()[*id].is_list && file.columns()[*id].kind != Column::Kind::other
             ? id
             : std::nullopt;
}

/// The only column of lists, or else the numbers.
ColumnChoice default_choice(const parquet::File& file) {
  ColumnChoice choice{std::ssize(file.columns()), {}, default_id(file)};
  const bool has_lists = std::ranges::any_of(
      file.columns(), [](const Column& c) { return c.is_list && c.has_numbers(); });
  for (Index j = 0; j < choice.width; ++j) {
    const Column& column = file.columns()[j];
    if (column.has_numbers() && column.is_list == has_lists && !is_id_name(column.name) &&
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

/// Returns the features, which `choice` lists only if they are not the usual ones.
std::vector<Index> choose(const Source& source, const parquet::File& file, ColumnChoice& choice) {
  const Strings names = file.names();
  const auto is_there = [&](const std::string& name) { return std::ranges::contains(names, name); };
  const auto is_list = [&](Index j) { return file.columns()[j].is_list; };
  const ColumnChoice usual = default_choice(file);
  ReadOptions options = source.options;
  if (const std::string named = FileKind(source.path).dataset;
      options.columns.empty() && !named.empty())
    options.columns = {named.substr(named.starts_with('/') ? 1 : 0)};
  if (options.like && options.columns.empty()) {
    if (std::ranges::all_of(options.like->lists, is_there)) options.columns = options.like->lists;
    // A list can stand for columns that had names elsewhere.
    if (std::ranges::any_of(usual.features, is_list) &&
        !std::ranges::any_of(options.like->names, is_there))
      options.like = {.id_name = options.like->id_name};
  }
  choice = choose_columns({source.comm, source.path, options, source.watch, source.memory}, names,
                          usual);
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
  constexpr std::size_t most = 12;
  Strings used;
  Strings others;
  for (Index j = 0; j < std::ssize(file.columns()); ++j) {
    Strings& list = std::ranges::contains(features, j) ? used : others;
    if (list.size() < most)
      list.push_back(excerpt(file.columns()[j].name) + (j == id ? " (IDs)" : ""));
  }
  if (others.empty()) return {};
  return fmt::format(
      "using {}{}; not {}", fmt::join(used, ", "),
      features.size() > most ? fmt::format(" and {} more", features.size() - most) : "",
      fmt::join(others, ", "));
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
  if (shape.dim > kernels::Grid::max_dim)
    refuse("{} has {} columns; 1 to {} are possible", source.path, shape.dim,
           kernels::Grid::max_dim);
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

void read_row_ids(const parquet::File& file, Range mine, Input& input) {
  if (const std::optional<Index> id = input.choice.id) {
    input.ids = Cursor(file, *id).read_ids(mine);
    input.id_type = file.columns()[*id].id_type;
  } else if (file.index_range == std::array<Index, 2>{0, 1}) {
    input.first_position = mine.begin;
  } else if (file.index_range) {
    auto& ids = input.ids.emplace<Buffer<Index>>();
    for (Index row = mine.begin; row < mine.end; ++row)
      ids.push_back((*file.index_range)[0] + (*file.index_range)[1] * row);
  }
}

/// The columns of the source, the target and perhaps the weight.
std::vector<Index> edge_columns(const Source& source, const parquet::File& file) {
  const Strings names = file.names();
  if (!source.options.columns.empty()) {
    const ColumnChoice choice = choose_columns(source, names, {std::ssize(names)});
    if (choice.features.size() != 2 && choice.features.size() != 3)
      refuse("`columns` of an edge list are its source, its target and perhaps its weight");
    return choice.features;
  }
  const std::optional<Ends> ends = find_ends(names);
  if (!ends)
    refuse("{} has no columns source and target; name two or three with `columns`", file.path());
  std::vector<Index> columns{static_cast<Index>(ends->source), static_cast<Index>(ends->target)};
  std::vector<Index> others = default_choice(file).features;
  std::erase_if(others, [&](Index j) { return std::ranges::contains(columns, j); });
  if (const auto weight = find_name(names, {"weight"})) others = {static_cast<Index>(*weight)};
  if (others.size() > 1)
    refuse(
        "{} has several columns that could be weights, {}; choose with `columns`, or pass `as = "
        "points`",
        file.path(), fmt::join(names_at(file, others), ", "));
  columns.append_range(others);
  return columns;
}

struct ListedEdges {
  /// With names, they hold places among those.
  Buffer<Edge> edges;
  Strings names;
  std::optional<bool> has_names;
  IdType id_type = IdType::usual;
  std::optional<std::string> note;
};

void add_edges(const Source& source, const parquet::File& file, ListedEdges& listed) {
  const std::vector<Index> columns = edge_columns(source, file);
  const Range mine = even_share(file.rows(), source.comm.rank(), source.comm.size());
  listed.note = note_on_columns(file, columns, {});
  const Index first = std::ssize(listed.edges);
  listed.edges.resize(first + mine.size(), {0, 0, 1});
  listed.id_type = file.columns()[columns[0]].id_type == file.columns()[columns[1]].id_type
                       ? file.columns()[columns[0]].id_type
                       : IdType::usual;
  for (const auto& [column, end] : {std::pair(columns[0], &Edge::from), {columns[1], &Edge::to}}) {
    RowIds ids = Cursor(file, column).read_ids(mine);
    auto* const texts = std::get_if<Strings>(&ids);
    const bool as_names = texts != nullptr || source.options.vertex_names;
    if (std::exchange(listed.has_names, as_names) == !as_names)
      refuse("{}: some vertices are integers, and some text; `vertex_names` takes all as text",
             file.path());
    for (Index i = 0; i < mine.size(); ++i) {
      const Index number = texts != nullptr ? 0 : std::get<Buffer<Index>>(ids)[i];
      if (number < 0 && !as_names)
        refuse("{}: row {} (counting from 0) has the negative vertex {}; `vertex_names` takes any",
               file.path(), mine.begin + i, number);
      listed.edges[first + i].*end = as_names ? std::ssize(listed.names) : number;
      if (as_names)
        listed.names.push_back(texts != nullptr ? std::move((*texts)[i]) : std::to_string(number));
    }
  }
  if (source.options.vertex_names) listed.id_type = IdType::text;
  if (columns.size() < 3 || mine.size() == 0) return;
  if (const Column& weights = file.columns()[columns[2]]; !weights.has_numbers() || weights.is_list)
    refuse("{}: the column {} holds no weights", file.path(), excerpt(weights.name));
  Cursor(file, columns[2])
      .read_numbers(mine, Element::float64, true,
                    reinterpret_cast<std::byte*>(&listed.edges[first].weight), sizeof(Edge));
  for (Index i = 0; i < mine.size(); ++i) {
    if (const double weight = listed.edges[first + i].weight;
        !(weight >= 0 && weight <= largest_weight))
      refuse(
          "{}: row {} (counting from 0) has the weight {}; weights must be from 0 to 1e100, and "
          "not negative or null",
          file.path(), mine.begin + i, weight);
  }
}

/// The column that `path` names, or else the one called label, or else the only one.
LabelledRows read_labels(const std::string& path, const parquet::File& file, Range rows) {
  const FileKind kind(path);
  const Strings names = file.names();
  const std::optional<Index> id = default_id(file);
  const std::string wanted = kind.dataset.substr(kind.dataset.starts_with('/') ? 1 : 0);
  const auto label = find_name(names, {"label"});
  std::vector<Index> fitting;
  for (Index j = 0; j < std::ssize(names); ++j) {
    if (!wanted.empty() ? names[j] == wanted : label ? std::cmp_equal(j, *label) : j != id)
      fitting.push_back(j);
  }
  if (fitting.size() != 1)
    refuse("{} has no column {}; name one of {}, as in {}:/NAME", kind.file,
           wanted.empty() ? "label" : wanted,
           fmt::join(std::span(names).first(std::min<std::size_t>(20, names.size())), ", "),
           kind.file);
  LabelledRows found{path, {}, id ? Cursor(file, *id).read_ids(rows) : RowIds()};
  std::vector<Index> nulls;
  RowIds values = Cursor(file, fitting[0]).read_ids(rows, [&](Index row) {
    nulls.push_back(row - rows.begin);
  });
  if (const auto* texts = std::get_if<Strings>(&values)) {
    const bool are_numbers = file.columns()[fitting[0]].has_numbers();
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

Input read_parquet(const Source& source) {
  Input input;
  input.format = Format::parquet;
  source.comm.agree([&] {
    const parquet::File file(FileKind(source.path).file);
    if (file.rows() == 0) return;
    const std::vector<Index> features = choose(source, file, input.choice);
    read_points(source, file, features, input);
    read_row_ids(file, even_share(file.rows(), source.comm.rank(), source.comm.size()), input);
    if (auto note = note_on_columns(file, features, input.choice.id))
      input.notes.push_back(*std::move(note));
  });
  source.watch.lap("read");
  return input;
}

bool lists_parquet_edges(const Comm& comm, const std::string& path) {
  bool has_ends = false;
  comm.agree([&] {
    const FileKind kind(path);
    if (!comm.is_root() || !kind.is_parquet()) return;
    const parquet::File file(kind.file);
    has_ends = find_ends(file.names()) && !std::ranges::any_of(file.columns(), &Column::is_list);
  });
  return comm.any(has_ends);
}

Input read_parquet_edges(const Source& source, std::span<const std::string> paths) {
  ListedEdges listed;
  source.comm.agree([&] {
    Index rows = 0;
    for (const std::string& path : paths) {
      const parquet::File file(path);
      source.check_graph_fits(0, 2 * static_cast<double>(rows += file.rows()));
      if (file.rows() > 0) add_edges(source, file, listed);
    }
    if (rows == 0) refuse("{} is empty: it holds no edges", source.path);
  });
  source.watch.lap("read");
  Input input;
  input.format = Format::parquet;
  input.id_type = listed.id_type;
  if (listed.note) input.notes.push_back(*listed.note);
  if (listed.has_names == true) {
    std::tie(input.data, input.ids) = assemble_edges(source, listed.names, std::move(listed.edges));
  } else {
    std::tie(input.data, input.ids) = assemble_edges(source, std::move(listed.edges));
  }
  source.watch.lap("assemble");
  return input;
}

LabelledRows read_parquet_labels(const Comm& comm, const std::string& path,
                                 std::span<const std::string> files) {
  // Each rank reads a run of all the rows.
  std::vector<Index> counts(files.size(), 0);
  std::vector<Index> id_kinds(files.size(), 0);
  comm.agree([&] {
    for (Index i = comm.rank(); i < std::ssize(files); i += comm.size()) {
      const parquet::File file(FileKind(files[i]).file);
      counts[i] = file.rows();
      id_kinds[i] = static_cast<Index>(read_labels(files[i], file, {}).ids.index());
    }
  });
  comm.allreduce(counts);
  comm.allreduce(id_kinds);
  const Partition layout(counts);
  const Range mine = even_share(layout.total(), comm.rank(), comm.size());
  LabelledRows found{path, {}};
  if (std::ranges::min(id_kinds) == std::ranges::max(id_kinds) && id_kinds[0] > 0) {
    found.ids = std::cmp_equal(id_kinds[0], RowIds(Strings()).index()) ? RowIds(Strings())
                                                                       : RowIds(Buffer<Index>());
    found.ids_are_named = true;
  }
  comm.agree([&] {
    for (int i = 0; i < std::ssize(files); ++i) {
      const Range rows = overlap(layout.of(i), mine);
      if (rows.size() <= 0) continue;
      const Index first = layout.of(i).begin;
      const LabelledRows part = read_labels(files[i], parquet::File(FileKind(files[i]).file),
                                            {rows.begin - first, rows.end - first});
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
