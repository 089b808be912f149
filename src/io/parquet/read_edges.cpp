// An edge list from the columns of Parquet files.

#include <fmt/ranges.h>

#include "comm/strings.hpp"
#include "core/text.hpp"
#include "graph/assemble.hpp"
#include "io/graphs/edge_columns.hpp"
#include "io/ids.hpp"
#include "io/parquet/cursor.hpp"

namespace rowflock::io {
namespace {

using parquet::Column;
using parquet::Cursor;

EdgeColumns edge_columns(const Source& source, const parquet::File& file) {
  const Strings names = file.names();
  if (!source.options.columns.empty()) return chosen_edge_columns(source, names, names.size());
  const auto is_index = [&](std::size_t j) {
    return std::ranges::contains(file.index_columns, static_cast<Index>(j));
  };
  EdgeColumns found = named_edge_columns(source, names, [&](std::size_t j) {
    return file.columns()[j].has_numbers() && !file.columns()[j].is_list && !is_index(j);
  });
  const auto is_unlikely_end = [&](std::size_t j) {
    return is_index(j) || file.columns()[j].kind == Column::Kind::real;
  };
  if (!find_ends(names) &&
      (is_unlikely_end(found.ends.source) || is_unlikely_end(found.ends.target)))
    refuse_edge_columns(source, names, "which columns hold the vertices");
  return found;
}

struct ListedEdges {
  /// With names, they hold places among those.
  Buffer<Edge> edges;
  Strings names;
  std::optional<bool> has_names;
  IdType id_type = IdType::usual;
  /// The first that has rows.
  std::string model;
  std::optional<std::string> note;
};

void add_edges(const Source& source, const parquet::File& file, ListedEdges& listed) {
  const auto [ends, weight_column, note] = edge_columns(source, file);
  const auto from = static_cast<Index>(ends.source);
  const auto to = static_cast<Index>(ends.target);
  const Range mine = even_share(file.rows(), source.comm.rank(), source.comm.size());
  listed.note = note;
  const Index first = std::ssize(listed.edges);
  listed.edges.resize(first + mine.size(), {0, 0, 1});
  const auto type_of = [&](Index column) {
    return source.options.vertex_names ? IdType::text : file.columns()[column].id_type;
  };
  const IdType own_type = type_of(from) == type_of(to) ? type_of(from) : IdType::usual;
  if (listed.model.empty())
    std::tie(listed.model, listed.id_type) = std::pair(file.path(), own_type);
  listed.id_type = common_id_type(listed.id_type, own_type, listed.model, file.path());
  for (const auto& [column, end] : {std::pair(from, &Edge::from), {to, &Edge::to}}) {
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
  if (!weight_column || mine.size() == 0) return;
  if (const Column& weights = file.columns()[*weight_column];
      !weights.has_numbers() || weights.is_list)
    refuse("{}: the column {} holds no weights", file.path(), excerpt(weights.name));
  Cursor(file, static_cast<Index>(*weight_column))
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

}  // namespace

bool lists_parquet_edges(const Comm& comm, const std::string& path) {
  bool has_ends = false;
  comm.agree([&] {
    if (!comm.is_root() || !FileKind(path).is_whole_parquet()) return;
    const parquet::File file(path);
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

}  // namespace rowflock::io
