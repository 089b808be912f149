#include <cmath>

#include "comm/sort.hpp"
#include "core/index_map.hpp"
#include "graph/assemble.hpp"
#include "io/readers.hpp"
#include "io/text/digits.hpp"
#include "io/text/fields.hpp"
#include "io/text/table_sample.hpp"

namespace rowflock::io {
namespace {

bool says_nothing(std::string_view line) {
  line = trim(line);
  return line.find_first_not_of(",; \t") == std::string_view::npos || line[0] == '#' ||
         line[0] == '%';
}

char delimiter_of(std::string_view line) {
  if (line.find(';') != std::string_view::npos) return ';';
  std::vector<std::string_view> fields;
  split_fields(line, ' ', fields);
  const bool on_blanks = fields.size() > 1 && to_integer(fields[0]);
  if (line.starts_with('\t') && fields.size() > 1 && !on_blanks) return '\t';
  return on_blanks || line.find(',') == std::string_view::npos ? ' ' : ',';
}

Edge parse_edge(const std::vector<std::string_view>& fields, char decimal) {
  if (fields.size() < 2 || fields.size() > 3) {
    reject("an edge is two vertex IDs and perhaps a weight, but the line has {} fields",
           fields.size());
  }
  const auto vertex = [&](Index column) {
    const std::optional<Index> id = to_integer(fields[column - 1]);
    if (id && *id >= 0) return *id;
    throw LineError(fmt::format("{} is not a vertex ID, an integer from 0 to 2⁶³ − 1",
                                excerpt(fields[column - 1])),
                    column);
  };
  Edge edge{vertex(1), vertex(2), 1};
  // NetworkX writes an edge's empty attributes as {}.
  if (fields.size() == 2 || fields[2] == "{}") return edge;
  const std::optional<double> weight = to_number(fields[2], decimal);
  if (!weight || !std::isfinite(*weight)) {
    throw LineError(fmt::format("{} is not a finite weight", excerpt(fields[2])), 3);
  }
  if (*weight < 0 && edge.from != edge.to) {
    reject("the edge ({}, {}) has the negative weight {}", edge.from, edge.to, *weight);
  }
  edge.weight = *weight;
  return edge;
}

/// The usual line, in one pass.
bool parse_plain(std::string_view line, char separator, Edge& edge) {
  const char* at = line.data();
  const char* const end = at + line.size();
  const auto separated = [&] { return separator == ' ' ? is_blank(*at++) : *at++ == separator; };
  edge.weight = 1;
  if (!take_integer(at, edge.from) || !separated() || !take_integer(at, edge.to)) return false;
  return at == end ||
         (separated() && take_number(at, end, '.', edge.weight) == end && edge.weight >= 0);
}

}  // namespace

std::pair<Graph, Buffer<Index>> assemble_edges(const Source& source, Buffer<Edge> edges) {
  const Comm& comm = source.comm;
  comm.report({"building the graph"});
  IndexMap ids;
  comm.agree([&] {
    for (Edge& e : edges) e = {ids.number(e.from), ids.number(e.to), e.weight};
  });
  Ordering<Index> order = order_keys(comm, ids.keys());
  const Partition layout = Partition::even(comm.sum(std::ssize(order.sorted)), comm.size());
  source.naming_file([&] {
    comm.agree([&] {
      for (Edge& e : edges) {
        if (e.from != e.to) check_weight(ids.keys()[e.from], ids.keys()[e.to], e.weight);
        e = {order.positions[e.from], order.positions[e.to], e.weight};
      }
      mirror(edges);
    });
  });
  return {compress(comm, layout, std::move(edges), Repeats::largest),
          repartition(comm, std::move(order.sorted), 1, layout)};
}

Input read_edge_list(const Source& source) {
  const Comm& comm = source.comm;
  TextFile file(comm, source.path);
  std::optional<Position> body;
  char delimiter = ' ';
  std::vector<std::string_view> fields;
  bool skip_one = source.options.header.value_or(false);
  bool numbered = false;
  file.read_head([&](std::string_view line, Position start) {
    if (says_nothing(line)) return true;
    delimiter = delimiter_of(line);
    split_fields(line, delimiter, fields);
    const std::size_t width = fields.size();
    fields.resize(2);
    if (!std::exchange(skip_one, false) && (to_number(fields[0]) || to_number(fields[1]))) {
      body = start;
    } else {
      // pandas and R put the row's number first.
      numbered = width > 2 && (fields[0].empty() || names_ids(fields[0]));
    }
    return !body && start.line < 1000;
  });
  if (!body)
    refuse(
        "{} holds no edges between integer vertex IDs; vertices with names must be numbered first",
        source.path);

  // No line of a large list is likely to be longer than this.
  constexpr double long_line = 48;
  source.check_graph_fits(0, 2 * file.size() / long_line);
  Buffer<Edge> edges;
  comm.agree([&] { edges.reserve(static_cast<Index>(file.size() / comm.size() / 12)); });
  file.scan(*body, [&](std::string_view line) {
    if (Edge edge{}; !numbered && parse_plain(line, delimiter, edge)) return edges.push_back(edge);
    if (says_nothing(line)) return;
    if (!split_fields(line, delimiter, fields)) reject("a quote is not closed");
    if (numbered && fields.size() > 1) fields.erase(fields.begin());
    const bool has_comma = fields.back().find(',') != std::string_view::npos;
    const Edge edge = parse_edge(
        fields, source.options.decimal.value_or(delimiter == ';' && has_comma ? ',' : '.'));
    edges.push_back(edge);
  });
  source.watch.lap("read");

  Input input;
  input.format = Format::csv;
  if (numbered) input.notes.emplace_back("the first column numbers the rows, and is left out");
  std::tie(input.data, input.ids) = assemble_edges(source, std::move(edges));
  source.watch.lap("assemble");
  return input;
}

}  // namespace rowflock::io
